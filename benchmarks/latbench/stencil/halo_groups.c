/* The survey's halo rows: seeded random shapes and faces, and each feature small and large. */
#include "groups.h"
#include "stencil/halo_case.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static const double least_face = 100, most_face = 4e6, most_array = 128e6; /* bytes */

/* erand48 gives the same numbers on every POSIX system. */
typedef struct {
  unsigned short state[3];
} dice;

static dice dice_from(uint64_t seed) {
  uint64_t mixed = (seed + 1) * UINT64_C(0x9E3779B97F4A7C15);
  return (dice){{(uint16_t)(mixed >> 16), (uint16_t)(mixed >> 32), (uint16_t)(mixed >> 48)}};
}

static int roll(dice *random, int least, int most) {
  return least + (int)(erand48(random->state) * (most - least + 1));
}

static double roll_log(dice *random, double least, double most) {
  return least * pow(most / least, erand48(random->state));
}

/* Gives the bytes of a face, which small blocks may put well above `wanted`. */
static double draw_block(dice *random, halo_case *shape, int cut, double wanted) {
  double face = (double)sizeof(double) * shape->components * shape->width;
  double usual_edge = pow(wanted / face, 1.0 / (shape->ndims - 1));
  for (int a = 0, left = shape->ndims - 1; a < shape->ndims; a++) {
    if (a == cut) continue;
    double edge = pow(wanted / face, 1.0 / left);
    if (--left) edge *= roll_log(random, 0.5, 2);
    shape->block[a] = lround(fmax(edge, shape->width + 1));
    face *= (double)shape->block[a];
  }
  shape->block[cut] = 0;
  double layer_bytes = halo_array_bytes(shape) / (2 * shape->width);
  double edge = fmin(usual_edge * roll_log(random, 0.5, 2), most_array / layer_bytes);
  shape->block[cut] = lround(fmax(edge, 2 * shape->width + 2));
  return face;
}

static halo_case draw_case(dice *random, double wanted_face) {
  for (;;) {
    int ndims = roll(random, 2, 4), width = roll(random, 1, 3), cut = roll(random, 0, ndims - 1);
    halo_case shape = halo_cube(ndims, 1, (int)roll_log(random, 1, 25), width);
    shape.star = roll(random, 0, 1);
    halo_cut(&shape, cut);
    double face = draw_block(random, &shape, cut, wanted_face);
    if (face >= least_face && face <= fmin(most_face, 2 * wanted_face)) return shape;
  }
}

/* One face from each equal step of the logarithm, so that seeds are comparable. */
static double draw_face(dice *random, double least, double most, int index, int count) {
  double step = pow(most / least, 1.0 / count);
  return least * pow(step, index) * roll_log(random, 1, step);
}

static void random_rows(bench *run, bool user_arrays, bool wrap_all, halo_feature feature) {
  dice random = dice_from(run->seed);
  for (int i = 0; i < run->shape_count; i++) {
    halo_case shape =
        draw_case(&random, draw_face(&random, least_face, most_face, i, run->shape_count));
    shape.user_arrays = user_arrays;
    shape.feature = feature;
    if (wrap_all) halo_wrap_all(&shape);
    halo_row(run, &shape);
  }
}

void random_halo_rows(bench *run) { random_rows(run, false, false, HALO_PLAIN); }
void random_malloc_halo_rows(bench *run) { random_rows(run, true, false, HALO_PLAIN); }
void random_split_halo_rows(bench *run) { random_rows(run, true, false, HALO_SPLIT); }
void random_wrapped_halo_rows(bench *run) { random_rows(run, false, true, HALO_PLAIN); }

typedef enum { AT_ONCE, AROUND_WORK, FRESH_PLAN } face_use;

/* A face is FACE_ROW sites wide, and strided, so that every method has to pack it. */
enum { LEAST_FACE = 8 << 10, MOST_FACE = 256 << 10, FACE_ROW = 32, FACE_CUT = 1, CUT_EDGE = 4 };

/* Over a slow link, a plan would still be tuning itself in the few turns that there is time for,
 * and a lap of one iteration would show how far apart the ranks left the barrier. */
enum { SETTLING = 100, LEAST_LAP = 8, FRESH_ROUNDS = 20 };

static halo_case face_case(const bench *run, double face, face_use use) {
  halo_case shape = halo_cube(3, FACE_ROW, 1, 1);
  shape.block[FACE_CUT] = CUT_EDGE;
  shape.block[2] = lround(face / (FACE_ROW * sizeof(double)));
  shape.star = true;
  halo_cut(&shape, FACE_CUT);
  shape.fresh = shape.user_arrays = use == FRESH_PLAN;
  if (use == AROUND_WORK) {
    shape.feature = HALO_SPLIT;
    shape.work_seconds = run->work_seconds;
  }
  return shape;
}

static void name_face_row(const bench *run, const halo_case *shape, workload *work) {
  int64_t bytes = shape->block[2] * FACE_ROW * (int64_t)sizeof(double);
  append(work->name, "faces of %" PRId64 " B", bytes);
  append(work->command, "survey --group %s --seed %" PRIu64 " --shapes %d --only %" PRId64,
         run->group, run->seed, run->shape_count, bytes);
  if (shape->fresh) append(work->name, " first %d rounds", FRESH_ROUNDS);
  if (shape->feature != HALO_SPLIT) return;
  append(work->name, " work %.0f us", shape->work_seconds * 1e6);
  append(work->command, " --work %.0f", shape->work_seconds * 1e6);
}

static void rows_of_faces(bench *run, face_use use, bool peers_in_pieces) {
  dice random = dice_from(run->seed);
  for (int i = 0; i < run->shape_count; i++) {
    double face = draw_face(&random, LEAST_FACE, MOST_FACE, i, run->shape_count);
    halo_case shape = face_case(run, face, use);
    shape.peers_in_pieces = peers_in_pieces;
    workload work = {.settling = shape.fresh ? 0 : SETTLING,
                     .least_lap = shape.fresh ? FRESH_ROUNDS : LEAST_LAP};
    name_face_row(run, &shape, &work);
    halo_named_row(run, &shape, &work);
  }
}

void face_rows(bench *run) { rows_of_faces(run, AT_ONCE, false); }
void face_piece_rows(bench *run) { rows_of_faces(run, AT_ONCE, true); }
void overlap_rows(bench *run) { rows_of_faces(run, AROUND_WORK, false); }
void overlap_piece_rows(bench *run) { rows_of_faces(run, AROUND_WORK, true); }
void fresh_rows(bench *run) { rows_of_faces(run, FRESH_PLAN, false); }
void fresh_piece_rows(bench *run) { rows_of_faces(run, FRESH_PLAN, true); }

static halo_case feature_case(const bench *run, halo_feature feature, int64_t edge, int cut) {
  bool uneven_depths = feature == HALO_DEPTHS || feature == HALO_OFFSETS;
  int components = feature == HALO_SUBSET ? 19 : feature == HALO_FIELDS ? 1 : 3;
  halo_case shape = halo_cube(3, edge, components, uneven_depths ? 2 : 1);
  shape.star = true;
  shape.feature = feature;
  if (feature == HALO_THREADS) shape.threads = run->host.threads;
  halo_cut(&shape, cut);
  shape.user_arrays = feature == HALO_BARE;
  shape.periodic[RULED_AXIS] = feature == HALO_ZERO_PHASE || feature == HALO_SHEAR;
  if (feature == HALO_POLE) shape.shift = edge * world_size() / 2;
  return shape;
}

/* Eight faces of 1.5 KB to 4 MB, with a colour vector of complex numbers at each site. */
void thread_rows(bench *run) {
  static const int64_t edges[] = {3, 6, 9, 13, 18, 24, 32, 44};
  for (int e = 0; e < COUNT_OF(edges); e++) {
    halo_case shape = halo_cube(4, edges[e], 6, 1);
    shape.star = shape.beside_one_thread = true;
    shape.feature = HALO_THREADS;
    shape.threads = run->host.threads;
    halo_cut(&shape, 3);
    halo_wrap_all(&shape);
    if (3 * halo_array_bytes(&shape) < run->host.memory_per_rank) halo_row(run, &shape);
  }
}

static void rows_of_features(bench *run, halo_feature first, halo_feature end) {
  static const int64_t edges[] = {8, 96};
  for (halo_feature feature = first; feature < end; feature++)
    for (int e = 0; e < COUNT_OF(edges); e++)
      for (int cut = 0; cut <= 2; cut += 2) {
        halo_case shape = feature_case(run, feature, edges[e], cut);
        halo_row(run, &shape);
      }
}

void feature_rows(bench *run) { rows_of_features(run, HALO_FIELDS, HALO_GRADIENT); }
void edge_rows(bench *run) { rows_of_features(run, HALO_GRADIENT, HALO_FEATURES); }

/* Pencil transposes of malloc'ed arrays, as a flow solver runs them. */
#include "groups.h"
#include "peers/all_to_all.h"
#include "stencil/transfer_data.h"

enum { ARRAYS = 3, SETTLING = 100, MOST_SETTLED_EDGE = 100 };

/* Between the pencils along `axis` and those along the axis before. */
typedef struct {
  const char *name;
  int axis;
  bool backward;
} transpose;

static const transpose transposes[] = {
    {"x to y", 1, false}, {"y to x", 1, true}, {"y to z", 2, false}, {"z to y", 2, true}};

typedef struct {
  lat_grid *grids[AXES];
  lat_transfer_desc desc;
  transfer_data sides[ARRAYS];
  lat_transfer *one, *all;
  const void *from[ARRAYS];
  void *to[ARRAYS];
} solver;

static void release_grid(void *handle) { cli_check(lat_grid_destroy(handle)); }
static void release_comm(void *comm) { MPI_Comm_free(comm); }

static void open_solver(workload *work, const transpose *job, int64_t edge, int arrays, solver *s) {
  static const int64_t no_shift[AXES];
  static const lat_field_desc field = {.type = LAT_F64, .components = 1};
  int sides[2] = {0, 0};
  MPI_Dims_create(world_size(), 2, sides);
  lat_grid_desc shape = {.ndims = AXES, .ranks = {1, sides[job->axis - 1], sides[2 - job->axis]}};
  cli_check(lat_grid_create_pencils(MPI_COMM_WORLD, &shape, s->grids));
  for (int a = 0; a < AXES; a++) workload_defer(work, release_grid, &s->grids[a]);
  const lat_domain_desc cube = {.extent = {edge, edge, edge}};
  lat_domain *from = make_domain(work, s->grids[job->axis - !job->backward], &cube);
  lat_domain *to = make_domain(work, s->grids[job->axis - job->backward], &cube);
  for (int i = 0; i < arrays; i++) {
    transfer_data *side = &s->sides[i];
    *side = (transfer_data){no_shift, malloc_array(work, from, &field),
                            .to = malloc_array(work, to, &field)};
    transfer_data_finish(work, side);
    s->from[i] = side->from.data;
    s->to[i] = side->to.data;
    work->bytes += side->plan->bytes;
  }
  s->desc = (lat_transfer_desc){.from = make_field(work, from, &field, &s->sides[0].from, true),
                                .to = make_field(work, to, &field, &s->sides[0].to, true)};
  s->one = make_transfer(work, &s->desc);
  /* Over a slow link, too few rounds would be timed for the tuner's trials to end. */
  work->settling = edge <= MOST_SETTLED_EDGE ? SETTLING : 0;
}

static void run_one(void *plan) {
  const solver *s = plan;
  LAT_CHECK(lat_transfer_run_on(s->one, s->from[0], s->to[0]));
}

static void transpose_row(bench *run, const transpose *job, int64_t edge) {
  workload work = {0};
  append(work.name, "%s %d^3", job->name, (int)edge);
  if (!bench_wants(run, &work)) return;
  solver s = {0};
  open_solver(&work, job, edge, 1, &s);
  int in_row[AXES] = {0};
  in_row[job->axis] = true;
  MPI_Comm row = MPI_COMM_NULL;
  MPI_Cart_sub(lat_grid_comm(s.grids[0]), in_row, &row);
  workload_defer(&work, release_comm, &row);
  workload_add(&work, "latcomm", ROLE_LIBRARY, &s.sides[0].data, run_one, &s);
  all_to_all_add_peers(&work, s.sides[0].plan, row, &s.sides[0].data);
  bench_measure(run, &work);
}

void transpose_rows(bench *run) {
  static const int64_t edges[] = {16, 33, 64, 150};
  for (int t = 0; t < COUNT_OF(transposes); t++)
    for (int e = 0; e < COUNT_OF(edges); e++) transpose_row(run, &transposes[t], edges[e]);
}

static void run_one_by_one(void *plan) {
  const solver *s = plan;
  for (int i = 0; i < ARRAYS; i++) LAT_CHECK(lat_transfer_run_on(s->one, s->from[i], s->to[i]));
}

static void run_together(void *plan) {
  const solver *s = plan;
  LAT_CHECK(lat_transfer_run_many(s->all, s->from, s->to));
}

static void fill_all(void *state, int salt) {
  transfer_data *sides = state;
  for (int i = 0; i < ARRAYS; i++) sides[i].data.fill(&sides[i], salt + i);
}

static bool check_all(void *state, int salt) {
  transfer_data *sides = state;
  bool right = true;
  for (int i = 0; i < ARRAYS; i++) right &= sides[i].data.check(&sides[i], salt + i);
  return right;
}

static void touch_all(void *state) {
  transfer_data *sides = state;
  for (int i = 0; i < ARRAYS; i++) sides[i].data.touch(&sides[i]);
}

static void several_array_row(bench *run, const transpose *job, int64_t edge) {
  workload work = {0};
  append(work.name, "%s 3 of %d^3", job->name, (int)edge);
  if (!bench_wants(run, &work)) return;
  solver s = {0};
  open_solver(&work, job, edge, ARRAYS, &s);
  s.desc.array_count = ARRAYS;
  s.all = make_transfer(&work, &s.desc);
  for (int i = 0; i < work.settling; i++) run_one(&s);
  const payload data = {s.sides, fill_all, check_all, touch_all, NULL};
  workload_add(&work, "latcomm", ROLE_LIBRARY, &data, run_together, &s);
  workload_add(&work, "one-by-one", ROLE_PEER, &data, run_one_by_one, &s);
  bench_measure(run, &work);
}

void several_array_rows(bench *run) {
  static const int64_t edges[] = {16, 20, 25, 32};
  for (int t = 0; t < COUNT_OF(transposes); t += 3)
    for (int e = 0; e < COUNT_OF(edges); e++) several_array_row(run, &transposes[t], edges[e]);
}

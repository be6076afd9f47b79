/* Reductions by a function, of long doubles, and with places. */
#include "groups.h"
#include "lattice/vectors.h"

typedef struct {
  double value;
  int place;
} mpi_pair; /* MPI_DOUBLE_INT */

/* A method uses the arrays that it needs. */
typedef struct {
  lat_grid *grid;
  size_t count;
  double *values;
  int64_t *places;
  long double *wide;
  mpi_pair *pairs;
  MPI_Op op;
  payload data;
} reduction;

static double term_of(int rank, size_t index, int salt) {
  return (double)(((size_t)rank * 3 + index + (size_t)salt) % 7);
}

static void fill(void *state, int salt) {
  const reduction *r = state;
  int rank = lat_grid_rank(r->grid);
  for (size_t i = 0; i < r->count; i++) {
    double term = term_of(rank, i, salt);
    if (r->values) r->values[i] = term;
    if (r->places) r->places[i] = rank;
    if (r->wide) r->wide[i] = term;
    if (r->pairs) r->pairs[i] = (mpi_pair){term, rank};
  }
}

static void touch(void *state) {
  const reduction *r = state;
  if (r->values) rewrite_all(r->values, r->count);
  for (size_t i = 0; r->places && i < r->count; i++) r->places[i] ^= 1;
  for (size_t i = 0; r->pairs && i < r->count; i++) r->pairs[i].place ^= 1;
  /* Not left to overflow: x87 arithmetic on infinities is a hundred times slower. */
  for (size_t i = 0; r->wide && i < r->count; i++) r->wide[i] = r->wide[i] > 1 ? 1 : 2;
}

static bool check(void *state, int salt) {
  const reduction *r = state;
  bool right = true;
  for (size_t i = 0; i < r->count; i++) {
    double sum = 0, most = -1;
    int place = 0;
    for (int rank = 0; rank < world_size(); rank++) {
      double term = term_of(rank, i, salt);
      sum += term;
      if (term > most) most = term, place = rank;
    }
    right &= r->pairs    ? r->pairs[i].value == most && r->pairs[i].place == place
             : r->places ? r->values[i] == most && r->places[i] == place
             : r->wide   ? r->wide[i] == sum
                         : r->values[i] == sum;
  }
  return right;
}

static void add_method(workload *work, const char *name, method_role role, reduction *r,
                       void (*run)(void *plan)) {
  r->data = (payload){r, fill, check, touch, NULL};
  workload_add(work, name, role, &r->data, run, r);
}

static void add(const void *lower, void *upper, size_t count, void *context) {
  (void)context;
  for (size_t i = 0; i < count; i++) ((double *)upper)[i] += ((const double *)lower)[i];
}

static void add_for_mpi(void *lower, void *upper, int *count, MPI_Datatype *type) {
  add(lower, upper, (size_t)*count, type);
}

static void library_function(void *plan) {
  const reduction *r = plan;
  LAT_CHECK(lat_allreduce_with(r->grid, r->values, r->count, sizeof(double), add, NULL));
}

static void mpi_function(void *plan) {
  const reduction *r = plan;
  MPI_Allreduce(MPI_IN_PLACE, r->values, (int)r->count, MPI_DOUBLE, r->op, lat_grid_comm(r->grid));
}

static void function_row(bench *run, size_t bytes) {
  workload work;
  if (!start_row(run, &work, "ordered function", bytes)) return;
  reduction r = {make_ring(&work), bytes / sizeof(double), .values = workload_malloc(&work, bytes)};
  MPI_Op_create(add_for_mpi, false, &r.op);
  add_method(&work, "latcomm", ROLE_LIBRARY, &r, library_function);
  add_method(&work, "user-op", ROLE_PEER, &r, mpi_function);
  bench_measure(run, &work);
  MPI_Op_free(&r.op);
}

static void library_wide(void *plan) {
  const reduction *r = plan;
  LAT_CHECK(lat_global_sum(r->grid, r->wide, r->count, LAT_LONG_DOUBLE));
}

static void mpi_wide(void *plan) {
  const reduction *r = plan;
  MPI_Allreduce(MPI_IN_PLACE, r->wide, (int)r->count, MPI_LONG_DOUBLE, MPI_SUM,
                lat_grid_comm(r->grid));
}

static void wide_row(bench *run, size_t bytes) {
  workload work;
  bytes = bytes < sizeof(long double) ? sizeof(long double) : bytes;
  if (!start_row(run, &work, "long double sum", bytes)) return;
  reduction r = {make_ring(&work), bytes / sizeof *r.wide, .wide = workload_malloc(&work, bytes)};
  add_method(&work, "latcomm", ROLE_LIBRARY, &r, library_wide);
  add_method(&work, "in-place", ROLE_PEER, &r, mpi_wide);
  bench_measure(run, &work);
}

static void library_located(void *plan) {
  const reduction *r = plan;
  LAT_CHECK(lat_allreduce_located(r->grid, r->values, r->places, r->count, LAT_F64, LAT_MAX));
}

static void mpi_located(void *plan) {
  const reduction *r = plan;
  MPI_Allreduce(MPI_IN_PLACE, r->pairs, (int)r->count, MPI_DOUBLE_INT, MPI_MAXLOC,
                lat_grid_comm(r->grid));
}

static void located_row(bench *run, size_t bytes) {
  workload work;
  if (!start_row(run, &work, "max with places", bytes)) return;
  size_t count = bytes / sizeof(double);
  reduction apart = {make_ring(&work), count, workload_malloc(&work, bytes),
                     .places = workload_malloc(&work, count * sizeof(int64_t))};
  reduction paired = {apart.grid, count, .pairs = workload_malloc(&work, count * sizeof(mpi_pair))};
  add_method(&work, "latcomm", ROLE_LIBRARY, &apart, library_located);
  add_method(&work, "maxloc", ROLE_PEER, &paired, mpi_located);
  bench_measure(run, &work);
}

void user_reduction_rows(bench *run) {
  static const size_t sizes[] = {8, 512, 32768, MOST_MESSAGE_BYTES};
  for (int s = 0; s < COUNT_OF(sizes); s++) function_row(run, sizes[s]);
  for (int s = 0; s < COUNT_OF(sizes); s++) wide_row(run, sizes[s]);
  for (int s = 0; s < COUNT_OF(sizes); s++) located_row(run, sizes[s]);
}

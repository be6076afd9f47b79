/* Reductions by operators other than the sum, and scans. */
#include "groups.h"
#include "lattice/vectors.h"

typedef enum { ALL_RANKS, UP_TO_MINE, BELOW_MINE } reach;

typedef struct {
  const char *name;
  lat_type type; /* LAT_F64 or LAT_I64 */
  lat_op op;
  MPI_Op mpi_op;
  reach over;
} operation;

typedef struct {
  const operation *what;
  vectors *on;
  payload data;
} fold;

/* Small, of both signs and sometimes 0, so that every operator has something to get wrong. */
static int64_t term_of(int rank, size_t index, int salt) {
  return (int64_t)(((size_t)rank * 3 + index + (size_t)salt + 1) % 7) - 2;
}

static int64_t apply(lat_op op, int64_t a, int64_t b) {
  switch (op) {
  case LAT_MAX: return a > b ? a : b;
  case LAT_XOR: return a ^ b;
  case LAT_PRODUCT: return (int64_t)((uint64_t)a * (uint64_t)b);
  case LAT_LOGICAL_AND: return a && b;
  default: return a + b;
  }
}

/* The bits of a whole number in the operation's type. */
static int64_t bits_of(const operation *what, int64_t value) {
  double real = (double)value;
  if (what->type == LAT_F64) memcpy(&value, &real, sizeof value);
  return value;
}

static void fill_terms(void *state, int salt) {
  const fold *job = state;
  memset(job->on->out, 0, job->on->count * sizeof(double));
  for (size_t i = 0; i < job->on->count; i++) {
    int64_t bits = bits_of(job->what, term_of(job->on->rank, i, salt));
    memcpy(&job->on->in[i], &bits, sizeof bits);
  }
}

static bool check_fold(void *state, int salt) {
  const fold *job = state;
  const vectors *on = job->on;
  int ranks = job->what->over == ALL_RANKS ? on->size : on->rank + (job->what->over == UP_TO_MINE);
  /* MPI defines no result over no ranks, and leaves a lone logical operand as it is. */
  if (ranks == 0 || (ranks == 1 && job->what->op == LAT_LOGICAL_AND)) return true;
  for (size_t i = 0; i < on->count; i++) {
    int64_t result = term_of(0, i, salt), found = 0;
    for (int r = 1; r < ranks; r++) result = apply(job->what->op, result, term_of(r, i, salt));
    memcpy(&found, &on->out[i], sizeof found);
    if (found != bits_of(job->what, result)) return false;
  }
  return true;
}

static void touch_terms(void *state) {
  vectors *on = ((const fold *)state)->on;
  on->data.touch(on);
}

static void library_fold(void *plan) {
  static lat_status (*const calls[])(lat_grid *, void *, size_t, lat_type, lat_op) = {
      [ALL_RANKS] = lat_allreduce, [UP_TO_MINE] = lat_scan, [BELOW_MINE] = lat_exscan};
  const fold *job = plan;
  const operation *what = job->what;
  LAT_CHECK(calls[what->over](job->on->grid, job->on->out, job->on->count, what->type, what->op));
}

static void mpi_fold(void *plan) {
  static int (*const calls[])(const void *, void *, int, MPI_Datatype, MPI_Op, MPI_Comm) = {
      [ALL_RANKS] = MPI_Allreduce, [UP_TO_MINE] = MPI_Scan, [BELOW_MINE] = MPI_Exscan};
  const fold *job = plan;
  const vectors *on = job->on;
  calls[job->what->over](terms_of(on), on->out, (int)on->count,
                         job->what->type == LAT_F64 ? MPI_DOUBLE : MPI_INT64_T, job->what->mpi_op,
                         on->comm);
}

static void fold_row(bench *run, const operation *what, size_t bytes) {
  workload work;
  if (!start_row(run, &work, what->name, bytes)) return;
  lat_grid *grid = make_ring(&work);
  fold one = {what, make_vectors(&work, grid, (vectors_desc){.in_place = true}),
              .data = {&one, fill_terms, check_fold, touch_terms, NULL}};
  fold two = {what, make_vectors(&work, grid, (vectors_desc){0}), one.data};
  two.data.state = &two;
  workload_add(&work, "latcomm", ROLE_LIBRARY, &one.data, library_fold, &one);
  workload_add(&work, "in-place", ROLE_PEER, &one.data, mpi_fold, &one);
  workload_add(&work, "two-buffers", ROLE_PEER, &two.data, mpi_fold, &two);
  bench_measure(run, &work);
}

void operator_rows(bench *run) {
  const operation all[] = {{"max", LAT_F64, LAT_MAX, MPI_MAX, ALL_RANKS},
                           {"product", LAT_I64, LAT_PRODUCT, MPI_PROD, ALL_RANKS},
                           {"xor", LAT_I64, LAT_XOR, MPI_BXOR, ALL_RANKS},
                           {"logical and", LAT_I64, LAT_LOGICAL_AND, MPI_LAND, ALL_RANKS}};
  static const size_t sizes[] = {8, 512, 32768, MOST_MESSAGE_BYTES};
  for (int o = 0; o < COUNT_OF(all); o++)
    for (int s = 0; s < COUNT_OF(sizes); s++) fold_row(run, &all[o], sizes[s]);
}

static void scan_row(bench *run, size_t bytes) {
  fold_row(run, &(operation){"scan", LAT_F64, LAT_SUM, MPI_SUM, UP_TO_MINE}, bytes);
}

static void exscan_row(bench *run, size_t bytes) {
  fold_row(run, &(operation){"exscan", LAT_I64, LAT_SUM, MPI_SUM, BELOW_MINE}, bytes);
}

void scan_rows(bench *run) {
  for_message_sizes(run, scan_row);
  for_message_sizes(run, exscan_row);
}

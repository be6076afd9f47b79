/* Exact sums, beside a plain ordered loop and MPI_Allreduce, which round at every step. */
#include "groups.h"
#include "lattice/vectors.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
  const char *name;
  int binades; /* over which the terms spread */
  bool products;
  const vectors *on; /* the terms are `in`, and their other factors `out` */
  double sum, tolerance;
} summation;

/* The second half cancels the first, but for one whole number. */
static void fill_terms(void *state, int salt) {
  summation *job = state;
  const vectors *on = job->on;
  unsigned short seed[3] = {(unsigned short)on->rank, (unsigned short)salt, 1};
  size_t half = on->count / 2;
  for (size_t i = 0; i < half; i++) {
    on->in[i] = ldexp((erand48(seed) - 0.5) / 3, -(int)(erand48(seed) * job->binades));
    on->in[half + i] = -on->in[i];
    on->out[i] = on->out[half + i] = erand48(seed) / 3;
  }
  on->in[0] = on->in[half] = salt + 1;
  on->out[0] = on->out[half] = 1;
  job->sum = NAN;
}

static bool check_sum(void *state, int salt) {
  const summation *job = state;
  return fabs(job->sum - 2.0 * (salt + 1) * job->on->size) <= job->tolerance;
}

static void library_sum(void *plan) {
  summation *job = plan;
  const vectors *on = job->on;
  if (!job->products) {
    LAT_CHECK(lat_exact_sum(on->grid, on->in, on->count, &job->sum));
    return;
  }
  lat_accumulator accumulator = {0};
  lat_accumulate_products(&accumulator, on->in, on->out, on->count);
  LAT_CHECK(lat_accumulators_reduce(on->grid, &accumulator, 1, &job->sum));
}

static void plain_sum(void *plan) {
  summation *job = plan;
  const vectors *on = job->on;
  double sum = 0;
  if (job->products)
    for (size_t i = 0; i < on->count; i++) sum += on->in[i] * on->out[i];
  else
    for (size_t i = 0; i < on->count; i++) sum += on->in[i];
  MPI_Allreduce(&sum, &job->sum, 1, MPI_DOUBLE, MPI_SUM, on->comm);
}

static void exact_row(bench *run, summation exact, size_t bytes) {
  workload work;
  if (!start_row(run, &work, exact.name, bytes)) return;
  exact.on = make_vectors(&work, make_ring(&work), (vectors_desc){0});
  summation plain = exact;
  plain.tolerance = 1e-6 * world_size();
  payload ours = {.state = &exact, .fill = fill_terms, .check = check_sum}, theirs = ours;
  theirs.state = &plain;
  workload_add(&work, "latcomm", ROLE_LIBRARY, &ours, library_sum, &exact);
  workload_add(&work, "rounded-loop", ROLE_PEER, &theirs, plain_sum, &plain);
  bench_measure(run, &work);
}

void exact_rows(bench *run) {
  static const summation jobs[] = {{.name = "exact sum", .binades = 20},
                                   {.name = "exact wide sum", .binades = 600},
                                   {.name = "exact dot product", .binades = 20, .products = true}};
  static const size_t sizes[] = {512, 32768, MOST_MESSAGE_BYTES, (size_t)32 << 20};
  for (int j = 0; j < COUNT_OF(jobs); j++)
    for (int s = 0; s < COUNT_OF(sizes); s++) exact_row(run, jobs[j], sizes[s]);
}

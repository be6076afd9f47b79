/* Gathers to a root that goes round, and to all. Where counts vary, no rank knows the others'. */
#include "groups.h"
#include "lattice/vectors.h"

#include <limits.h>

typedef struct {
  const char *name;
  bool to_all, varies;
  vectors *on;
  int *counts, *offsets;
} gather;

static size_t count_of(const gather *job, int rank) {
  return job->on->count - (job->varies && rank % 2 ? job->on->count / 2 : 0);
}

static void fill_parts(void *state, int salt) {
  vectors *on = ((const gather *)state)->on;
  on->data.fill(on, salt);
}

static bool check_parts(void *state, int salt) {
  const gather *job = state;
  if (!job->to_all && job->on->rank != job->on->root) return true;
  const double *part = job->on->out;
  for (int r = 0; r < job->on->size; part += count_of(job, r++))
    if (!holds_known(part, count_of(job, r), r, 0, salt)) return false;
  return true;
}

static void touch_parts(void *state) {
  const vectors *on = ((const gather *)state)->on;
  read_all(on->out, on->length);
  rewrite_all(on->in, on->count);
}

static void library_gather(void *plan) {
  const gather *job = plan;
  vectors *on = job->on;
  size_t count = count_of(job, on->rank);
  if (job->varies && job->to_all)
    LAT_CHECK(lat_allgatherv(on->grid, on->in, count, LAT_F64, on->out, on->length, NULL));
  else if (job->varies)
    LAT_CHECK(
        lat_gatherv(on->grid, on->in, count, LAT_F64, on->out, on->length, NULL, next_root(on)));
  else if (job->to_all)
    LAT_CHECK(lat_allgather(on->grid, on->in, count, LAT_F64, on->out));
  else
    LAT_CHECK(lat_gather(on->grid, on->in, count, LAT_F64, on->out, next_root(on)));
}

static void mpi_gather_alike(const gather *job, const void *in, int count, MPI_Datatype type,
                             void *out) {
  if (job->to_all)
    MPI_Allgather(in, count, type, out, count, type, job->on->comm);
  else
    MPI_Gather(in, count, type, out, count, type, next_root(job->on), job->on->comm);
}

static void mpi_gather(void *plan) {
  const gather *job = plan;
  const vectors *on = job->on;
  int count = (int)count_of(job, on->rank);
  if (!job->varies) {
    mpi_gather_alike(job, on->in, count, MPI_DOUBLE, on->out);
    return;
  }
  mpi_gather_alike(job, &count, 1, MPI_INT, job->counts);
  for (int r = 1; r < on->size; r++) job->offsets[r] = job->offsets[r - 1] + job->counts[r - 1];
  if (job->to_all)
    MPI_Allgatherv(on->in, count, MPI_DOUBLE, on->out, job->counts, job->offsets, MPI_DOUBLE,
                   on->comm);
  else
    MPI_Gatherv(on->in, count, MPI_DOUBLE, on->out, job->counts, job->offsets, MPI_DOUBLE, on->root,
                on->comm);
}

/* As latcomm does, it first makes sure that no rank's arguments are wrong. */
static void checked_mpi_gather(void *plan) {
  const gather *job = plan;
  int64_t count = job->varies ? 0 : (int64_t)job->on->count, most[2] = {count, -count};
  MPI_Allreduce(MPI_IN_PLACE, most, 2, MPI_INT64_T, MPI_MAX, job->on->comm);
  if (most[0] != -most[1]) cli_fail("the ranks of a gather disagree");
  mpi_gather(plan);
}

static void gather_row(bench *run, gather job, size_t bytes) {
  workload work;
  size_t size = (size_t)world_size();
  if (!start_row(run, &work, job.name, bytes) || !has_room_for_blocks(run, bytes)) return;
  if (size * bytes / sizeof(double) > INT_MAX) return;
  job.on = make_vectors(&work, make_ring(&work), (vectors_desc){.messages = size});
  job.counts = workload_malloc(&work, size * sizeof(int));
  job.offsets = workload_malloc(&work, size * sizeof(int));
  payload data = {&job, fill_parts, check_parts, touch_parts, NULL};
  workload_add(&work, "latcomm", ROLE_LIBRARY, &data, library_gather, &job);
  workload_add(&work, job.name, ROLE_PEER, &data, mpi_gather, &job);
  workload_add(&work, "checked", ROLE_PEER, &data, checked_mpi_gather, &job);
  bench_measure(run, &work);
}

void gather_rows(bench *run) {
  static const gather jobs[] = {{.name = "gather"},
                                {.name = "gatherv", .varies = true},
                                {.name = "allgather", .to_all = true},
                                {.name = "allgatherv", .to_all = true, .varies = true}};
  for (int j = 0; j < COUNT_OF(jobs); j++)
    for (size_t bytes = 8; bytes <= 32 << 20; bytes *= bytes < MOST_MESSAGE_BYTES ? 8 : 4)
      gather_row(run, jobs[j], bytes);
}

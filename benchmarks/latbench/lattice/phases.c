/* The sparse phased exchange: each rank packs records, one by one, for the next rank, which does
 * not know its senders and reads what arrives in place. */
#include "groups.h"
#include "lattice/vectors.h"

#include <stdlib.h>

typedef struct {
  const vectors *on;
  size_t record; /* doubles */
  lat_phase *phase;
  double *packed; /* the peer's */
  int tag;        /* the peer's two take turns, since a fast rank may be a phase ahead */
  int salt, right_messages, wrong_messages;
  bool verifying;
} migration;

static void fill_records(void *state, int salt) {
  migration *job = state;
  fill_known(job->on->in, job->on->count, job->on->rank, 0, salt);
  job->salt = salt;
  job->right_messages = job->wrong_messages = 0;
  job->verifying = true;
}

static bool check_records(void *state, int salt) {
  migration *job = state;
  job->verifying = false;
  return salt == job->salt && job->right_messages == 1 && !job->wrong_messages;
}

static void rewrite_records(void *state) {
  const vectors *on = ((const migration *)state)->on;
  rewrite_all(on->in, on->count);
}

static void read_stand_in(void *state) {
  const vectors *on = ((const migration *)state)->on;
  read_all(on->out, on->count);
}

static void consume(migration *job, int sender, const double *values, size_t count) {
  if (!job->verifying)
    read_all(values, count);
  else if (sender == job->on->down && count == job->on->count &&
           holds_known(values, count, sender, 0, job->salt))
    job->right_messages++;
  else
    job->wrong_messages++;
}

static void library_phase(void *plan) {
  migration *job = plan;
  const vectors *on = job->on;
  LAT_CHECK(lat_phase_begin(job->phase));
  for (size_t i = 0; i < on->count; i += job->record)
    LAT_CHECK(lat_phase_pack(job->phase, on->up, on->in + i, job->record * sizeof(double)));
  LAT_CHECK(lat_phase_send(job->phase));
  for (;;) {
    bool received = false;
    const void *data = NULL;
    LAT_CHECK(lat_phase_receive(job->phase, &received));
    if (!received) return;
    size_t bytes = lat_phase_size(job->phase);
    LAT_CHECK(lat_phase_view(job->phase, bytes, &data));
    consume(job, lat_phase_sender(job->phase), data, bytes / sizeof(double));
  }
}

static void receive_if_there(migration *job) {
  MPI_Status status;
  int found = 0, count = 0;
  MPI_Iprobe(MPI_ANY_SOURCE, job->tag, job->on->comm, &found, &status);
  if (!found) return;
  MPI_Get_count(&status, MPI_DOUBLE, &count);
  MPI_Recv(job->on->out, count, MPI_DOUBLE, status.MPI_SOURCE, job->tag, job->on->comm,
           MPI_STATUS_IGNORE);
  consume(job, status.MPI_SOURCE, job->on->out, (size_t)count);
}

static void mpi_phase(void *plan) {
  migration *job = plan;
  const vectors *on = job->on;
  for (size_t i = 0; i < on->count; i += job->record)
    memcpy(job->packed + i, on->in + i, job->record * sizeof(double));
  job->tag = !job->tag;
  MPI_Request *request = &(MPI_Request){MPI_REQUEST_NULL};
  MPI_Issend(job->packed, (int)on->count, MPI_DOUBLE, on->up, job->tag, on->comm, request);
  for (int done = 0; !done; MPI_Test(request, &done, MPI_STATUS_IGNORE)) receive_if_there(job);
  MPI_Ibarrier(on->comm, request);
  for (int done = 0; !done; MPI_Test(request, &done, MPI_STATUS_IGNORE)) receive_if_there(job);
}

static void release_phase(void *handle) { cli_check(lat_phase_destroy(handle)); }

static void phase_row(bench *run, size_t record_bytes, size_t bytes) {
  workload work;
  char name[TEXT_SIZE] = "";
  append(name, "phase in %zu-byte records", record_bytes);
  if (!start_row(run, &work, name, bytes)) return;
  migration job = {.on = make_vectors(&work, make_ring(&work), (vectors_desc){0}),
                   .record = record_bytes / sizeof(double),
                   .packed = workload_malloc(&work, bytes)};
  cli_check(lat_phase_create(job.on->grid, &(lat_phase_desc){0}, &job.phase));
  workload_defer(&work, release_phase, &job.phase);
  payload data = {&job, fill_records, check_records, rewrite_records, read_stand_in};
  workload_add(&work, "latcomm", ROLE_LIBRARY, &data, library_phase, &job);
  workload_add(&work, "issend", ROLE_PEER, &data, mpi_phase, &job);
  bench_measure(run, &work);
}

void phase_rows(bench *run) {
  static const size_t records[] = {64, 4096};
  for (int r = 0; r < COUNT_OF(records); r++)
    for (size_t bytes = records[r]; bytes <= MOST_MESSAGE_BYTES; bytes *= 8)
      phase_row(run, records[r], bytes);
}

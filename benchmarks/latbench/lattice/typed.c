/* Typed messages round a ring, and tests and waits over many of them. */
#include "groups.h"
#include "lattice/vectors.h"

enum { MANY = 64, REQUESTS = 2 * MANY };

static bool check_arrived(void *state, int salt) {
  const vectors *on = state;
  return holds_known(on->out, on->length, on->down, 0, salt);
}

/* A blocking send may wait for its receive, so the message goes round as a token. */
static void library_blocking(void *plan) {
  const vectors *on = plan;
  if (on->rank == 0) LAT_CHECK(lat_send(on->grid, on->in, on->count, LAT_F64, on->up, 0));
  LAT_CHECK(lat_recv(on->grid, on->out, on->count, LAT_F64, on->down, 0, NULL));
  if (on->rank != 0) LAT_CHECK(lat_send(on->grid, on->in, on->count, LAT_F64, on->up, 0));
}

static void mpi_blocking(void *plan) {
  const vectors *on = plan;
  if (on->rank == 0) MPI_Send(on->in, (int)on->count, MPI_DOUBLE, on->up, 0, on->comm);
  MPI_Recv(on->out, (int)on->count, MPI_DOUBLE, on->down, 0, on->comm, MPI_STATUS_IGNORE);
  if (on->rank != 0) MPI_Send(on->in, (int)on->count, MPI_DOUBLE, on->up, 0, on->comm);
}

static void library_probed(void *plan) {
  const vectors *on = plan;
  lat_request *request = NULL;
  lat_message_info found;
  LAT_CHECK(lat_send_begin(on->grid, on->in, on->count, LAT_F64, on->up, 0, &request));
  LAT_CHECK(lat_probe(on->grid, LAT_F64, LAT_ANY_SOURCE, LAT_ANY_TAG, &found));
  LAT_CHECK(lat_recv(on->grid, on->out, found.count, LAT_F64, found.source, found.tag, NULL));
  LAT_CHECK(lat_wait(&request, NULL));
}

static void mpi_probed(void *plan) {
  const vectors *on = plan;
  MPI_Request request;
  MPI_Status found;
  int count = 0;
  MPI_Isend(on->in, (int)on->count, MPI_DOUBLE, on->up, 0, on->comm, &request);
  MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, on->comm, &found);
  MPI_Get_count(&found, MPI_DOUBLE, &count);
  MPI_Recv(on->out, count, MPI_DOUBLE, found.MPI_SOURCE, found.MPI_TAG, on->comm,
           MPI_STATUS_IGNORE);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void measure_pair(bench *run, size_t bytes, const char *job, void (*library)(void *),
                         const char *peer_name, void (*peer)(void *)) {
  workload work;
  if (!start_row(run, &work, job, bytes)) return;
  vectors *on = make_vectors(&work, make_ring(&work), (vectors_desc){.check = check_arrived});
  add_on(&work, "latcomm", ROLE_LIBRARY, on, library);
  add_on(&work, peer_name, ROLE_PEER, on, peer);
  bench_measure(run, &work);
}

static void blocking_row(bench *run, size_t bytes) {
  if (world_size() > 1)
    measure_pair(run, bytes, "blocking send", library_blocking, "send", mpi_blocking);
}

static void probed_row(bench *run, size_t bytes) {
  measure_pair(run, bytes, "probed send", library_probed, "probe", mpi_probed);
}

typedef enum { WAIT_ALL, WAIT_ANY, TEST_ALL, TEST_ANY, TEST_SOME, ENDINGS } ending;

/* All receives and sends are begun, and then ended in one way. */
typedef struct {
  const vectors *on;
  int messages;
  ending end;
  lat_request *ours[REQUESTS];
  MPI_Request theirs[REQUESTS];
} batch;

/* These two give how many requests ended. */
static size_t library_end_some(batch *job, size_t count) {
  size_t ended = 0, indices[REQUESTS];
  bool done = true;
  switch (job->end) {
  case WAIT_ALL: LAT_CHECK(lat_wait_all(job->ours, count, NULL)); return count;
  case WAIT_ANY: LAT_CHECK(lat_wait_any(job->ours, count, indices, NULL)); return 1;
  case TEST_ALL: LAT_CHECK(lat_test_all(job->ours, count, &done, NULL)); return done ? count : 0;
  case TEST_ANY: LAT_CHECK(lat_test_any(job->ours, count, &done, indices, NULL)); return done;
  default: LAT_CHECK(lat_test_some(job->ours, count, &ended, indices, NULL)); return ended;
  }
}

static int mpi_end_some(batch *job, int count) {
  int ended = 0, indices[REQUESTS];
  switch (job->end) {
  case WAIT_ALL: MPI_Waitall(count, job->theirs, MPI_STATUSES_IGNORE); return count;
  case WAIT_ANY: MPI_Waitany(count, job->theirs, indices, MPI_STATUS_IGNORE); return 1;
  case TEST_ALL:
    MPI_Testall(count, job->theirs, &ended, MPI_STATUSES_IGNORE);
    return ended ? count : 0;
  case TEST_ANY:
    MPI_Testany(count, job->theirs, indices, &ended, MPI_STATUS_IGNORE);
    return ended != 0;
  default: MPI_Testsome(count, job->theirs, &ended, indices, MPI_STATUSES_IGNORE); return ended;
  }
}

static void library_batch(void *plan) {
  batch *job = plan;
  const vectors *on = job->on;
  for (int m = 0; m < job->messages; m++)
    LAT_CHECK(lat_recv_begin(on->grid, on->out + (size_t)m * on->count, on->count, LAT_F64,
                             on->down, m, &job->ours[m]));
  for (int m = 0; m < job->messages; m++)
    LAT_CHECK(lat_send_begin(on->grid, on->in + (size_t)m * on->count, on->count, LAT_F64, on->up,
                             m, &job->ours[job->messages + m]));
  size_t count = 2 * (size_t)job->messages;
  for (size_t ended = 0; ended < count;) ended += library_end_some(job, count);
}

static void mpi_batch(void *plan) {
  batch *job = plan;
  const vectors *on = job->on;
  for (int m = 0; m < job->messages; m++)
    MPI_Irecv(on->out + (size_t)m * on->count, (int)on->count, MPI_DOUBLE, on->down, m, on->comm,
              &job->theirs[m]);
  for (int m = 0; m < job->messages; m++)
    MPI_Isend(on->in + (size_t)m * on->count, (int)on->count, MPI_DOUBLE, on->up, m, on->comm,
              &job->theirs[job->messages + m]);
  for (int ended = 0; ended < 2 * job->messages;) ended += mpi_end_some(job, 2 * job->messages);
}

static void batch_row(bench *run, size_t bytes, const char *name, batch job) {
  workload work;
  if (!start_row(run, &work, name, bytes)) return;
  vectors_desc desc = {.messages = (size_t)job.messages, .check = check_arrived};
  job.on = make_vectors(&work, make_ring(&work), desc);
  workload_add(&work, "latcomm", ROLE_LIBRARY, &job.on->data, library_batch, &job);
  workload_add(&work, "isend", ROLE_PEER, &job.on->data, mpi_batch, &job);
  bench_measure(run, &work);
}

static void non_blocking_row(bench *run, size_t bytes) {
  batch_row(run, bytes, "non-blocking send", (batch){.messages = 1, .end = WAIT_ALL});
}

void typed_message_rows(bench *run) {
  for_message_sizes(run, blocking_row);
  for_message_sizes(run, non_blocking_row);
  for_message_sizes(run, probed_row);
}

void request_rows(bench *run) {
  static const char *const names[ENDINGS] = {"wait-all", "wait-any", "test-all", "test-any",
                                             "test-some"};
  static const size_t sizes[] = {8, 512, 32768};
  for (ending end = WAIT_ALL; end < ENDINGS; end++)
    for (int s = 0; s < COUNT_OF(sizes); s++) {
      char name[TEXT_SIZE] = "";
      append(name, "%s on %d messages", names[end], MANY);
      batch_row(run, sizes[s], name, (batch){.messages = MANY, .end = end});
    }
}

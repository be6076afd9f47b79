/* Round a ring of ranks: send-to-recv-from one way, and links both ways. */
#include "groups.h"
#include "lattice/vectors.h"
#include "peers/exchange.h"

enum { UP, DOWN, WAYS };

static int dest_of(const vectors *on, int way) { return way == UP ? on->up : on->down; }
static int source_of(const vectors *on, int way) { return way == UP ? on->down : on->up; }
static int ways_of(const vectors *on) { return (int)(on->length / on->count); }

static bool arrived_right(const vectors *on, int way, const double *values, int salt) {
  return holds_known(values, on->count, source_of(on, way), (size_t)way * on->count, salt);
}

static bool check_ring(void *state, int salt) {
  const vectors *on = state;
  bool right = true;
  for (int way = 0; way < ways_of(on); way++)
    right &= arrived_right(on, way, on->out + (size_t)way * on->count, salt);
  return right;
}

static void mpi_sendrecv(void *plan) {
  const vectors *on = plan;
  int count = (int)on->count;
  for (int way = 0; way < ways_of(on); way++) {
    size_t first = (size_t)way * on->count;
    MPI_Sendrecv(on->in + first, count, MPI_DOUBLE, dest_of(on, way), way, on->out + first, count,
                 MPI_DOUBLE, source_of(on, way), way, on->comm, MPI_STATUS_IGNORE);
  }
}

static vectors *ring_vectors(workload *work, lat_grid *grid, size_t ways, bool shared) {
  return make_vectors(work, grid,
                      (vectors_desc){.messages = ways, .shared = shared, .check = check_ring});
}

static void add_ring_peers(workload *work, vectors *on) {
  static const exchange_style styles[] = {{.name = "isend"},
                                          {.name = "persistent", .persistent = true},
                                          {.name = "merged", .merged = true}};
  pattern *plan = pattern_create(work);
  for (int way = 0; way < ways_of(on); way++) {
    region sent = region_of(on->in + (size_t)way * on->count, on->count);
    region filled = region_of(on->out + (size_t)way * on->count, on->count);
    pattern_send(plan, &sent, dest_of(on, way), way, MOVE_COPY);
    pattern_recv(plan, &filled, source_of(on, way), way, MOVE_COPY);
  }
  add_on(work, "sendrecv", ROLE_PEER, on, mpi_sendrecv);
  for (int s = 0; s < COUNT_OF(styles); s++)
    if (ways_of(on) > 1 || !styles[s].merged)
      workload_add(work, styles[s].name, ROLE_PEER, &on->data, exchange_run,
                   exchange_create(work, plan, on->comm, &styles[s], 1));
}

static void library_exchange(void *plan) {
  const vectors *on = plan;
  LAT_CHECK(lat_send_to_recv_from(on->grid, on->in, on->up, on->out, on->down,
                                  on->count * sizeof(double), 0));
}

static void exchange_row_on(bench *run, size_t bytes, bool shared) {
  workload work;
  if (!start_row(run, &work, "send-to-recv-from", bytes)) return;
  lat_grid *grid = make_ring(&work);
  vectors *ours = ring_vectors(&work, grid, 1, shared);
  add_on(&work, "latcomm", ROLE_LIBRARY, ours, library_exchange);
  add_ring_peers(&work, shared ? ring_vectors(&work, grid, 1, false) : ours);
  machine_add_limit(&run->host, &work, bytes);
  bench_measure(run, &work);
}

static void exchange_row(bench *run, size_t bytes) { exchange_row_on(run, bytes, false); }
static void shared_exchange_row(bench *run, size_t bytes) { exchange_row_on(run, bytes, true); }

void exchange_rows(bench *run) { for_message_sizes(run, exchange_row); }
void shared_exchange_rows(bench *run) { for_message_sizes(run, shared_exchange_row); }

/* A round writes and reads the links' own buffers. What is taken off is the same writing and
 * reading, of shared memory that no other rank uses. */
typedef struct {
  lat_links *links;
  vectors *stand_in;
  int salt;
  bool verifying, right;
} link_job;

static void start_verifying(void *state, int salt) {
  link_job *job = state;
  job->salt = salt;
  job->verifying = true;
  job->right = false;
}

static bool end_verifying(void *state, int salt) {
  link_job *job = state;
  job->verifying = false;
  return job->right && salt == job->salt;
}

static void touch_stand_in(void *state) {
  const vectors *on = ((const link_job *)state)->stand_in;
  for (size_t way = 0; way < WAYS; way++) rewrite_all(on->in + way * on->count, on->count);
  for (size_t way = 0; way < WAYS; way++) read_all(on->out + way * on->count, on->count);
}

static void library_links(void *plan) {
  link_job *job = plan;
  const vectors *on = job->stand_in;
  LAT_CHECK(lat_links_begin(job->links));
  for (int way = 0; way < WAYS; way++) {
    double *buffer = lat_links_send_buffer(job->links, way);
    if (job->verifying)
      fill_known(buffer, on->count, on->rank, (size_t)way * on->count, job->salt);
    else
      rewrite_all(buffer, on->count);
    LAT_CHECK(lat_links_post(job->links, way));
  }
  job->right = true;
  for (int way = 0; way < WAYS; way++) {
    const void *arrived = NULL; /* on the link to the source, which is the other one */
    LAT_CHECK(lat_links_wait(job->links, WAYS - 1 - way, &arrived));
    if (job->verifying)
      job->right &= arrived_right(on, way, arrived, job->salt);
    else
      read_all(arrived, on->count);
  }
  LAT_CHECK(lat_links_complete(job->links));
}

static void release_links(void *handle) { cli_check(lat_links_destroy(handle)); }

static void link_row(bench *run, size_t bytes, lat_link_policy policy) {
  workload work;
  if (!start_row(run, &work, policy == LAT_SEQUENTIAL ? "two sequential links" : "two links",
                 bytes))
    return;
  lat_grid *grid = make_ring(&work);
  vectors *on = make_vectors(&work, grid, (vectors_desc){.messages = WAYS, .shared = true});
  link_job job = {.stand_in = on};
  lat_link links[WAYS] = {{on->up, bytes, bytes, UP, DOWN}, {on->down, bytes, bytes, DOWN, UP}};
  lat_links_desc desc = {.links = links, .link_count = WAYS, .policy = policy};
  cli_check(lat_links_create(grid, &desc, &job.links));
  workload_defer(&work, release_links, &job.links);
  payload data = {&job, start_verifying, end_verifying, NULL, touch_stand_in};
  workload_add(&work, "latcomm", ROLE_LIBRARY, &data, library_links, &job);
  add_ring_peers(&work, ring_vectors(&work, grid, WAYS, false));
  work.bytes = WAYS * bytes;
  bench_measure(run, &work);
}

void link_rows(bench *run) {
  static const size_t sizes[] = {104, 512, 2048, 8192, 32768, 131072, 1048576, 4194304};
  for (int s = 0; s < COUNT_OF(sizes); s++) link_row(run, sizes[s], LAT_CONCURRENT);
  for (int s = 1; s < COUNT_OF(sizes); s += 3) link_row(run, sizes[s], LAT_SEQUENTIAL);
}

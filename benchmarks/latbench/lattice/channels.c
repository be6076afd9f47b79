/* Persistent channels round a ring of ranks, a send and a receive each way. */
#include "groups.h"
#include "lattice/vectors.h"
#include "peers/exchange.h"

enum { WAYS = 2, CHANNELS = 2 * WAYS, BLOCK = 8 /* doubles, with as many left out after them */ };

typedef struct {
  const char *name;
  bool shared, strided;
  bool redeclared; /* the handles are made and freed for each round */
} channel_kind;

typedef struct {
  channel_kind kind;
  vectors *on;
  lat_channel *channels[CHANNELS];
} channel_job;

static int dest_of(const vectors *on, int way) { return way ? on->down : on->up; }
static size_t span_of(const vectors *on) { return on->length / WAYS; }
static bool is_strided(const vectors *on) { return span_of(on) > on->count; }

static bool check_channels(void *state, int salt) {
  const vectors *on = state;
  size_t run = is_strided(on) ? BLOCK : on->count, step = is_strided(on) ? 2 * run : run;
  bool right = true;
  for (size_t first = 0; first < on->length; first += step)
    right &= holds_known(on->out + first, run, dest_of(on, first < span_of(on)), first, salt);
  return right;
}

static void declare(channel_job *job) {
  const vectors *on = job->on;
  lat_channel_desc desc = {.bytes = on->count * sizeof(double)};
  if (job->kind.strided)
    desc = (lat_channel_desc){.bytes = BLOCK * sizeof(double),
                              .blocks = (int)(on->count / BLOCK),
                              .stride = sizeof(double) * 2 * BLOCK};
  for (int way = 0; way < WAYS; way++) {
    size_t first = (size_t)way * span_of(on);
    desc.tag = way;
    desc.peer = dest_of(on, !way);
    LAT_CHECK(lat_channel_declare_recv(on->grid, on->out + first, &desc, &job->channels[way]));
    desc.peer = dest_of(on, way);
    LAT_CHECK(
        lat_channel_declare_send(on->grid, on->in + first, &desc, &job->channels[WAYS + way]));
  }
}

static void release(void *object) {
  channel_job *job = object;
  for (int i = 0; i < CHANNELS; i++) LAT_CHECK(lat_channel_free(&job->channels[i]));
}

static void library_channels(void *plan) {
  channel_job *job = plan;
  if (!job->channels[0]) declare(job);
  for (int i = 0; i < CHANNELS; i++) LAT_CHECK(lat_channel_start(job->channels[i]));
  for (int i = CHANNELS - 1; i >= 0; i--) LAT_CHECK(lat_channel_wait(job->channels[i], NULL));
  if (job->kind.redeclared) release(job);
}

static region message_of(const vectors *on, double *buffer, int way) {
  region box = region_of(buffer + (size_t)way * span_of(on), on->count);
  if (!is_strided(on)) return box;
  return (region){box.base,
                  2,
                  {BLOCK, (int64_t)on->count / BLOCK},
                  {sizeof(double), sizeof(double) * 2 * BLOCK}};
}

/* Each message is one of MPI's, as it must be where its two ends are started apart. */
static void add_peers(workload *work, vectors *on) {
  static const exchange_style styles[] = {
      {.name = "isend"},
      {.name = "persistent", .persistent = true},
      {.name = "vector", .persistent = true, .datatypes = true}};
  pattern *plan = pattern_create(work);
  for (int way = 0; way < WAYS; way++) {
    region sent = message_of(on, on->in, way), filled = message_of(on, on->out, way);
    pattern_send(plan, &sent, dest_of(on, way), way, MOVE_COPY);
    pattern_recv(plan, &filled, dest_of(on, !way), way, MOVE_COPY);
  }
  for (int s = 0; s < COUNT_OF(styles); s++)
    if (is_strided(on) || !styles[s].datatypes)
      workload_add(work, styles[s].name, ROLE_PEER, &on->data, exchange_run,
                   exchange_create(work, plan, on->comm, &styles[s], 1));
}

static void channel_row(bench *run, size_t bytes, channel_kind kind) {
  workload work;
  if (!start_row(run, &work, kind.name, bytes)) return;
  vectors_desc desc = {
      .messages = kind.strided ? 2 * WAYS : WAYS, .shared = kind.shared, .check = check_channels};
  channel_job job = {kind, .on = make_vectors(&work, make_ring(&work), desc)};
  workload_defer(&work, release, &job);
  workload_add(&work, "latcomm", ROLE_LIBRARY, &job.on->data, library_channels, &job);
  add_peers(&work, job.on);
  work.bytes = WAYS * bytes;
  bench_measure(run, &work);
}

static void rows_of_size(bench *run, size_t bytes) {
  static const channel_kind kinds[] = {
      {.name = "two channels"},
      {"two shared channels", .shared = true},
      {"two shared channels, declared anew,", .shared = true, .redeclared = true},
      {"two strided channels", .strided = true}};
  for (int k = 0; k < COUNT_OF(kinds); k++)
    if (!kinds[k].strided || bytes > BLOCK * sizeof(double)) channel_row(run, bytes, kinds[k]);
}

void channel_rows(bench *run) { for_message_sizes(run, rows_of_size); }

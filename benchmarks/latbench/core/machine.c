#include "core/machine.h"

#include "core/buffers.h"

#include <math.h>
#include <sched.h>
#include <string.h>

enum { FLAG_BYTES = 256, FLAG_TRADES = 200, SPINS_BEFORE_YIELD = 1 << 14 };

static void survey_nodes(machine *host) {
  MPI_Comm node;
  int ranks = 0;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Comm_size(node, &ranks);
  cpu_set_t cores;
  CPU_ZERO(&cores);
  sched_getaffinity(0, sizeof cores, &cores);
  MPI_Allreduce(MPI_IN_PLACE, &cores, sizeof cores, MPI_BYTE, MPI_BOR, node);
  MPI_Comm_free(&node);

  enum { CORES, BYTES, THREADS };
  double least[] = {[CORES] = (double)CPU_COUNT(&cores) / ranks,
                    [BYTES] = node_memory() / ranks,
                    [THREADS] = cli_threads()};
  MPI_Allreduce(MPI_IN_PLACE, least, COUNT_OF(least), MPI_DOUBLE, MPI_MIN, MPI_COMM_WORLD);
  host->oversubscribed = least[CORES] < 1;
  host->threads = host->oversubscribed ? 1 : (int)fmin(least[CORES], least[THREADS]);
  host->memory_per_rank = least[BYTES];
}

/* NULL outside the pair. */
static void *at_partner(const machine *host, const void *memory) {
  void *address = NULL;
  if (world_rank() < 2 && world_size() > 1)
    LAT_CHECK(lat_peer_memory(host->grid, memory, 1 - world_rank(), &address));
  return address;
}

static bool pair_shares(const void *partner_memory) {
  int shares = world_rank() > 1 || partner_memory;
  MPI_Allreduce(MPI_IN_PLACE, &shares, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
  return shares;
}

void machine_open(machine *host) {
  *host = (machine){0};
  survey_nodes(host);
  /* The real nodes, whatever the environment asks of the grids that are timed. */
  lat_grid_desc desc = {.ndims = 1, .shm = LAT_ON, .node_size = world_size()};
  host->grid = workload_grid(&host->resources, &desc);
  host->my_flag = workload_lat_alloc(&host->resources, host->grid, FLAG_BYTES);
  host->peer_flag = at_partner(host, (const void *)host->my_flag);
  host->paired = pair_shares((const void *)host->peer_flag) && !host->oversubscribed;
}

void machine_close(machine *host) { workload_release(&host->resources); }

static void trade_flag(machine *host) {
  uint64_t trade = ++host->trades;
  /* Release and acquire: the limit's copy follows the partner's writes. */
  atomic_store_explicit(host->my_flag, trade, memory_order_release);
  for (unsigned spins = 1; atomic_load_explicit(host->peer_flag, memory_order_acquire) < trade;
       spins++)
    if (spins % SPINS_BEFORE_YIELD == 0) sched_yield();
}

double machine_flag_time(machine *host) {
  if (!host->paired || !host->peer_flag) return 0;
  trade_flag(host);
  double start = MPI_Wtime();
  for (int i = 0; i < FLAG_TRADES; i++) trade_flag(host);
  return (MPI_Wtime() - start) / FLAG_TRADES;
}

/* Two sources take turns, so that one flag also says that the older may be rewritten. */
typedef struct {
  machine *host;
  double *sources, *arrived;
  const double *partner_sources; /* NULL outside the pair */
  size_t count;
  int partner;
} plain_copy;

static size_t next_source(const plain_copy *copy) { return copy->host->trades % 2 * copy->count; }

static void fill_copy(void *state, int salt) {
  plain_copy *copy = state;
  fill_known(copy->sources + next_source(copy), copy->count, 1 - copy->partner, 0, salt);
}

static bool check_copy(void *state, int salt) {
  plain_copy *copy = state;
  return !copy->partner_sources || holds_known(copy->arrived, copy->count, copy->partner, 0, salt);
}

static void touch_copy(void *state) {
  plain_copy *copy = state;
  if (!copy->partner_sources) return;
  read_all(copy->arrived, copy->count);
  rewrite_all(copy->sources + next_source(copy), copy->count);
}

static void run_copy(void *plan) {
  plain_copy *copy = plan;
  if (!copy->partner_sources) return;
  const double *source = copy->partner_sources + next_source(copy);
  trade_flag(copy->host);
  memcpy(copy->arrived, source, copy->count * sizeof(double));
}

void machine_add_limit(machine *host, workload *work, size_t bytes) {
  if (!host->paired) return;
  plain_copy *copy = workload_malloc(work, sizeof *copy);
  *copy = (plain_copy){.host = host, .count = bytes / sizeof(double), .partner = 1 - world_rank()};
  copy->sources = workload_lat_alloc(work, host->grid, 2 * bytes);
  copy->arrived = workload_lat_alloc(work, host->grid, bytes);
  copy->partner_sources = at_partner(host, copy->sources);
  if (!pair_shares(copy->partner_sources)) return;
  payload data = {.state = copy, .fill = fill_copy, .check = check_copy, .touch = touch_copy};
  workload_add(work, "limit", ROLE_LIMIT, workload_payload(work, &data), run_copy, copy);
}

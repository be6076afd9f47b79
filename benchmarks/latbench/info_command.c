/* latbench info: where the ranks of this launch and their memory are. */
#include "commands.h"
#include "core/report.h"
#include "stencil/array.h"

#include <linux/mempolicy.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PROBE_PAGES = 64, UNKNOWN = -1, MIXED = -2, HOST_SIZE = 64 };

typedef struct {
  char host[HOST_SIZE], coords[HOST_SIZE], cpus[TEXT_SIZE];
  int leader;                /* the first rank of its node */
  int cpu_numa, memory_numa; /* or UNKNOWN or MIXED */
  bool unbound, shared;
} rank_info;

static const struct argp_option options[] = {
    {"lattice", 'l', "AxBxC", 0, "Choose the grid for these periodic sites (any cube)", 0},
    {"reorder", 'r', NULL, 0, "Give each node a compact block of the grid", 0},
    {0}};

static error_t parse_option(int key, char *text, struct argp_state *state) {
  lat_grid_desc *desc = state->input;
  switch (key) {
  case 'l': desc->ndims = cli_shape(state, "--lattice", text, 1, INT64_MAX, desc->extent); break;
  case 'r': desc->reorder = true; break;
  default: return ARGP_ERR_UNKNOWN;
  }
  return 0;
}

/* As the kernel writes them: 0-3,8. */
static void list_cpus(const cpu_set_t *cpus, char *text) {
  for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
    if (!CPU_ISSET(cpu, cpus)) continue;
    int first = cpu;
    while (CPU_ISSET(cpu + 1, cpus)) cpu++;
    append(text, "%s%d", *text ? "," : "", first);
    if (cpu > first) append(text, "-%d", cpu);
  }
}

static void find_binding(rank_info *info) {
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  sched_getaffinity(0, sizeof cpus, &cpus);
  list_cpus(&cpus, info->cpus);
  info->unbound = CPU_COUNT(&cpus) > 1 && CPU_COUNT(&cpus) >= sysconf(_SC_NPROCESSORS_ONLN);
  unsigned cpu = 0, node = 0;
  info->cpu_numa = getcpu(&cpu, &node) == 0 ? (int)node : UNKNOWN;
}

static void find_memory(workload *owner, lat_grid *grid, rank_info *info) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  char *memory = workload_lat_alloc(owner, grid, PROBE_PAGES * page);
  /* The first page may begin with another allocation. */
  for (size_t p = 1; p < PROBE_PAGES; p++) {
    int node = 0;
    memory[p * page] = 1;
    if (syscall(SYS_get_mempolicy, &node, NULL, 0UL, memory + p * page,
                (unsigned long)(MPOL_F_NODE | MPOL_F_ADDR)))
      node = UNKNOWN;
    info->memory_numa = p == 1 || node == info->memory_numa ? node : MIXED;
  }
  int next = (lat_grid_node_rank(grid) + 1) % lat_grid_node_size(grid);
  void *theirs = NULL;
  LAT_CHECK(lat_peer_memory(grid, memory, lat_grid_node_members(grid)[next], &theirs));
  info->shared = theirs && theirs != memory;
}

/* Gives those of all ranks on rank 0. */
static const rank_info *gather_infos(workload *owner, lat_grid *grid) {
  rank_info mine = {.leader = lat_grid_node_members(grid)[0]};
  gethostname(mine.host, sizeof mine.host - 1);
  char coords[TEXT_SIZE] = "";
  for (int a = 0; a < lat_grid_ndims(grid); a++)
    append(coords, "%s%d", a ? "," : "", lat_grid_coord(grid, a));
  snprintf(mine.coords, sizeof mine.coords, "%.*s", HOST_SIZE - 1, coords);
  find_binding(&mine);
  find_memory(owner, grid, &mine);
  size_t count = lat_grid_is_boss(grid) ? (size_t)lat_grid_size(grid) : 0;
  rank_info *all = workload_malloc(owner, count * sizeof *all);
  cli_check(lat_gather(grid, &mine, sizeof mine, LAT_BYTE, all, LAT_BOSS));
  return all;
}

static void print_numa(int node) {
  if (node >= 0)
    cli_print(" %11d", node);
  else
    cli_print(" %11s", node == MIXED ? "mixed" : "unknown");
}

static void print_ranks(const rank_info *all, int size) {
  int unbound = 0, remote = 0;
  cli_print("\n%6s %-12s %6s %-20s %-12s %11s %11s  %s\n", "rank", "coordinates", "node", "host",
            "CPUs", "CPU NUMA", "memory NUMA", "memory");
  for (int rank = 0; rank < size; rank++) {
    const rank_info *info = &all[rank];
    cli_print("%6d %-12s %6d %-20s %-12s", rank, info->coords, info->leader, info->host,
              info->cpus);
    print_numa(info->cpu_numa);
    print_numa(info->memory_numa);
    cli_print("  %s\n", info->shared ? "shared" : "private");
    unbound += info->unbound;
    remote += info->memory_numa != UNKNOWN && info->cpu_numa != UNKNOWN &&
              info->memory_numa != info->cpu_numa;
  }
  if (unbound)
    cli_print("Warning: %d of %d ranks are not bound, and may move away from their caches and "
              "memory. Launch with mpirun --bind-to core or srun --cpu-bind=cores.\n",
              unbound, size);
  if (remote)
    cli_print("Warning: %d of %d ranks have memory on another NUMA node than their CPU.\n", remote,
              size);
}

static void print_job(const lat_grid *grid, machine *host) {
  char shape[TEXT_SIZE] = "";
  int64_t ranks[LAT_MAX_DIMS];
  for (int a = 0; a < lat_grid_ndims(grid); a++) ranks[a] = lat_grid_ranks(grid, a);
  append_shape(shape, ranks, lat_grid_ndims(grid), false);
  cli_print("MPI         %s\nranks       %d\nrank grid   %s\nnodes       %d\n", mpi_name(),
            lat_grid_size(grid), shape, lat_grid_node_count(grid));
  double flag = steady_flag_time(host);
  if (host->paired)
    cli_print("flag time   %.0f ns between ranks 0 and 1\n", flag * 1e9);
  else
    cli_print("flag time   not measured: it needs ranks 0 and 1 on one node, with a core each\n");
}

int info_command(int argc, char **argv) {
  static const struct argp parser = {
      .options = options,
      .parser = parse_option,
      .doc = "Shows the grid and nodes of this launch, and each rank's binding and memory."};
  lat_grid_desc desc = {.ndims = 3};
  cli_parse(&parser, argc, argv, &desc);
  for (int a = 0; a < desc.ndims; a++) desc.periodic[a] = true;
  machine host;
  machine_open(&host);
  lat_grid *grid = workload_grid(&host.resources, &desc);
  print_job(grid, &host);
  const rank_info *all = gather_infos(&host.resources, grid);
  if (lat_grid_is_boss(grid)) print_ranks(all, lat_grid_size(grid));
  if (host.oversubscribed) cli_print("Warning: a node has more ranks than cores.\n");
  machine_close(&host);
  return EXIT_SUCCESS;
}

/* Shifts, pencil transposes, gathers and scatters of a periodic 3-D field. */
#include "groups.h"
#include "peers/exchange.h"
#include "stencil/array.h"

#include <math.h>

enum { AXES = 3, COMPONENTS = 2 };

static const double large_bytes = 32e6; /* of a rank: past its caches */

typedef struct {
  int ranks[AXES];
  bool gathered; /* rank 0 owns everything; the ranks lie along the last axis */
} layout;

typedef struct {
  const char *name;
  layout from, to;
  int64_t shift[AXES]; /* less than the edge, and not negative */
  bool also_large;
} transfer_case;

typedef struct {
  const transfer_case *job;
  array from, to;
  pattern *plan;
  payload data;
} transfer_data;

/* Fills the owned sites, or with `checking` compares them. A negative salt blanks them. */
static bool visit(const array *block, const int64_t shift[], int salt, bool checking) {
  lat_box owned = array_owned(block);
  if (!owned.count[0] || !owned.count[1] || !owned.count[2]) return true;
  int64_t x[LAT_MAX_DIMS] = {0}, source[LAT_MAX_DIMS] = {0};
  do {
    for (int a = 0; a < AXES; a++) source[a] = x[a] + shift[a];
    int64_t index = array_global_index(block, source);
    for (int c = 0; c < COMPONENTS; c++) {
      double *element = array_site(block, x) + c * block->component_stride;
      double value = salt < 0 ? -1 : (double)(index + c) * 2 + salt;
      if (!checking) *element = value;
      if (*element != value) return false;
    }
  } while (next_site(&owned, AXES, x));
  return true;
}

static const int64_t no_shift[AXES];

static void fill_arrays(void *state, int salt) {
  const transfer_data *side = state;
  visit(&side->from, no_shift, salt, false);
  visit(&side->to, no_shift, -1, false);
}

static bool check_arrays(void *state, int salt) {
  const transfer_data *side = state;
  return visit(&side->to, side->job->shift, salt, true) && visit(&side->from, no_shift, salt, true);
}

static void touch_arrays(void *state) {
  const transfer_data *side = state;
  moves_run(&side->plan->reads, 1);
  moves_run(&side->plan->rewrites, 1);
}

/* The global sites of one rank. */
typedef struct {
  lat_box from, to;
} holdings;

static lat_box global_box(const array *block) {
  lat_box box = array_owned(block);
  for (int a = 0; a < AXES; a++) box.start[a] = block->start[a];
  return box;
}

/* What a sender has for a receiver, among the sites that wrap along the axes of `wraps`: in the
 * local coordinates of each. */
static holdings overlap_of(const transfer_data *side, const lat_box *from, const lat_box *to,
                           int wraps) {
  holdings shared = {0};
  for (int a = 0; a < AXES; a++) {
    int64_t wanted = to->start[a] + side->job->shift[a] - (wraps >> a & 1) * side->to.extent[a];
    int64_t first = wanted > from->start[a] ? wanted : from->start[a];
    int64_t end = from->start[a] + from->count[a];
    if (end > wanted + to->count[a]) end = wanted + to->count[a];
    if (end <= first) return (holdings){0};
    shared.from.start[a] = first - from->start[a];
    shared.to.start[a] = first - wanted;
    shared.from.count[a] = shared.to.count[a] = end - first;
  }
  return shared;
}

static void finish_data(workload *work, transfer_data *side) {
  const component_range all = {0, 1, COMPONENTS};
  holdings mine = {global_box(&side->from), global_box(&side->to)};
  holdings *ranks = workload_malloc(work, (size_t)world_size() * sizeof mine);
  MPI_Allgather(&mine, sizeof mine, MPI_BYTE, ranks, sizeof mine, MPI_BYTE, MPI_COMM_WORLD);
  side->plan = pattern_create(work);
  for (int distance = 0; distance < world_size(); distance++)
    for (int wraps = 0; wraps < 1 << AXES; wraps++) {
      int dest = (world_rank() + distance) % world_size();
      int source = (world_rank() + world_size() - distance) % world_size();
      holdings out = overlap_of(side, &mine.from, &ranks[dest].to, wraps);
      holdings in = overlap_of(side, &ranks[source].from, &mine.to, wraps);
      region sent = array_region(&side->from, &out.from, 1, all);
      region filled = array_region(&side->to, &in.to, 1, all);
      if (distance == 0) {
        pattern_copy(side->plan, &filled, &sent, MOVE_COPY);
        continue;
      }
      pattern_recv(side->plan, &filled, source, wraps, MOVE_COPY);
      pattern_send(side->plan, &sent, dest, wraps, MOVE_COPY);
    }
  side->data = (payload){side, fill_arrays, check_arrays, touch_arrays, NULL};
}

static lat_domain *domain_of(workload *work, const layout *spread, int64_t edge) {
  lat_grid_desc grid = {.ndims = AXES};
  lat_domain_desc desc = {0};
  for (int a = 0; a < AXES; a++) {
    grid.ranks[a] = spread->ranks[a];
    grid.periodic[a] = true;
    desc.extent[a] = edge;
  }
  if (spread->gathered) {
    int64_t *counts = workload_malloc(work, (size_t)world_size() * sizeof *counts);
    counts[0] = edge;
    desc.counts[AXES - 1] = counts;
  }
  return make_domain(work, workload_grid(work, &grid), &desc);
}

static void run_library(void *plan) { LAT_CHECK(lat_transfer_run(plan)); }

static void release_transfer(void *handle) { cli_check(lat_transfer_destroy(handle)); }

static void transfer_row(bench *run, const transfer_case *job, int64_t edge, bool user_arrays) {
  workload work = {0};
  append(work.name, "%s %d^3 c%d%s", job->name, (int)edge, COMPONENTS,
         user_arrays ? " malloc" : "");
  if (!bench_wants(run, &work)) return;
  const lat_field_desc field = {.type = LAT_F64, .components = COMPONENTS};
  lat_domain *from = domain_of(&work, &job->from, edge), *to = domain_of(&work, &job->to, edge);
  transfer_data peers = {
      .job = job, .from = malloc_array(&work, from, &field), .to = malloc_array(&work, to, &field)};
  transfer_data ours = peers;
  lat_transfer_desc desc = {.shift = {job->shift[0], job->shift[1], job->shift[2]}};
  desc.from = make_field(&work, from, &field, &ours.from, user_arrays);
  desc.to = make_field(&work, to, &field, &ours.to, user_arrays);
  finish_data(&work, &ours);
  finish_data(&work, &peers);

  lat_transfer *transfer = NULL;
  cli_check(lat_transfer_create(&desc, &transfer));
  workload_defer(&work, release_transfer, &transfer);
  workload_add(&work, "latcomm", ROLE_LIBRARY, &ours.data, run_library, transfer);
  exchange_add_peers(&work, peers.plan, lat_grid_comm(lat_domain_grid(from)), &peers.data);
  work.bytes = peers.plan->bytes;
  bench_measure(run, &work);
}

void transfer_rows(bench *run) {
  int all = world_size(), sides[2] = {0, 0};
  MPI_Dims_create(all, 2, sides);
  int p = sides[0], q = sides[1];
  const layout slabs = {.ranks = {1, 1, all}}, columns = {.ranks = {all, 1, 1}};
  const layout gathered = {.ranks = {1, 1, all}, .gathered = true};
  const transfer_case jobs[] = {
      {.name = "shift by 1 cut0", .from = columns, .to = columns, .shift = {1, 0, 0}},
      {.name = "shift by 1 cut2",
       .from = slabs,
       .to = slabs,
       .shift = {0, 0, 1},
       .also_large = true},
      {.name = "shift by 1,2,3 cut2", .from = slabs, .to = slabs, .shift = {1, 2, 3}},
      {.name = "transpose x to y",
       .from.ranks = {1, p, q},
       .to.ranks = {p, 1, q},
       .also_large = true},
      {.name = "transpose y to z", .from.ranks = {q, 1, p}, .to.ranks = {q, p, 1}},
      {.name = "gather cut0", .from = columns, .to = gathered},
      {.name = "gather cut2", .from = slabs, .to = gathered},
      {.name = "scatter cut0", .from = gathered, .to = columns},
      {.name = "scatter cut2", .from = gathered, .to = slabs}};
  static const int64_t edges[] = {8, 65}; /* the second makes uneven blocks */
  int64_t large_edge = lround(cbrt(large_bytes * all / (COMPONENTS * sizeof(double))));
  for (int user_arrays = 0; user_arrays < 2; user_arrays++)
    for (int j = 0; j < COUNT_OF(jobs); j++) {
      for (int e = 0; e < COUNT_OF(edges); e++) transfer_row(run, &jobs[j], edges[e], user_arrays);
      if (jobs[j].also_large) transfer_row(run, &jobs[j], large_edge, user_arrays);
    }
}

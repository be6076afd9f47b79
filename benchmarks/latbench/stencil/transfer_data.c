#include "stencil/transfer_data.h"

/* Fills the owned sites, or with `checking` compares them. A negative salt blanks them. */
static bool visit(const array *block, const int64_t shift[], int salt, bool checking) {
  lat_box owned = array_owned(block);
  if (!owned.count[0] || !owned.count[1] || !owned.count[2]) return true;
  int64_t x[LAT_MAX_DIMS] = {0}, source[LAT_MAX_DIMS] = {0};
  do {
    for (int a = 0; a < AXES; a++) source[a] = x[a] + shift[a];
    int64_t index = array_global_index(block, source);
    for (int c = 0; c < block->components; c++) {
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
  return visit(&side->to, side->shift, salt, true) && visit(&side->from, no_shift, salt, true);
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
    int64_t wanted = to->start[a] + side->shift[a] - (wraps >> a & 1) * side->to.extent[a];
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

void transfer_data_finish(workload *work, transfer_data *side) {
  const component_range all = {0, 1, side->from.components};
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

static void release_transfer(void *handle) { cli_check(lat_transfer_destroy(handle)); }

lat_transfer *make_transfer(workload *work, const lat_transfer_desc *desc) {
  lat_transfer **handle = workload_malloc(work, sizeof(lat_transfer *));
  cli_check(lat_transfer_create(desc, handle));
  workload_defer(work, release_transfer, handle);
  return *handle;
}

/* Transfers on bare arrays: between regions, between precisions, and to half of the ranks. */
#include "groups.h"
#include "peers/exchange.h"
#include "stencil/array.h"

#include <string.h>

enum { AXES = 3, COMPONENTS = 2 };

typedef struct {
  const char *name;
  int from_cut, to_cut; /* the axis along which the ranks lie */
  int64_t to_extent[AXES];
  lat_region from, to; /* with every step and count given */
  bool to_floats, to_half_of_the_ranks;
} region_case;

/* An array of floats has one double for each site, which holds its two components. */
typedef struct {
  const region_case *job;
  array from, to;
  pattern *plan;
  payload data;
  lat_transfer *transfer;
} region_data;

static double value_at(const array *from, const int64_t global[], int component, int salt) {
  int64_t site = global[0] + from->extent[0] * (global[1] + from->extent[1] * global[2]);
  return (double)(site * COMPONENTS + component) + salt + 1.0 / 3;
}

static bool owns_sites(const array *block) {
  return block->count[0] && block->count[1] && block->count[2];
}

static void fill_arrays(void *state, int salt) {
  const region_data *side = state;
  lat_box from = array_owned(&side->from), to = array_owned(&side->to);
  int64_t x[LAT_MAX_DIMS] = {0}, global[AXES];
  for (bool more = owns_sites(&side->from); more; more = next_site(&from, AXES, x)) {
    for (int a = 0; a < AXES; a++) global[a] = side->from.start[a] + x[a];
    for (int c = 0; c < COMPONENTS; c++)
      array_site(&side->from, x)[c] = value_at(&side->from, global, c, salt);
  }
  for (bool more = owns_sites(&side->to); more; more = next_site(&to, AXES, x))
    memset(array_site(&side->to, x), 0, (size_t)side->to.components * sizeof(double));
}

static bool check_site(const region_data *side, const int64_t x[], int salt) {
  const region_case *job = side->job;
  int64_t source[AXES];
  bool moved = true, right = true;
  for (int a = 0; a < AXES; a++) {
    int64_t distance = side->to.start[a] + x[a] - job->to.start[a], i = distance / job->to.step[a];
    moved &= distance % job->to.step[a] == 0 && i >= 0 && i < job->to.count[a];
    source[a] = job->from.start[a] + i * job->from.step[a];
  }
  float floats[COMPONENTS];
  memcpy(floats, array_site(&side->to, x), sizeof floats);
  for (int c = 0; c < COMPONENTS; c++) {
    double value = moved ? value_at(&side->from, source, c, salt) : 0;
    right &= job->to_floats ? floats[c] == (float)value : array_site(&side->to, x)[c] == value;
  }
  return right;
}

static bool check_arrays(void *state, int salt) {
  const region_data *side = state;
  lat_box to = array_owned(&side->to);
  int64_t x[LAT_MAX_DIMS] = {0};
  for (bool more = owns_sites(&side->to); more; more = next_site(&to, AXES, x))
    if (!check_site(side, x, salt)) return false;
  return true;
}

static void touch_arrays(void *state) {
  const region_data *side = state;
  moves_run(&side->plan->reads, 1);
  moves_run(&side->plan->rewrites, 1);
}

static bool holds(const array *block, const lat_region *sites, int axis, int64_t i) {
  int64_t x = sites->start[axis] + i * sites->step[axis] - block->start[axis];
  return x >= 0 && x < block->count[axis];
}

/* What `from` has for `to`, as a region of `own`, which is one of the two. */
static region shared_sites(const region_case *job, const array *from, const array *to,
                           const array *own) {
  const lat_region *sites = own == from ? &job->from : &job->to;
  lat_box box = {0};
  for (int a = 0; a < AXES; a++) {
    for (int64_t i = 0; i < sites->count[a]; i++)
      if (holds(from, &job->from, a, i) && holds(to, &job->to, a, i) && !box.count[a]++)
        box.start[a] = sites->start[a] + i * sites->step[a] - own->start[a];
    if (!box.count[a]) return (region){.axes = 1};
  }
  region shared = array_region(own, &box, 1, (component_range){0, 1, own->components});
  for (int a = 0; a < AXES; a++) shared.step[a + 1] *= sites->step[a];
  return shared;
}

static void finish_data(workload *work, region_data *side) {
  const array mine[] = {side->from, side->to}, *from = &side->from, *to = &side->to;
  array(*ranks)[2] = workload_malloc(work, (size_t)world_size() * sizeof mine);
  MPI_Allgather(mine, sizeof mine, MPI_BYTE, ranks, sizeof mine, MPI_BYTE, MPI_COMM_WORLD);
  move_op op = side->job->to_floats ? MOVE_NARROW : MOVE_COPY;
  side->plan = pattern_create(work);
  for (int distance = 0; distance < world_size(); distance++) {
    int dest = (world_rank() + distance) % world_size();
    int source = (world_rank() + world_size() - distance) % world_size();
    region sent = shared_sites(side->job, from, &ranks[dest][1], from);
    region filled = shared_sites(side->job, &ranks[source][0], to, to);
    if (distance == 0) {
      pattern_copy(side->plan, &filled, &sent, op);
      continue;
    }
    pattern_recv(side->plan, &filled, source, 0, MOVE_COPY);
    pattern_send(side->plan, &sent, dest, 0, op);
  }
  side->data = (payload){side, fill_arrays, check_arrays, touch_arrays, NULL};
}

static void release_grid(void *object) {
  lat_grid *grid = object;
  cli_check(lat_grid_destroy(&grid));
}

/* NULL on the ranks past the first `size`. */
static lat_domain *domain_of(workload *work, int cut, int size, const int64_t extent[]) {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, world_rank() < size ? 0 : MPI_UNDEFINED, 0, &comm);
  if (comm == MPI_COMM_NULL) return NULL;
  lat_grid_desc desc = {.ndims = AXES, .ranks = {1, 1, 1}};
  desc.ranks[cut] = size;
  lat_grid *grid = NULL;
  cli_check(lat_grid_create(comm, &desc, &grid));
  MPI_Comm_free(&comm);
  workload_defer(work, release_grid, grid);
  return make_domain(work, grid, &(lat_domain_desc){.extent = {extent[0], extent[1], extent[2]}});
}

static region_data make_arrays(workload *work, const region_case *job, const lat_domain *from,
                               const lat_domain *to) {
  region_data side = {
      job, .from = malloc_array(work, from, &(lat_field_desc){.components = COMPONENTS})};
  if (to)
    side.to =
        malloc_array(work, to, &(lat_field_desc){.components = job->to_floats ? 1 : COMPONENTS});
  return side;
}

static void run_library(void *plan) {
  const region_data *ours = plan;
  LAT_CHECK(lat_transfer_run_on(ours->transfer, ours->from.data, ours->to.data));
}

static void release_transfer(void *handle) { cli_check(lat_transfer_destroy(handle)); }

static void region_row(bench *run, const region_case *job, int64_t edge) {
  workload work = {0};
  append(work.name, "%s %d^3 c%d bare", job->name, (int)edge, COMPONENTS);
  if (!bench_wants(run, &work)) return;
  int to_size = job->to_half_of_the_ranks ? (world_size() + 1) / 2 : world_size();
  lat_domain *from = domain_of(&work, job->from_cut, world_size(), (int64_t[]){edge, edge, edge});
  lat_domain *to = domain_of(&work, job->to_cut, to_size, job->to_extent);
  region_data ours = make_arrays(&work, job, from, to), peers = make_arrays(&work, job, from, to);
  finish_data(&work, &ours);
  finish_data(&work, &peers);

  lat_field_desc field = {LAT_F64, COMPONENTS, .layout_only = true};
  lat_transfer_desc desc = {.from_region = job->from, .to_region = job->to};
  desc.from = make_field(&work, from, &field, &ours.from, true);
  field.type = job->to_floats ? LAT_F32 : LAT_F64;
  if (to) desc.to = make_field(&work, to, &field, &ours.to, true);
  cli_check(lat_transfer_create(&desc, &ours.transfer));
  workload_defer(&work, release_transfer, &ours.transfer);
  workload_add(&work, "latcomm", ROLE_LIBRARY, &ours.data, run_library, &ours);
  exchange_add_peers(&work, peers.plan, lat_grid_comm(lat_domain_grid(from)), &peers.data);
  work.bytes = peers.plan->bytes;
  bench_measure(run, &work);
}

static lat_region spaced(int64_t count, int64_t step) {
  return (lat_region){.count = {count, count, count}, .step = {step, step, step}};
}

static void rows_of_size(bench *run, int64_t n) {
  const lat_region whole = spaced(n, 1), fine = spaced(n / 2, 2), coarse = spaced(n / 2, 1);
  lat_region plane = whole, middle = whole, mirrored = whole;
  plane.count[1] = middle.count[1] = 1;
  middle.start[1] = n / 2;
  mirrored.start[0] = n - 1;
  mirrored.step[0] = -1;
  const region_case jobs[] = {
      {"transpose", 2, 1, {n, n, n}, whole, .to = whole},
      {"transpose to floats", 2, 1, {n, n, n}, whole, whole, .to_floats = true},
      {"transpose and pad", 2, 1, {n, n, n * 3 / 2}, whole, .to = whole},
      {"plane", 2, 0, {n, 1, n}, middle, .to = plane},
      {"mirror", 0, 0, {n, n, n}, mirrored, .to = whole},
      {"coarsen to half the ranks",
       2,
       2,
       {n / 2, n / 2, n / 2},
       fine,
       coarse,
       .to_half_of_the_ranks = true}};
  for (int j = 0; j < COUNT_OF(jobs); j++) region_row(run, &jobs[j], n);
}

void region_rows(bench *run) {
  rows_of_size(run, 8);
  rows_of_size(run, 96);
}

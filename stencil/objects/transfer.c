#include "lattice/core/large_count.h"
#include "lattice/core/list.h"
#include "lattice/observe/call.h"
#include "stencil/geometry/region.h"
#include "stencil/objects/subset.h"

#include <inttypes.h>
#include <stdlib.h>

struct lat_transfer {
  lat_plan plan;
  lat_field *from, *to; /* either may be NULL on this rank */
};

static int count_arrays(const lat_transfer_desc *desc) {
  return desc->array_count ? desc->array_count : 1;
}

static lat_status resolve(const char *name, const lat_sites *sites, lat_region *region) {
  int64_t extent[LAT_MAX_DIMS];
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++)
    extent[axis] = lat_axis_points(&sites->axes[axis]);
  return lat_region_resolve(name, sites->ndims, extent, region);
}

/* `desc` has its regions resolved. */
static lat_status check_sites(const lat_transfer_desc *desc, const lat_sites *from) {
  const lat_sites *to = &desc->to->sites;
  const lat_region *source = &desc->from_region, *target = &desc->to_region;
  LAT_REQUIRE(from->components == to->components, "from has %d components, but to has %d",
              from->components, to->components);
  bool flips_parity = false, mixes_parities = false;
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++) {
    LAT_REQUIRE(source->count[axis] == target->count[axis],
                "from, or its region, has the extent %" PRId64
                " along axis %d, but to has %" PRId64,
                source->count[axis], axis, target->count[axis]);
    LAT_REQUIRE(axis < from->ndims || !desc->shift[axis],
                "shift[%d] is set, but the grid has %d axes", axis, from->ndims);
    flips_parity ^= (desc->shift[axis] ^ source->start[axis] ^ target->start[axis]) & 1;
    mixes_parities |= (source->step[axis] ^ target->step[axis]) & 1;
  }
  LAT_REQUIRE(
      !from->stored || !to->stored || mixes_parities ||
          (from->stored != to->stored) == flips_parity,
      "the shift and the regions take the parity that to stores to the one that from does not");
  return LAT_OK;
}

static bool is_floating(lat_type type) { return type <= LAT_COMPLEX_F32; }

/* For a rank that has `to`. `ranks` translates those of the grid of `from`, unless it is NULL. */
static lat_status find_moves(const lat_transfer_desc *given, const lat_sites *from, lat_type type,
                             const int *ranks, lat_moves *moves) {
  lat_transfer_desc desc = *given;
  lat_type own = desc.to->desc.type;
  LAT_REQUIRE(type == own || (is_floating(type) && is_floating(own) &&
                              lat_is_complex(type) == lat_is_complex(own)),
              "from has the type %s and to has %s, but only their precision may differ",
              lat_type_name(type), lat_type_name(own));
  LAT_TRY(resolve("from_region", from, &desc.from_region));
  LAT_TRY(resolve("to_region", &desc.to->sites, &desc.to_region));
  LAT_TRY(check_sites(&desc, from));
  LAT_TRY(lat_add_transfer(moves, &desc.to->sites, &desc.to_region, from, &desc.from_region,
                           desc.shift));
  for (lat_move *move = moves->items; move < moves->items + moves->count; move++) {
    move->as_float = type != own;
    if (ranks) move->peer = ranks[move->peer];
  }
  for (size_t i = 0, each = moves->count; i < each * (size_t)(count_arrays(given) - 1); i++) {
    lat_move next = moves->items[i];
    next.field++;
    LAT_TRY(LAT_APPEND(moves, &next));
  }
  return LAT_OK;
}

static lat_grid *grid_of(const lat_field *field) { return field ? field->domain->grid : NULL; }

static lat_grid *choose_grid(const lat_transfer_desc *desc) {
  lat_grid *from = grid_of(desc->from), *to = grid_of(desc->to);
  if (desc->grid) return desc->grid;
  return !from || (to && to->size > from->size) ? to : from;
}

/* Whether this rank has seen no sign that another lacks a field, or numbers the ranks otherwise. */
static bool is_on_all_ranks(const lat_transfer_desc *desc, const lat_grid *grid) {
  return grid_of(desc->from) == grid && desc->to && grid_of(desc->to)->size == grid->size;
}

/* `*stray` is the grid of a field that has ranks outside the transfer's. */
static lat_status check_grids(const lat_transfer_desc *desc, const lat_grid *grid,
                              lat_grid **stray) {
  for (int i = 0; i < 2; i++) {
    lat_grid *own = grid_of(i ? desc->to : desc->from);
    bool within = true;
    if (own) LAT_TRY(lat_grid_lies_within(own, grid, &within));
    if (!within) *stray = own;
    LAT_REQUIRE(
        within,
        "from and to are on grids of different processes: set grid to one that has them all");
  }
  return LAT_OK;
}

static void list_region(const char *const names[3], const lat_region *region,
                        lat_arguments *arguments) {
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++) {
    lat_add_argument(arguments, names[0], axis, region->start[axis]);
    lat_add_argument(arguments, names[1], axis, region->count[axis]);
    lat_add_argument(arguments, names[2], axis, region->step[axis] ? region->step[axis] : 1);
  }
}

/* Collective. Also finds the first rank of the grid of `from`. */
static lat_status agree(const lat_transfer_desc *desc, lat_grid *grid, lat_status status,
                        int *root) {
  bool everywhere = is_on_all_ranks(desc, grid);
  lat_arguments arguments = {0};
  lat_add_argument(&arguments, "whether from and to lie on all ranks (is one of them NULL?)", -1,
                   everywhere);
  lat_add_argument(&arguments, "from (numbered as made)", -1, everywhere ? desc->from->serial : 0);
  lat_add_argument(&arguments, "to (numbered as made)", -1, everywhere ? desc->to->serial : 0);
  lat_add_argument(&arguments, "array_count", -1, count_arrays(desc));
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++)
    lat_add_argument(&arguments, "shift", axis, desc->shift[axis]);
  list_region((const char *[]){"from_region.start", "from_region.count", "from_region.step"},
              &desc->from_region, &arguments);
  list_region((const char *[]){"to_region.start", "to_region.count", "to_region.step"},
              &desc->to_region, &arguments);
  bool is_root = desc->from && grid_of(desc->from)->rank == 0;
  arguments.polled = is_root ? grid->rank : -1;
  status = lat_grid_agree(grid, status, &arguments);
  *root = (int)arguments.most;
  return status;
}

static lat_array array_of(const lat_field *field, const void *data, const lat_grid *grid) {
  return field ? lat_field_array(field, data, grid) : (lat_array){0};
}

static void *data_of(const lat_field *field) { return field ? field->desc.data : NULL; }

static bool overlap(const lat_transfer *transfer, const char *from, const char *to) {
  return from && to &&
         lat_ranges_overlap(from + transfer->from->lowest, transfer->from->bytes,
                            to + transfer->to->lowest, transfer->to->bytes);
}

/* A list is not read on a rank that lacks its field. */
static void bind(lat_transfer *transfer, const void *const from[], void *const to[], bool own) {
  lat_plan *plan = &transfer->plan;
  bool in_place = false;
  for (int i = 0; i < plan->field_count; i++) {
    lat_array source = array_of(transfer->from, transfer->from ? from[i] : NULL, plan->grid);
    lat_array target = array_of(transfer->to, transfer->to ? to[i] : NULL, plan->grid);
    lat_plan_bind(plan, i, &target, &source);
    for (int j = 0; transfer->from && transfer->to && j < plan->field_count; j++)
      in_place |= overlap(transfer, from[i], to[j]);
  }
  lat_plan_rebound(plan, own, in_place);
}

static void bind_own(lat_transfer *transfer) {
  bind(transfer, (const void *[]){data_of(transfer->from)}, (void *[]){data_of(transfer->to)},
       true);
}

/* Collective, and fails together. */
static lat_status make_plan(const lat_transfer_desc *desc, lat_grid *grid, int root,
                            lat_subsets *subsets, lat_transfer *transfer) {
  lat_moves moves = {0};
  lat_status status = LAT_OK;
  if (is_on_all_ranks(desc, grid)) {
    status = find_moves(desc, &desc->from->sites, desc->from->desc.type, NULL, &moves);
  } else {
    status = lat_subsets_gather(grid, desc, root, subsets);
    if (status == LAT_OK && desc->to)
      status = find_moves(desc, &subsets->from->sites, subsets->from->type, subsets->ranks, &moves);
  }
  int count = count_arrays(desc);
  lat_array *sources = calloc(2 * (size_t)count, sizeof *sources),
            *targets = sources ? sources + count : NULL;
  if (!sources) status = LAT_OUT_OF_MEMORY("a transfer");
  for (int i = 0; sources && i < count; i++) {
    sources[i] = array_of(desc->from, data_of(desc->from), grid);
    targets[i] = array_of(desc->to, data_of(desc->to), grid);
  }
  status = lat_plan_make(&(lat_plan_desc){grid, count, targets, sources, &moves,
                                          .threads = desc->threads, .kind = "transfer",
                                          .name = desc->name},
                         status, &transfer->plan);
  free(sources);
  free(moves.items);
  return status;
}

static void count_uses(const lat_transfer *transfer, int change) {
  if (transfer->from) transfer->from->plans += change;
  if (transfer->to) transfer->to->plans += change;
}

static lat_status start(const lat_transfer_desc *desc, const lat_grid *grid, lat_transfer **made,
                        lat_subsets *subsets) {
  LAT_TRY(lat_check_threads(desc->threads));
  LAT_REQUIRE(desc->array_count >= 0 && desc->array_count <= LAT_MAX_ARRAYS,
              "array_count is %d, but must be 0 to %d", desc->array_count, LAT_MAX_ARRAYS);
  *made = malloc(sizeof **made);
  if (!*made) return LAT_OUT_OF_MEMORY("a transfer");
  **made = (lat_transfer){.from = desc->from, .to = desc->to};
  return is_on_all_ranks(desc, grid) ? LAT_OK : lat_subsets_prepare(grid, subsets);
}

lat_status lat_transfer_create(const lat_transfer_desc *desc, lat_transfer **transfer) {
  if (transfer) *transfer = NULL;
  lat_grid *grid = desc ? choose_grid(desc) : NULL, *stray = NULL;
  LAT_REQUIRE(grid, "desc gives no fields");
  LAT_CALL(grid);
  lat_transfer *made = NULL;
  lat_subsets subsets = {0};
  int root = -1;
  lat_status started = check_grids(desc, grid, &stray);
  if (started == LAT_OK)
    started = transfer ? start(desc, grid, &made, &subsets)
                       : LAT_FAIL(LAT_ERR_ARGUMENT, "transfer is NULL");
  lat_status status = agree(desc, grid, started, &root);
  /* The ranks that have only that field are waiting on its grid. */
  if (stray && !desc->grid) status = agree(desc, stray, check_grids(desc, grid, &stray), &root);
  status = lat_first_failure(status, started);
  if (status == LAT_OK) status = make_plan(desc, grid, root, &subsets, made);
  lat_subsets_release(&subsets);
  if (status != LAT_OK) {
    free(made);
    return status;
  }
  if (count_arrays(desc) == 1) bind_own(made);
  count_uses(made, 1);
  *transfer = made;
  return LAT_OK;
}

lat_status lat_transfer_destroy(lat_transfer **transfer) {
  if (!transfer || !*transfer) return LAT_OK;
  LAT_TRY(lat_plan_agree_to_destroy(&(*transfer)->plan));
  lat_plan_release(&(*transfer)->plan);
  count_uses(*transfer, -1);
  free(*transfer);
  *transfer = NULL;
  return LAT_OK;
}

static lat_status check_idle(const lat_transfer *transfer) {
  LAT_REQUIRE_SET(transfer);
  return lat_plan_check_idle(&transfer->plan);
}

static lat_status check_idle_for_one(const lat_transfer *transfer) {
  LAT_TRY(check_idle(transfer));
  LAT_REQUIRE(transfer->plan.field_count == 1,
              "the transfer moves %d arrays: give it all of them, by a call that ends in _many",
              transfer->plan.field_count);
  return LAT_OK;
}

static lat_status bind_own_fields(lat_transfer *transfer) {
  LAT_TRY(check_idle_for_one(transfer));
  const lat_field *from = transfer->from, *to = transfer->to;
  LAT_REQUIRE(!(from && from->desc.layout_only) && !(to && to->desc.layout_only),
              "the transfer has a layout_only field: give it arrays, by a call that ends in _on");
  if (!transfer->plan.own_arrays) bind_own(transfer);
  return LAT_OK;
}

static lat_status bind_arrays(lat_transfer *transfer, const void *from, void *to) {
  LAT_TRY(check_idle_for_one(transfer));
  const char *fault = transfer->from ? lat_data_fault(transfer->from, from) : NULL;
  LAT_REQUIRE(!fault, "from %s", fault);
  fault = transfer->to ? lat_data_fault(transfer->to, to) : NULL;
  LAT_REQUIRE(!fault, "to %s", fault);
  bind(transfer, &from, &to, false);
  return LAT_OK;
}

static lat_status check_list(const char *name, const lat_field *field, const void *const list[],
                             int count) {
  LAT_REQUIRE(list || !field, "%s is NULL", name);
  for (int i = 0; field && i < count; i++) {
    const char *fault = lat_data_fault(field, list[i]);
    LAT_REQUIRE(!fault, "%s[%d] %s", name, i, fault);
  }
  return LAT_OK;
}

static lat_status bind_lists(lat_transfer *transfer, const void *const from[], void *const to[]) {
  LAT_TRY(check_idle(transfer));
  int count = transfer->plan.field_count;
  LAT_TRY(check_list("from", transfer->from, from, count));
  LAT_TRY(check_list("to", transfer->to, (const void *const *)to, count));
  bool has_sites = transfer->to && lat_local_cells(&transfer->to->sites);
  for (int i = 0; has_sites && i < count; i++)
    for (int j = 0; j < i; j++)
      LAT_REQUIRE(to[i] != to[j], "to[%d] and to[%d] are the same array", j, i);
  bind(transfer, from, to, false);
  return LAT_OK;
}

static lat_status run(lat_transfer *transfer) {
  LAT_TRY(lat_plan_begin(&transfer->plan, LAT_FORWARD, LAT_SUM, true));
  return lat_plan_complete(&transfer->plan);
}

lat_status lat_transfer_begin(lat_transfer *transfer) {
  LAT_CALL_ON(transfer, transfer->plan.grid);
  LAT_TRY(bind_own_fields(transfer));
  return lat_plan_begin(&transfer->plan, LAT_FORWARD, LAT_SUM, false);
}

lat_status lat_transfer_begin_on(lat_transfer *transfer, const void *from, void *to) {
  LAT_CALL_ON(transfer, transfer->plan.grid);
  LAT_TRY(bind_arrays(transfer, from, to));
  return lat_plan_begin(&transfer->plan, LAT_FORWARD, LAT_SUM, false);
}

lat_status lat_transfer_begin_many(lat_transfer *transfer, const void *const from[],
                                   void *const to[]) {
  LAT_CALL_ON(transfer, transfer->plan.grid);
  LAT_TRY(bind_lists(transfer, from, to));
  return lat_plan_begin(&transfer->plan, LAT_FORWARD, LAT_SUM, false);
}

lat_status lat_transfer_test(lat_transfer *transfer, bool *done) {
  LAT_CALL_ON(transfer, transfer->plan.grid);
  LAT_REQUIRE(transfer && done, "transfer or done is NULL");
  return lat_plan_test(&transfer->plan, done);
}

lat_status lat_transfer_complete(lat_transfer *transfer) {
  LAT_CALL_ON(transfer, transfer->plan.grid);
  LAT_REQUIRE_SET(transfer);
  return lat_plan_complete(&transfer->plan);
}

lat_status lat_transfer_request(lat_transfer *transfer, lat_request **request) {
  LAT_REQUIRE_SET(transfer);
  return lat_plan_request(&transfer->plan, request);
}

lat_status lat_transfer_run(lat_transfer *transfer) {
  LAT_CALL_ON(transfer, transfer->plan.grid);
  LAT_TRY(bind_own_fields(transfer));
  return run(transfer);
}

lat_status lat_transfer_run_on(lat_transfer *transfer, const void *from, void *to) {
  LAT_CALL_ON(transfer, transfer->plan.grid);
  LAT_TRY(bind_arrays(transfer, from, to));
  return run(transfer);
}

lat_status lat_transfer_run_many(lat_transfer *transfer, const void *const from[],
                                 void *const to[]) {
  LAT_CALL_ON(transfer, transfer->plan.grid);
  LAT_TRY(bind_lists(transfer, from, to));
  return run(transfer);
}

lat_field *lat_transfer_from(const lat_transfer *transfer) { return transfer->from; }
lat_field *lat_transfer_to(const lat_transfer *transfer) { return transfer->to; }

int lat_transfer_array_count(const lat_transfer *transfer) { return transfer->plan.field_count; }

const char *lat_transfer_name(const lat_transfer *transfer) {
  return transfer->plan.links->statistics->name;
}

const lat_peer_stats *lat_transfer_stats(const lat_transfer *transfer, int *count) {
  return lat_links_stats(transfer->plan.links, count);
}

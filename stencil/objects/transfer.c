#include "lattice/core/bulk.h"
#include "lattice/observe/call.h"
#include "stencil/objects/objects.h"

#include <inttypes.h>
#include <latcomm/transfer.h>
#include <stdlib.h>

struct lat_transfer {
  lat_plan plan;
  lat_field *from, *to;
};

static lat_status check_shift(const lat_transfer_desc *desc) {
  const lat_sites *from = &desc->from->sites, *to = &desc->to->sites;
  bool flips_parity = false;
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++) {
    int64_t points = lat_axis_points(&from->axes[axis]);
    LAT_REQUIRE(points == lat_axis_points(&to->axes[axis]),
                "from has the extent %" PRId64 " along axis %d, but to has %" PRId64, points, axis,
                lat_axis_points(&to->axes[axis]));
    LAT_REQUIRE(axis < from->ndims || !desc->shift[axis],
                "shift[%d] is set, but the grid has %d axes", axis, from->ndims);
    flips_parity ^= desc->shift[axis] % 2 != 0;
  }
  LAT_REQUIRE(!from->stored || !to->stored || (from->stored != to->stored) == flips_parity,
              "shift takes the parity that to stores to the one that from does not");
  return LAT_OK;
}

static lat_status check(const lat_transfer_desc *desc) {
  const lat_field *from = desc->from, *to = desc->to;
  LAT_REQUIRE(from && to, "from or to is NULL");
  int relation = MPI_UNEQUAL;
  LAT_TRY(LAT_MPI(
      MPI_Comm_compare(lat_control(from->domain->grid), lat_control(to->domain->grid), &relation)));
  LAT_REQUIRE(relation != MPI_UNEQUAL, "from and to are on grids of different processes");
  LAT_REQUIRE(from->desc.type == to->desc.type, "from has the type %d, but to has %d",
              (int)from->desc.type, (int)to->desc.type);
  LAT_REQUIRE(from->desc.components == to->desc.components, "from has %d components, but to has %d",
              from->desc.components, to->desc.components);
  LAT_TRY(lat_check_threads(desc->threads));
  return check_shift(desc);
}

static lat_status start(const lat_transfer_desc *desc, lat_transfer **transfer, lat_transfer **made,
                        lat_moves *moves) {
  LAT_REQUIRE_SET(transfer);
  LAT_TRY(check(desc));
  *made = malloc(sizeof **made);
  if (!*made) return LAT_OUT_OF_MEMORY("a transfer");
  **made = (lat_transfer){.from = desc->from, .to = desc->to};
  lat_region whole = {0};
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++) {
    whole.count[axis] = lat_field_extent(desc->to, axis);
    whole.step[axis] = 1;
  }
  return lat_add_transfer(moves, &desc->to->sites, &whole, &desc->from->sites, &whole, desc->shift);
}

static lat_status compare(lat_grid *grid, const lat_transfer_desc *desc) {
  LAT_TRY(lat_same_object(grid, "from", desc->from->serial));
  LAT_TRY(lat_same_object(grid, "to", desc->to->serial));
  lat_arguments arguments = {0};
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++)
    lat_add_argument(&arguments, "shift", axis, desc->shift[axis]);
  return lat_same_arguments(lat_control(grid), &arguments);
}

static lat_status make_plan(lat_grid *grid, const lat_transfer_desc *desc, lat_moves *moves,
                            lat_plan *plan) {
  const lat_field *from = desc->from, *to = desc->to;
  lat_array target = lat_field_array(to, grid);
  bool in_place = lat_ranges_overlap(from->lowest, from->bytes, to->lowest, to->bytes);
  return lat_plan_make(&(lat_plan_desc){grid, 1, &target, &from->array, moves, .in_place = in_place,
                                        .threads = desc->threads, .kind = "transfer",
                                        .name = desc->name},
                       plan);
}

lat_status lat_transfer_create(const lat_transfer_desc *desc, lat_transfer **transfer) {
  if (transfer) *transfer = NULL;
  LAT_REQUIRE(desc && (desc->from || desc->to), "desc gives no fields");
  lat_grid *grid = (desc->from ? desc->from : desc->to)->domain->grid;
  lat_transfer *made = NULL;
  lat_moves moves = {0};
  lat_status status = lat_grid_agree(grid, start(desc, transfer, &made, &moves));
  if (status == LAT_OK) status = compare(grid, desc);
  if (status == LAT_OK) status = make_plan(grid, desc, &moves, &made->plan);
  free(moves.items);
  if (status != LAT_OK) {
    free(made);
    return status;
  }
  made->from->plans++;
  made->to->plans++;
  *transfer = made;
  return LAT_OK;
}

lat_status lat_transfer_destroy(lat_transfer **transfer) {
  if (!transfer || !*transfer) return LAT_OK;
  LAT_TRY(lat_plan_destroy(&(*transfer)->plan));
  (*transfer)->from->plans--;
  (*transfer)->to->plans--;
  free(*transfer);
  *transfer = NULL;
  return LAT_OK;
}

static lat_status begin(lat_transfer *transfer, bool waits) {
  LAT_REQUIRE_SET(transfer);
  LAT_TRY(lat_plan_check_idle(&transfer->plan));
  return lat_plan_begin(&transfer->plan, LAT_FORWARD, LAT_SUM, waits);
}

lat_status lat_transfer_begin(lat_transfer *transfer) {
  LAT_CALL_ON(transfer, transfer->plan.grid);
  return begin(transfer, false);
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
  LAT_TRY(begin(transfer, true));
  return lat_transfer_complete(transfer);
}

const lat_peer_stats *lat_transfer_stats(const lat_transfer *transfer, int *count) {
  return lat_links_stats(transfer->plan.links, count);
}

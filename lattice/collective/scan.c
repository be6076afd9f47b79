#include "lattice/collective/call_order.h"
#include "lattice/collective/internode.h"
#include "lattice/observe/call.h"

#include <latcomm/gather.h>

static lat_status scan_in_mailbox(lat_team *team, void *values, size_t count, lat_type type,
                                  lat_op op, bool inclusive) {
  size_t size = lat_element_bytes(type);
  if (team->rank < team->size - 1) team->grid->traffic.shared_bytes += count * size;
  return lat_mailbox_outcome(team, lat_intranode_scan(&team->mailbox, values, count, size,
                                                      lat_combiner_of(type, op), inclusive));
}

static lat_status scan(lat_grid *grid, char *values, size_t count, lat_type type, lat_op op,
                       bool inclusive) {
  LAT_REQUIRE_SET(grid);
  lat_team *team = &grid->collectives->everyone;
  lat_signature call = {inclusive ? LAT_CALL_SCAN : LAT_CALL_EXSCAN, count, .type = (int)type,
                        .op = (int)op};
  LAT_TRY(lat_begin_collective(team, call, lat_check_reduction(values, count, type, op)));
  if (!count) return lat_end_empty_call(team);
  const lat_combiner *combiner = lat_combiner_of(type, op);
  lat_reduce_alone(values, count, op, combiner);
  lat_reducer reducer = lat_reducer_of(type, op);
  if (lat_team_is_one_mailbox(team))
    LAT_TRY(scan_in_mailbox(team, values, count, type, op, inclusive));
  if (lat_team_spans_nodes(team))
    LAT_TRY(lat_internode_scan(&team->ranks, values, count, &reducer, inclusive));
  if (!inclusive && grid->rank == 0) combiner->fill_identity(values, count);
  return LAT_OK;
}

lat_status lat_scan(lat_grid *grid, void *values, size_t count, lat_type type, lat_op op) {
  LAT_CALL(grid);
  return scan(grid, values, count, type, op, true);
}

lat_status lat_exscan(lat_grid *grid, void *values, size_t count, lat_type type, lat_op op) {
  LAT_CALL(grid);
  return scan(grid, values, count, type, op, false);
}

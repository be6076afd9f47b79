/* Detects ranks of a grid that are in different collective calls. Each rank numbers and logs its
 * calls, even those that have invalid arguments (it "refuses" them) or no data. A rank that finds
 * another in a different call "stops": it fails this and all later collectives on the grid, and so
 * does any rank that waits for it. */
#ifndef LAT_CALL_ORDER_H
#define LAT_CALL_ORDER_H

#include "lattice/collective/team.h"
#include "lattice/context/context.h"
#include "lattice/core/simd.h"

/** Sets the error message to the reason why this rank has stopped. */
__attribute__((cold)) void lat_explain_stop(const lat_grid *grid);

/** Numbers and logs a call that may use `mailbox`. `checked` is the result of this rank's checks on
 *  its own arguments, and is returned if it is a failure. */
LAT_INLINE lat_status lat_enter_call(lat_grid *grid, lat_mailbox *mailbox, lat_signature call,
                                     lat_status checked) {
  if (checked != LAT_OK) {
    lat_log_call(&grid->collectives->calls, 0, lat_pack_signature(call, true));
    return checked;
  }
  if (grid->collectives->calls.stopped) {
    lat_explain_stop(grid);
    return LAT_ERR_MISMATCH;
  }
  mailbox->call = lat_log_call(&grid->collectives->calls, mailbox->call.signature,
                               lat_pack_signature(call, false));
  return LAT_OK;
}

/** Ends a call that has no data. Its signature still goes to the other nodes, which would wait for
 *  ever if they had been given a count that is not 0. */
lat_status lat_end_empty_call(lat_team *team);

/** The same for a call with invalid arguments. It leaves their error message in place. */
__attribute__((cold)) void lat_end_refused_call(lat_team *team);

/** The number and the signature of the call that lat_enter_call has just logged. */
static inline lat_numbered_call lat_number_call(const lat_grid *grid, lat_signature call,
                                                lat_status checked) {
  return (lat_numbered_call){lat_number_between_nodes(&grid->collectives->calls),
                             lat_pack_signature(call, checked != LAT_OK)};
}

/** Begins a blocking collective on a team. If the grid's settings ask for it, all ranks first
 *  compare their arguments through MPI. */
LAT_INLINE lat_status lat_begin_collective(lat_team *team, lat_signature call, lat_status checked) {
  lat_grid *grid = team->grid;
  if (__builtin_expect(grid->observer.guards_collectives, 0)) {
    /* Member by member: a copy of the whole would put `call` in memory on the fast path too. */
    lat_signature copy = {call.kind, call.count, call.type, call.op, call.axis, call.root};
    LAT_TRY(lat_compare_calls(grid, &copy, checked));
  }
  lat_status status = lat_enter_call(grid, &team->mailbox, call, checked);
  if (!lat_team_spans_nodes(team)) return status;
  team->call = lat_number_call(grid, call, checked);
  if (checked != LAT_OK) lat_end_refused_call(team);
  return status;
}

/** Stops this rank, because that member of the team's mailbox did not make the same call under that
 *  number. Sets an error message that names both calls. */
__attribute__((cold)) void lat_stop_at_mismatch(const lat_team *team, int member, uint64_t number);

/** What to return once a wait in the team's mailbox has failed. */
static inline lat_status lat_mismatch(const lat_team *team) {
  lat_stop_at_mismatch(team, team->mailbox.odd_member, team->mailbox.call.number);
  return LAT_ERR_MISMATCH;
}

/** The status of a step in the team's mailbox. */
static inline lat_status lat_mailbox_outcome(const lat_team *team, bool matched) {
  return matched ? LAT_OK : lat_mismatch(team);
}

#endif

/* Keeping the ranks of a grid in the same collective call. Each rank numbers and logs its calls,
 * even those that it refuses or that move nothing. A rank that finds another in a different call
 * stops: it fails this and all later collectives on the grid, and so do those who wait for it. */
#ifndef LAT_CALL_ORDER_H
#define LAT_CALL_ORDER_H

#include "lattice/collective/team.h"
#include "lattice/context/context.h"
#include "lattice/core/simd.h"

/** Sets the message of a rank that has stopped. */
__attribute__((cold)) void lat_explain_stop(const lat_grid *grid);

/** Begins a call that may use `mailbox`. `checked` is this rank's own verdict on its arguments. */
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

/** Ends a call that has no data. Other nodes must still learn of it, in case theirs has some. */
lat_status lat_end_empty_call(lat_team *team);

/** The same, but keeps the message of the refusal. */
__attribute__((cold)) void lat_end_refused_call(lat_team *team);

/** The call that has just been entered. */
static inline lat_numbered_call lat_number_call(const lat_grid *grid, lat_signature call,
                                                lat_status checked) {
  return (lat_numbered_call){lat_number_between_nodes(&grid->collectives->calls),
                             lat_pack_signature(call, checked != LAT_OK)};
}

/** lat_enter_call for a call on a team that may wait for all, after the checking mode's comparison.
 */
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

/** Stops this rank, since a member of one of the team's mailboxes is not in the call with that
 * number, and sets the message. */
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

#include "lattice/collective/call_order.h"

#include "lattice/collective/internode.h"

#include <inttypes.h>
#include <stdio.h>

lat_status lat_begin_agreement(lat_grid *grid) {
  LAT_TRY(lat_check_mpi_running()); /* a destroy may come after MPI_Finalize has freed the log */
  lat_signature call = {.kind = LAT_CALL_AGREEMENT};
  if (grid->observer.guards_collectives) LAT_TRY(lat_compare_calls(grid, &call, LAT_OK));
  lat_log_call(&grid->collectives->calls, 0, lat_pack_signature(call, false));
  return LAT_OK;
}

void lat_explain_stop(const lat_grid *grid) {
  lat_set_error("this grid's collectives have stopped, because %s",
                grid->collectives->calls.reason);
}

lat_status lat_end_empty_call(lat_team *team) {
  if (!lat_team_spans_nodes(team)) return LAT_OK;
  lat_call_kind kind = lat_unpack_signature(team->call.words).kind;
  if (kind == LAT_CALL_SCAN || kind == LAT_CALL_EXSCAN)
    return lat_internode_scan(&team->ranks, NULL, 0, NULL, true);
  return lat_team_leads(team) ? lat_internode_compare(&team->leaders) : LAT_OK;
}

void lat_end_refused_call(lat_team *team) {
  if (team->grid->collectives->calls.stopped) return;
  char cause[LAT_MESSAGE_BYTES];
  snprintf(cause, sizeof cause, "%s", lat_last_error());
  lat_end_empty_call(team);
  lat_set_error("%s", cause);
}

/* Compares the logged calls of two members of the team. In a call along another axis they lie on
 * different lines, and so may rightly give different counts. */
static bool calls_differ(const lat_team *team, lat_call_words a, lat_call_words b) {
  if (a.others != b.others) return true;
  const lat_team *line = lat_line_of_call(team->grid, lat_unpack_signature(a));
  return a.count != b.count && (!line || line == team);
}

/* The first difference is the cause, and may lie before the call that brought it to light. */
static bool name_first_difference(const lat_team *team, int member, uint64_t last) {
  lat_call_log *own_log = team->grid->collectives->calls.log,
               *their_log = team->mailbox.members[member].log;
  uint64_t first = last > LAT_CALL_LOG_DEPTH ? last - LAT_CALL_LOG_DEPTH : 1;
  for (uint64_t number = first; number <= last; number++) {
    lat_call_words own, theirs;
    if (!lat_call_log_read(own_log, number, &own) ||
        !lat_call_log_read(their_log, number, &theirs) || !calls_differ(team, own, theirs))
      continue;
    lat_name_different_calls(team->grid->rank, (lat_numbered_call){number, own},
                             lat_grid_rank_of_member(team, member),
                             (lat_numbered_call){number, theirs});
    return true;
  }
  return false;
}

/* For ranks so far apart that the logs no longer hold the difference. */
static void name_latest_calls(const lat_team *team, int member) {
  lat_call_log *logs[2] = {team->grid->collectives->calls.log, team->mailbox.members[member].log};
  char texts[2][192] = {"still running", "still running"};
  uint64_t numbers[2];
  for (int i = 0; i < 2; i++) {
    lat_call_words words;
    numbers[i] = lat_signal_get(&logs[i]->number);
    if (lat_call_log_read(logs[i], numbers[i], &words))
      lat_describe_call(words, texts[i], sizeof texts[i]);
  }
  lat_set_error("ranks made different collective calls: rank %d is at its call %" PRIu64
                ", %s, and rank %d at its call %" PRIu64 ", %s",
                team->grid->rank, numbers[0], texts[0], lat_grid_rank_of_member(team, member),
                numbers[1], texts[1]);
}

void lat_stop_at_mismatch(const lat_team *team, int member, uint64_t number) {
  lat_call_order *order = &team->grid->collectives->calls;
  lat_call_log *theirs = team->mailbox.members[member].log;
  if (!name_first_difference(team, member, number)) {
    if (lat_signal_get(&theirs->stopped))
      lat_set_error("%s", theirs->reason);
    else
      name_latest_calls(team, member);
  }
  lat_stop_collectives(team->grid, lat_number_between_nodes(order) +
                                       (order->last_node_barrier == order->begun));
}

#include "shm/sync/board.h"

bool lat_board_is_missing(const lat_board *board, int member, uint64_t round, lat_call_id call) {
  /* In this order: the member may have published since the last poll, and then gone on. */
  return lat_call_log_rules_out(board->members[member].log, call) &&
         !lat_board_has(board, member, round);
}

bool lat_board_await(lat_board *board, int member, uint64_t round) {
  lat_signal *signal = &lat_board_slot(board, member, round)->signal;
  lat_waiter waiter = board->waiter;
  waiter.member = member;
  while (lat_signal_get(signal) < round) {
    lat_relax(&waiter);
    /* Not while spinning: reading a log takes its cache line from the member that writes it. */
    if (waiter.polls > waiter.pace->spins && waiter.polls % 16 == 0 &&
        lat_board_is_missing(board, member, round, board->call)) {
      board->odd_member = member;
      return false;
    }
  }
  return true;
}

bool lat_board_reclaim(lat_board *board) {
  uint64_t index = board->round % LAT_BOARD_DEPTH, needed = board->payloads[index].round + 1;
  lat_member_set readers = board->payloads[index].readers;
  for (int i = 0; i < readers.count; i++) {
    int member = readers.list ? readers.list[i] : (readers.first + i * readers.step) % board->size;
    uint64_t *seen = &board->members[member].seen;
    if (member == board->me || *seen >= needed) continue;
    /* Each look costs a cache miss, so first try for a later round, which frees several slots. */
    uint64_t later = board->round - LAT_BOARD_DEPTH / 2 + 1;
    bool is_ahead = lat_board_has(board, member, later);
    if (!is_ahead && !lat_board_await(board, member, needed)) return false;
    *seen = is_ahead ? later : needed;
  }
  return true;
}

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
    if (waiter.turns > waiter.pace->spins && waiter.turns % 16 == 0 &&
        lat_board_is_missing(board, member, round, board->call)) {
      board->odd_member = member;
      return false;
    }
  }
  return true;
}

bool lat_board_prove(lat_board *board, uint64_t round) {
  /* Each member costs a cache miss, so first try for a later round, which frees several slots. */
  uint64_t proven = round + LAT_BOARD_DEPTH / 2;
  for (int member = 0; member < board->size; member++) {
    if (member == board->me || (proven > round && lat_board_has(board, member, proven))) continue;
    proven = round;
    if (!lat_board_await(board, member, round)) return false;
  }
  board->proven = proven;
  return true;
}

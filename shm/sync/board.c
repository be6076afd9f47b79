#include "shm/sync/board.h"

void lat_board_prove(lat_board *board, uint64_t round, lat_waiter *waiter) {
  /* Each look costs a cache miss, so first try for a round that will last a few more. */
  uint64_t proven = round + LAT_BOARD_DEPTH / 2;
  for (int member = 0; member < board->size; member++) {
    if (member == board->me || (proven > round && lat_board_has(board, member, proven))) continue;
    proven = round;
    lat_board_await(board, member, round, waiter);
  }
  board->proven = proven;
}

/* Rounds in which all read all, between runs of broadcasts whose root gets far ahead. */
#include "shm/sync/board.h"
#include "tests/threads/threads.h"

#include <stdlib.h>

enum { MEMBERS = 4, ROUNDS = 20000, CAPACITY = 256 };

static char *regions[MEMBERS];

static void take_part(actor *a) {
  lat_board board = {.regions = regions, .me = a->me, .size = MEMBERS, .capacity = CAPACITY};
  for (uint64_t round = 1; round <= ROUNDS; round++) {
    size_t bytes = round % 3 ? LAT_SLOT_INLINE_BYTES : CAPACITY;
    bool all_write = round % 50 < 10;
    int root = (int)(round / 25 % MEMBERS);
    lat_board_advance(&board);
    if (all_write || a->me == root)
      stamp(lat_board_outbox(&board, bytes, &a->waiter), bytes, round);
    lat_board_publish(&board);
    dawdle(a);
    for (int member = 0; member < MEMBERS; member++)
      if (all_write || member == root)
        REQUIRE(is_stamped(lat_board_inbox(&board, member, bytes, &a->waiter), bytes, round));
    if (all_write) lat_board_all_arrived(&board);
  }
}

void test_board(void) {
  for (int i = 0; i < MEMBERS; i++) regions[i] = calloc(1, lat_board_region_size(CAPACITY));
  run_actors(MEMBERS, take_part);
  for (int i = 0; i < MEMBERS; i++) free(regions[i]);
}

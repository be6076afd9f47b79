#include "shm/sync/ring.h"
#include "tests/threads/threads.h"

enum { MESSAGES = 50000 };

static lat_ring ring;
static long times_full;

static void pass_cells(actor *a) {
  lat_ring_end end = {.ring = &ring};
  for (uint64_t message = 1; message <= MESSAGES; message++) {
    size_t bytes = message % 16 ? 8 : LAT_RING_CELL_BYTES;
    dawdle(a);
    if (a->me == 0) {
      for (; !lat_ring_vacancy(&end); times_full++) lat_relax(&a->waiter);
      stamp(lat_ring_vacancy(&end), bytes, message);
      lat_ring_push(&end);
    } else {
      while (!lat_ring_front(&end)) lat_relax(&a->waiter);
      REQUIRE(is_stamped(lat_ring_front(&end), bytes, message));
      lat_ring_pop(&end);
    }
  }
}

void test_ring(void) {
  run_actors(2, pass_cells);
  REQUIRE(times_full > 0);
}

#include "shm/sync/pool.h"
#include "tests/support/harness.h"

Test(pool, small_payloads_find_room_again_after_large_ones_filled_it) {
  enum { BYTES = 1 << 20 };
  static _Alignas(LAT_LINE_PAIR) char memory[LAT_POOL_HEADER_BYTES + BYTES];
  lat_pool pool;
  lat_pool_init(&pool, memory, BYTES);
  lat_ticket large, small;
  cr_assert(lat_pool_issue(&pool, BYTES, &large));
  cr_assert_not(lat_pool_issue(&pool, 1000, &small));
  lat_handover_set(large.signal, large.serial, LAT_HANDOVER_TAKEN);
  cr_assert(lat_pool_issue(&pool, 1000, &small));
  lat_pool_release(&pool);
}

#include "shm/sync/pool.h"
#include "shm/memory/align.h"
#include "tests/support/harness.h"

Test(pool, a_slot_is_free_again_once_its_signal_has_risen) {
  enum { BYTES = 1 << 20 };
  static _Alignas(LAT_LINE_PAIR) char memory[BYTES];
  lat_pool pool;
  lat_signal read = {0};
  lat_pool_init(&pool, memory, BYTES);
  cr_assert(lat_pool_take(&pool, BYTES, &read, 2));
  lat_signal_set(&read, 1);
  cr_assert_null(lat_pool_take(&pool, 1000, &read, 3));
  lat_signal_set(&read, 2);
  cr_assert(lat_pool_take(&pool, 1000, &read, 3));
  lat_pool_release(&pool);
}

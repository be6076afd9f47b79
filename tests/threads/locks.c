#include "shm/sync/lock.h"
#include "tests/threads/threads.h"

enum { THREADS = 3, ROUNDS = 2000 };

static lat_signal latch;
static lat_fair_lock lock;
static long under_latch, under_lock;

static void contend(actor *a) {
  for (int round = 0; round < ROUNDS; round++) {
    bool exclusive = round % 2;
    lat_fair_lock_take(&lock, exclusive, &a->waiter);
    long seen = under_lock;
    dawdle(a);
    REQUIRE(under_lock == seen);
    if (exclusive) under_lock++;
    lat_fair_lock_release(&lock);

    lat_latch_take(&latch, &a->waiter);
    under_latch++;
    lat_latch_release(&latch);
  }
}

void test_locks(void) {
  run_actors(THREADS, contend);
  REQUIRE(under_latch == (long)THREADS * ROUNDS && under_lock == under_latch / 2);
}

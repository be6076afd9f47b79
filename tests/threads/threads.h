/* Threads stand in for ranks. All data is plain memory, ordered by nothing but shm/sync. */
#ifndef TEST_THREADS_H
#define TEST_THREADS_H

#include "shm/sync/wait.h"

#include <stddef.h>
#include <stdint.h>

typedef struct {
  int me;
  unsigned seed;
  lat_waiter waiter;
} actor;

/** Returns once `body` has ended on each of `count` new threads. */
void run_actors(int count, void (*body)(actor *));

/** True once in so many times. */
bool one_in(actor *a, unsigned times);

/** Sometimes lets the others get ahead. */
void dawdle(actor *a);

void stamp(void *data, size_t bytes, uint64_t round);
bool is_stamped(const void *data, size_t bytes, uint64_t round);

__attribute__((noreturn)) void fail(const char *condition, const char *file, int line);
#define REQUIRE(condition) ((condition) ? (void)0 : fail(#condition, __FILE__, __LINE__))

void test_duplex(void);
void test_tagged(void);
void test_mailbox(void);
void test_collectives(void);
void test_locks(void);

#endif

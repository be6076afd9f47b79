/* Usage: test_threads duplex|tagged|mailbox|collectives|locks */
#include "tests/threads/threads.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *__tsan_default_options(void); // NOLINT(bugprone-reserved-identifier)
const char *__tsan_default_options(void) { return "halt_on_error=1"; }

void fail(const char *condition, const char *file, int line) {
  fprintf(stderr, "%s:%d: %s is false\n", file, line, condition);
  _exit(EXIT_FAILURE);
}

bool one_in(actor *a, unsigned times) { return (unsigned)rand_r(&a->seed) % times == 0; }

void dawdle(actor *a) {
  if (one_in(a, 8)) sched_yield();
  if (one_in(a, 200)) usleep(100);
}

void stamp(void *data, size_t bytes, uint64_t round) {
  for (size_t i = 0; i < bytes / sizeof round; i++) ((uint64_t *)data)[i] = round << 16 | i;
}

bool is_stamped(const void *data, size_t bytes, uint64_t round) {
  for (size_t i = 0; i < bytes / sizeof round; i++)
    if (((const uint64_t *)data)[i] != (round << 16 | i)) return false;
  return true;
}

typedef struct {
  pthread_t thread;
  int me;
  void (*body)(actor *);
} launch;

static void no_progress(void *context) { (void)context; }

static void *act(void *argument) {
  const launch *l = argument;
  lat_pace pace;
  lat_pace_init(&pace, no_progress, NULL);
  l->body(&(actor){l->me, (unsigned)l->me + 1, {.pace = &pace}});
  return NULL;
}

void run_actors(int count, void (*body)(actor *)) {
  launch launches[count];
  for (int me = 0; me < count; me++) {
    launches[me] = (launch){.me = me, .body = body};
    REQUIRE(pthread_create(&launches[me].thread, NULL, act, &launches[me]) == 0);
  }
  for (int me = 0; me < count; me++) pthread_join(launches[me].thread, NULL);
}

int main(int argc, char **argv) {
  const struct {
    const char *name;
    void (*run)(void);
  } tests[] = {{"duplex", test_duplex},
               {"tagged", test_tagged},
               {"mailbox", test_mailbox},
               {"collectives", test_collectives},
               {"locks", test_locks}};
  for (size_t i = 0; argc == 2 && i < sizeof tests / sizeof *tests; i++) {
    if (strcmp(argv[1], tests[i].name) != 0) continue;
    tests[i].run();
    return EXIT_SUCCESS;
  }
  fputs("usage: test_threads duplex|tagged|mailbox|collectives|locks\n", stderr);
  return EXIT_FAILURE;
}

/* Seeded storms of stamped data. LATCOMM_STRESS_SCALE multiplies their length, and
 * LATCOMM_STRESS_SEED picks other ones. */
#include "tests/support/workout.h"

#include <pthread.h>
#include <stdlib.h>

static double setting(const char *name) {
  const char *text = getenv(name);
  char *end = NULL;
  double value = text ? strtod(text, &end) : 1;
  CHECK(value > 0 && !(end && *end), "%s must be a number above 0", name);
  return value;
}

static uint64_t scaled(double count) {
  return 1 + (uint64_t)(count * setting("LATCOMM_STRESS_SCALE"));
}

/* On both sides of where a payload leaves the signal's line, a ring's cell, and is offered. */
static const size_t sizes[] = {2, 7, 78, 2100, 20000};
enum {
  SIZES = sizeof sizes / sizeof *sizes,
  SMALL_DRILLS = 2 * SIZES * DRILL_KINDS,
  DRILLS = SMALL_DRILLS + 6,
  STREAMED_WORDS = 132000,
  LARGE_WORDS = 270000, /* too many for a pool */
  USER_WORDS = 2000,    /* too many for MPI to send without the receiver's help */
  MOST_BURST = 200      /* several rings full, and more than there are tickets */
};

/* All ranks begin the same things in the same order; each completes them as it likes. */
typedef struct {
  lat_grid *grid;
  uint64_t common, own; /* random streams */
  drill drills[DRILLS];
} storm;

static void open_storm(storm *s, lat_grid *grid, uint64_t seed) {
  seed += 1000 * (uint64_t)setting("LATCOMM_STRESS_SEED");
  *s = (storm){.grid = grid, .common = seed, .own = seed << 20 | (uint64_t)world_rank};
  for (int i = 0; i < SMALL_DRILLS; i++)
    s->drills[i] = open_drill(grid, i / 2 / SIZES, sizes[i / 2 % SIZES], i % 2, 1 + i % 3);
  drill *next = s->drills + SMALL_DRILLS;
  for (int shared = 0; shared < 2; shared++) {
    *next++ = open_drill(grid, DRILL_EXCHANGE, LARGE_WORDS, shared, 1);
    *next++ = open_drill(grid, DRILL_HALO, STREAMED_WORDS, shared, 0);
    *next++ = open_drill(grid, DRILL_TRANSFER, STREAMED_WORDS, shared, 0);
  }
}

static void send_own_messages(storm *s, uint64_t stamp) {
  int rank = lat_grid_rank(s->grid), size = lat_grid_size(s->grid);
  uint64_t out[USER_WORDS] = {stamp}, in[USER_WORDS] = {0};
  MPI_Request receive;
  MPI_Irecv(in, USER_WORDS, MPI_UINT64_T, MPI_ANY_SOURCE, MPI_ANY_TAG, lat_grid_comm(s->grid),
            &receive);
  finish_drill(&s->drills[random_below(&s->own, DRILLS)]);
  MPI_Ssend(out, USER_WORDS, MPI_UINT64_T, (rank + 1) % size, 1, lat_grid_comm(s->grid));
  MPI_Wait(&receive, MPI_STATUS_IGNORE);
  CHECK(in[0] == stamp, "the program got another message than its own");
}

/* Sends them all before receiving any, and receives the two tags one after the other. */
static void send_burst(storm *s, uint64_t stamp) {
  int rank = lat_grid_rank(s->grid), size = lat_grid_size(s->grid);
  int count = 1 + (int)random_below(&s->common, MOST_BURST);
  size_t bytes = sizes[random_below(&s->common, SIZES - 1)] * sizeof(uint64_t);
  char *data = malloc((size_t)(count + 1) * bytes);
  lat_request *sends[MOST_BURST];
  for (int i = 0; i < count; i++) {
    char *out = data + (size_t)(i + 1) * bytes;
    fill_pattern(out, bytes, stamp + (uint64_t)i);
    OK(lat_send_to_recv_from_begin(s->grid, out, (rank + 1) % size, NULL, MPI_PROC_NULL, bytes,
                                   LAT_MAX_TAG - i % 2, &sends[i]));
  }
  for (int first = 1; first >= 0; first--) {
    for (int i = first; i < count; i += 2) {
      OK(lat_send_to_recv_from(s->grid, NULL, MPI_PROC_NULL, data, (rank + size - 1) % size, bytes,
                               LAT_MAX_TAG - first));
      CHECK(has_pattern(data, bytes, stamp + (uint64_t)i), "message %d of a burst is wrong", i);
    }
  }
  OK(lat_wait_all(sends, (size_t)count, NULL));
  free(data);
}

/* A root waits for nobody, and so runs ahead until its slots are used up. */
static void broadcast_burst(storm *s, uint64_t stamp) {
  int root = (int)random_below(&s->common, (uint64_t)lat_grid_size(s->grid));
  for (uint64_t left = random_below(&s->common, 30); left; left--) {
    uint64_t value = lat_grid_rank(s->grid) == root ? stamp + left : 0;
    random_stall(&s->own);
    OK(lat_broadcast(s->grid, &value, sizeof value, root));
    CHECK(value == stamp + left, "a broadcast is wrong");
  }
}

static void take_step(storm *s, uint64_t step) {
  drill *next = &s->drills[random_below(&s->common, DRILLS)];
  switch (random_below(&s->common, 100)) {
  case 0: send_burst(s, step << 8); break;
  case 1: broadcast_burst(s, step << 8); break;
  case 2: check_collectives(s->grid, sizes[random_below(&s->common, SIZES)], step); break;
  case 3:
  case 4: send_own_messages(s, step); break;
  default:
    finish_drill(next);
    next->blocks = random_below(&s->own, next->words == STREAMED_WORDS ? 2 : 8) == 0;
    begin_drill(next);
  }
  random_stall(&s->own);
  bool done = false;
  drill *other = random_below(&s->own, 4) ? &s->drills[random_below(&s->own, DRILLS)] : next;
  if (random_below(&s->own, 2))
    finish_drill(other);
  else if (other->in_flight && other->halo && !other->blocks)
    OK(lat_halo_test(other->halo, &done));
  else
    OK(lat_test(&other->request, &done, NULL));
}

static void run_storm(lat_grid *grid, uint64_t seed, uint64_t steps) {
  storm s;
  open_storm(&s, grid, seed);
  for (uint64_t step = 1; step <= steps; step++) take_step(&s, step);
  for (int i = 0; i < DRILLS; i++) finish_drill(&s.drills[i]);
  for (int i = 0; i < DRILLS; i++) close_drill(&s.drills[i]);
}

MPI_TEST(stress, everything_in_flight_completes_in_any_order, "2 3 4 9") {
  lat_grid *grid = torus_grid(0);
  run_storm(grid, route, scaled(16000.0 / world_size));
  OK(lat_grid_destroy(&grid));
}

typedef struct {
  pthread_t thread;
  lat_grid *grid;
  uint64_t seed;
} worker;

static void *work(void *argument) {
  worker *w = argument;
  run_storm(w->grid, w->seed, scaled(600));
  OK(lat_grid_destroy(&w->grid));
  return NULL;
}

static void storm_on_threads(void) {
  enum { THREADS = 2 };
  lat_grid *grid = torus_grid(0);
  worker workers[THREADS];
  for (int i = 0; i < THREADS; i++) {
    workers[i].seed = 10 + (uint64_t)i;
    OK(lat_grid_dup(grid, &workers[i].grid));
    cr_assert_eq(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
  }
  for (int i = 0; i < THREADS; i++) pthread_join(workers[i].thread, NULL);
  OK(lat_grid_destroy(&grid));
}

Test(stress, threads_work_on_duplicated_grids, .description = "2") {
  thread_level = MPI_THREAD_MULTIPLE;
  run_under_mpi(storm_on_threads, true);
}

/* Rounds so short that the two ranks are nearly always in the same few cache lines. */
MPI_TEST_ONCE(stress, millions_of_small_exchanges_are_never_stale_or_early, "2") {
  lat_grid *grid = torus_grid(0);
  uint64_t state = (uint64_t)world_rank + 1000 * (uint64_t)setting("LATCOMM_STRESS_SEED");
  const drill_kind kinds[] = {DRILL_HALO, DRILL_EXCHANGE};
  for (int i = 0; i < 2; i++) {
    drill d = open_drill(grid, kinds[i], 2, true, 1);
    for (uint64_t left = scaled(1e6); left; left--) {
      begin_drill(&d);
      if (random_below(&state, 64) == 0) random_stall(&state);
      finish_drill(&d);
    }
    close_drill(&d);
  }
  OK(lat_grid_destroy(&grid));
}

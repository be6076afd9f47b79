#include "core/timing.h"

#include "common/rounds.h"

#include <math.h>
#include <stdlib.h>

enum { MIN_ROUNDS = 5, USUAL_ROUNDS = 21, MAX_ROUNDS = 1001, MAX_TIMERS = 2 * MAX_METHODS };

/* A turn is timed in laps, and the median lap counts: an interruption then spoils nothing. */
enum { MAX_LAPS = 5 };

/* Rounds must be short beside the time for which the cores stay where they are. */
static const double longest_turn = 2e-3;

/* Caches take many passes to forget one set of large arrays and settle on the next. Until they
 * have, the touching alone looks slower than it is, and too much would be taken off. */
enum { WARM_PASSES = 5, WARM_TURNS = 4, NEW_DATA_FACTOR = 4 };

/* A difference below this share of the touching is not told apart from none. */
static const double resolution = 0.03;

/* The most by which the quartiles of a ratio differ in a row that can be trusted. */
static const double steady_spread = 1.5;

/* A method with its touching, or, with no method, the touching alone. */
typedef struct {
  const payload *data;
  const method *method;
  long iterations; /* in a lap */
  long warm_up;    /* iterations before the first lap */
  int laps;
  void (*renew)(void *plan); /* in place of the warm-up */
  double seconds[MAX_ROUNDS];
} timer;

typedef struct {
  timer timers[MAX_TIMERS]; /* the methods first, in their order */
  timer *order[MAX_TIMERS]; /* those with the same data side by side */
  int timer_count, rounds;
  const timer *touching[MAX_METHODS]; /* NULL: nothing to take off */
  double flag[MAX_ROUNDS];
  double clocked_seconds; /* of the touching: exact, so it hides no difference */
} stopwatch;

double steady_flag_time(machine *host) {
  double times[USUAL_ROUNDS];
  for (int round = 0; round < USUAL_ROUNDS; round++)
    times[round] = slowest(machine_flag_time(host));
  return median(times, USUAL_ROUNDS);
}

static void verify(const workload *work, const method *tried, int salt) {
  const payload *data = tried->data;
  data->fill(data->state, salt);
  tried->run(tried->plan);
  int wrong_ranks = !data->check(data->state, salt);
  MPI_Allreduce(MPI_IN_PLACE, &wrong_ranks, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (wrong_ranks)
    cli_fail("%s: the result of \"%s\" is wrong on %d of %d ranks", work->name, tried->name,
             wrong_ranks, world_size());
}

static void iterate(const timer *timed, long iterations) {
  const payload *data = timed->data;
  void (*run)(void *) = timed->method ? timed->method->run : data->inner_work;
  void *plan = timed->method ? timed->method->plan : data->state;
  for (long i = 0; i < iterations; i++) {
    if (data->touch) data->touch(data->state);
    if (run) run(plan);
  }
}

static double take_turn(const timer *timed, bool new_data) {
  double laps[MAX_LAPS];
  if (timed->method && timed->renew)
    timed->renew(timed->method->plan);
  else
    iterate(timed, timed->warm_up * (new_data ? NEW_DATA_FACTOR : 1));
  MPI_Barrier(MPI_COMM_WORLD);
  double start = MPI_Wtime();
  for (int lap = 0; lap < timed->laps; lap++) {
    iterate(timed, timed->iterations);
    double end = MPI_Wtime();
    laps[lap] = end - start;
    start = end;
  }
  MPI_Allreduce(MPI_IN_PLACE, laps, timed->laps, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return median(laps, timed->laps) / (double)timed->iterations;
}

static void fit_turn(timer *timed, double turn, int most_laps) {
  double each = 0, lap = turn / most_laps;
  timed->laps = 1;
  timed->warm_up = 1;
  for (timed->iterations = 1;; timed->iterations *= 4) {
    each = take_turn(timed, false);
    if (each * (double)timed->iterations * 4 < lap) continue;
    each = fmin(each, take_turn(timed, false)); /* one interruption must not shorten every turn */
    if (each * (double)timed->iterations * 4 >= lap) break;
  }
  timed->iterations = (long)fmax(1, lap / each);
  timed->laps = (int)fmax(1, fmin(most_laps, turn / each));
  timed->warm_up = (long)fmax(1, fmin(WARM_PASSES, WARM_TURNS * turn / each));
  timed->warm_up += timed->iterations / 8;
}

static void list_timers(stopwatch *watch, const workload *work) {
  watch->timer_count = work->method_count;
  for (int m = 0; m < work->method_count; m++) {
    const payload *data = work->methods[m].data;
    watch->timers[m].data = data;
    watch->timers[m].method = &work->methods[m];
    if (!data->touch && !data->inner_work) continue;
    int t = work->method_count;
    while (t < watch->timer_count && watch->timers[t].data != data) t++;
    if (t == watch->timer_count) watch->timers[watch->timer_count++].data = data;
    watch->touching[m] = &watch->timers[t];
  }
}

static void order_timers(stopwatch *watch) {
  bool placed[MAX_TIMERS] = {0};
  for (int first = 0, count = 0; first < watch->timer_count; first++)
    for (int t = first; t < watch->timer_count; t++) {
      if (placed[t] || watch->timers[t].data != watch->timers[first].data) continue;
      placed[t] = true;
      watch->order[count++] = &watch->timers[t];
    }
}

static void fit_turns(stopwatch *watch, const workload *work, const machine *host, double seconds) {
  double turn = fmin(longest_turn, seconds / (USUAL_ROUNDS * watch->timer_count));
  int most_laps = host->oversubscribed ? 1 : MAX_LAPS; /* there, interruptions are the cost */
  for (timer *timed = watch->timers; timed < watch->timers + watch->timer_count; timed++) {
    bool library = timed->method && timed->method->role == ROLE_LIBRARY;
    if (library) iterate(timed, work->settling);
    fit_turn(timed, turn, work->renew ? 1 : most_laps);
    if (work->renew || timed->iterations < work->least_lap) timed->iterations = work->least_lap;
    if (library) timed->renew = work->renew;
  }
}

static void run_rounds(stopwatch *watch, const workload *work, machine *host, double seconds) {
  fit_turns(watch, work, host, seconds);
  const payload *cached = NULL;
  double start = MPI_Wtime();
  do {
    int round = watch->rounds++;
    watch->flag[round] = slowest(machine_flag_time(host));
    for (int t = 0; t < watch->timer_count; t++) {
      /* Back and forth, so that no method always follows the same one. */
      timer *timed = watch->order[round % 2 ? watch->timer_count - 1 - t : t];
      timed->seconds[round] = take_turn(timed, timed->data != cached);
      cached = timed->data;
    }
  } while (watch->rounds < MIN_ROUNDS ||
           (watch->rounds < MAX_ROUNDS && slowest(MPI_Wtime() - start) < seconds));
}

static void run_one_lap(stopwatch *watch, long iterations) {
  for (timer *timed = watch->timers; timed < watch->timers + watch->timer_count; timed++) {
    timed->iterations = iterations;
    timed->laps = 1;
    timed->seconds[0] = take_turn(timed, false);
  }
  watch->rounds = 1;
}

static double touch_time(const stopwatch *watch, int m, int round) {
  return watch->touching[m] ? watch->touching[m]->seconds[round] : 0;
}

static double least_time(const stopwatch *watch, int m, int round) {
  double varying = touch_time(watch, m, round) - watch->clocked_seconds;
  return fmax(resolution * varying, 1e-9);
}

static double net_time(const stopwatch *watch, int m, int round) {
  double net = watch->timers[m].seconds[round] - touch_time(watch, m, round);
  return fmax(net, least_time(watch, m, round));
}

static method_time summarise(const stopwatch *watch, int m, int library) {
  double net[MAX_ROUNDS], touch[MAX_ROUNDS], ratio[MAX_ROUNDS];
  int rounds = watch->rounds, unresolved = 0;
  for (int round = 0; round < rounds; round++) {
    net[round] = net_time(watch, m, round);
    touch[round] = touch_time(watch, m, round);
    ratio[round] = net[round] / net_time(watch, library, round);
    unresolved += net[round] <= least_time(watch, m, round);
  }
  method_time time = {.net = median(net, rounds),
                      .touch = median(touch, rounds),
                      .ratio = median(ratio, rounds),
                      .bound = 2 * unresolved >= rounds};
  sort_ascending(ratio, rounds);
  time.unsteady = ratio[rounds - 1 - rounds / 4] > steady_spread * ratio[rounds / 4];
  return time;
}

static int place_of(const workload *work, method_role role) {
  for (int m = 0; m < work->method_count; m++)
    if (work->methods[m].role == role) return m;
  return -1;
}

timing time_workload(const workload *work, machine *host, timing_length length) {
  timing result = {.library = place_of(work, ROLE_LIBRARY),
                   .best_peer = place_of(work, ROLE_PEER),
                   .limit = place_of(work, ROLE_LIMIT)};
  if (result.library < 0 || result.best_peer < 0) cli_fail("%s lacks a method", work->name);
  for (int m = 0; m < work->method_count; m++) verify(work, &work->methods[m], 0);

  stopwatch *watch = allocate(1, sizeof *watch);
  watch->clocked_seconds = work->clocked_seconds;
  list_timers(watch, work);
  order_timers(watch);
  if (length.iterations)
    run_one_lap(watch, length.iterations);
  else
    run_rounds(watch, work, host, length.seconds);
  verify(work, &work->methods[result.library], 1); /* it may have changed its route since */

  for (int m = 0; m < work->method_count; m++) {
    result.methods[m] = summarise(watch, m, result.library);
    if (work->methods[m].role == ROLE_PEER &&
        result.methods[m].ratio < result.methods[result.best_peer].ratio)
      result.best_peer = m;
  }
  result.flag = median(watch->flag, watch->rounds);
  result.rounds = watch->rounds;
  free(watch);
  return result;
}

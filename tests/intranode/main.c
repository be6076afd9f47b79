/* Usage: test_intranode counts|shapes|absent */
#include "tests/intranode/simulator.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { LONG_WORDS = 16384, SHORT_CALLS = 2 * LAT_MAILBOX_DEPTH + 2, LONG_CALLS = 2 };

static lat_locality localities[MOST_MEMBERS];
static const collective *running;
static size_t words;
static int turn;
static bool failed;

static void require(bool condition, const char *text) {
  if (!condition) printf("FAILED: %s, of %zu words: %s\n", running->name, words, text);
  failed |= !condition;
}
#define REQUIRE(condition) require(condition, #condition)

static void make_call(member *m) {
  if (running->is_right(m, words, turn)) return;
  printf("%s of %zu words is wrong on member %d of %d\n", running->name, words, m->mailbox.me,
         m->mailbox.size);
  exit(EXIT_FAILURE);
}

typedef struct {
  int size, domains, cache_size;
  bool round_robin; /* consecutive ranks are in different domains */
} machine;

/* The worst of several calls in a row, with different roots. Earlier calls have filled the slots
 * with their own kind, so that reusing them is counted too, but not what other kinds have left. */
static costs worst_costs(int calls, int calls_before) {
  costs worst = {0};
  for (int call = -calls_before; call < calls; call++, turn++) {
    costs c = simulate(make_call);
    if (call < 0) continue;
    if (c.lines > worst.lines) worst.lines = c.lines;
    if (c.crossing_lines > worst.crossing_lines) worst.crossing_lines = c.crossing_lines;
    if (c.readers > worst.readers) worst.readers = c.readers;
    if (c.steps > worst.steps) worst.steps = c.steps;
    if (c.all_crossing_lines > worst.all_crossing_lines)
      worst.all_crossing_lines = c.all_crossing_lines;
  }
  return worst;
}

static void print_row(const char *length, costs c) {
  printf("  %-5s %-18s %6ld %9ld %8ld %6ld %13ld\n", length, running->name, c.lines,
         c.crossing_lines, c.readers, c.steps, c.all_crossing_lines);
}

static bool follows_hardware(int kind) {
  return kind == BARRIER || kind == SUM || kind == SUM_TO_LEADER || kind == NONBLOCKING ||
         kind == BROADCAST;
}

static void count_short(machine m, int kind) {
  words = 1;
  costs c = worst_costs(SHORT_CALLS, LAT_MAILBOX_DEPTH);
  print_row("short", c);
  long levels = lround(ceil(log2(m.size)));
  long result_lines = running->has_parts ? (long)(m.size * sizeof(uint64_t) / LAT_LINE) : 0;
  REQUIRE(c.lines > 0 && c.lines <= 5 * levels + 3 * result_lines);
  REQUIRE(c.readers > 0 && c.readers <= 3 * levels);
  REQUIRE(c.steps > 0 && c.steps <= 2 * levels);
  if (follows_hardware(kind)) REQUIRE(c.crossing_lines > 0 && c.crossing_lines <= 3L * m.domains);
}

static void count_long(machine m, int kind) {
  words = running->has_parts ? LONG_WORDS / (size_t)m.size : LONG_WORDS;
  costs c = worst_costs(LONG_CALLS, 0);
  print_row("long", c);
  long own_lines = (long)(LONG_WORDS * sizeof(uint64_t) / LAT_LINE);
  REQUIRE(c.lines >= own_lines / 2 && 2 * c.lines <= 5 * own_lines);
  /* However many ranks a domain has, the vector enters it about once, and a sum's about twice. */
  if (follows_hardware(kind)) REQUIRE(c.all_crossing_lines <= 4 * own_lines * m.domains);
}

static void counts(void) {
  static const machine machines[] = {
      {16, 2, 4, false}, {128, 8, 8, false}, {128, 8, 8, true}, {288, 8, 12, false}};
  for (size_t i = 0; i < sizeof machines / sizeof *machines; i++) {
    machine m = machines[i];
    printf("%d ranks in %d domains%s, %d to a cache\n", m.size, m.domains,
           m.round_robin ? " by turns" : "", m.cache_size);
    printf("  %24s %6s %9s %8s %6s %13s\n", "", "lines", "crossing", "readers", "steps",
           "all crossing");
    int domain_size = m.size / m.domains;
    for (int rank = 0; rank < m.size; rank++) {
      int core = m.round_robin ? rank % m.domains * domain_size + rank / m.domains : rank;
      localities[rank] = (lat_locality){core / domain_size, core / m.cache_size};
    }
    open_machine(m.size, localities, LONG_WORDS);
    for (int kind = 0; kind < COLLECTIVE_COUNT; kind++) {
      running = &collectives[kind];
      count_short(m, kind);
      if (kind != BARRIER && kind != NONBLOCKING) count_long(m, kind);
    }
    close_machine();
  }
}

static unsigned shape_seed;

/* With no barrier between the calls, and some members much slower than others. */
static void make_random_calls(member *m) {
  static const size_t lengths[] = {1, 1, 2, 4, 7, 100, 200, 600, LONG_WORDS};
  unsigned seed = shape_seed, own_seed = seed + (unsigned)m->mailbox.me + 1;
  for (int call = 0; call < 60;) {
    const collective *c = &collectives[rand_r(&seed) % COLLECTIVE_COUNT];
    size_t length = lengths[rand_r(&seed) % (sizeof lengths / sizeof *lengths)];
    if (c->has_parts) length = lat_min_size(length, LONG_WORDS / (size_t)m->mailbox.size);
    for (int repeats = length > 100 ? 1 : rand_r(&seed) % 12; repeats; repeats--, call++) {
      for (int nap = rand_r(&own_seed) % 16 ? 0 : 30; nap; nap--) take_turns();
      if (c->is_right(m, length, call)) continue;
      printf("%s of %zu words is wrong in shape %u\n", c->name, length, shape_seed);
      exit(EXIT_FAILURE);
    }
  }
}

static void shapes(void) {
  for (shape_seed = 1; shape_seed <= 24; shape_seed++) {
    unsigned seed = shape_seed;
    int size = shape_seed < 12 ? 1 + (int)shape_seed : 9 + rand_r(&seed) % 70;
    int domains = 1 + rand_r(&seed) % 12, caches = 1 + rand_r(&seed) % 3;
    for (int rank = 0; rank < size; rank++) {
      int domain = rand_r(&seed) % domains * (rand_r(&seed) % 3 > 0) - 1; /* -1 is the largest */
      bool stays = rank && shape_seed % 2 && rand_r(&seed) % 6;
      localities[rank] = stays ? localities[rank - 1]
                               : (lat_locality){domain, domain * caches + rand_r(&seed) % caches};
    }
    open_machine(size, localities, LONG_WORDS);
    simulate(make_random_calls);
    close_machine();
  }
}

static int present;
static bool has_finished;

/* All begin, but only one member polls until it has its result. */
static void sum_with_the_others_away(member *m) {
  lat_nonblocking_reduction sum;
  begin_sum(m, &sum, words, turn);
  while (m->mailbox.me != present && !has_finished) take_turns();
  REQUIRE(finish_sum(m, &sum, turn));
  has_finished = true;
}

static void absent(void) {
  enum { SIZE = 73 };
  running = &collectives[NONBLOCKING];
  words = 9;
  open_machine(SIZE, localities, words);
  for (present = 0; present < SIZE; present++, turn++) {
    has_finished = false;
    simulate(sum_with_the_others_away);
  }
  close_machine();
}

int main(int argc, char **argv) {
  const struct {
    const char *name;
    void (*run)(void);
  } tests[] = {{"counts", counts}, {"shapes", shapes}, {"absent", absent}};
  for (size_t i = 0; argc == 2 && i < sizeof tests / sizeof *tests; i++) {
    if (strcmp(argv[1], tests[i].name) != 0) continue;
    tests[i].run();
    return failed;
  }
  fputs("usage: test_intranode counts|shapes|absent\n", stderr);
  return EXIT_FAILURE;
}

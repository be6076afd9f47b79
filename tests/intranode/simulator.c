#include "tests/intranode/simulator.h"

#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

enum { STACK_BYTES = 128 << 10, MOST_TURNS = 1000000 };

typedef struct {
  uint64_t round, readers[MOST_MEMBERS / 64];
  long reader_count;
  long run, steps; /* of a signal: when it was set, and after how many steps */
} line;

typedef struct {
  ucontext_t context;
  char *stack;
  bool running;
  costs costs;
} coroutine;

static made_up_node node;
static const lat_locality *localities_of;
static line *lines;
static coroutine coroutines[MOST_MEMBERS];
static ucontext_t scheduler;
static void (*running_body)(member *m);
static int current;
static long run;
static lat_pace pace;

/* These two stand in for the library's. */
void lat_relax_slowly(lat_waiter *waiter, bool progressed) {
  (void)waiter, (void)progressed;
  take_turns();
}

const char *lat_last_error(void) { return ""; }
void lat_set_error(const char *format, ...) { (void)format; }

void take_turns(void) { swapcontext(&coroutines[current].context, &scheduler); }

/* -1 for memory that is not a slot. */
static int owner_of(const void *address) {
  size_t offset = (uintptr_t)address - (uintptr_t)node.memory;
  return offset < (size_t)node.size * node.stride ? (int)(offset / node.stride) : -1;
}

static line *line_at(const void *address) {
  return &lines[(size_t)((const char *)address - node.memory) / LAT_LINE];
}

static uint64_t round_at(const char *address, int owner) {
  const member *m = &node.members[owner];
  const lat_mailbox *mailbox = address < m->sums->members[owner].slots ? &m->mailbox : m->sums;
  size_t offset = (size_t)(address - mailbox->members[owner].slots);
  return ((const lat_slot *)(address - offset % mailbox->slot_size))->signal.value;
}

static void note_read(const char *start, size_t bytes) {
  int owner = owner_of(start);
  if (owner < 0 || owner == current || !bytes) return;
  costs *own = &coroutines[current].costs;
  uint64_t round = round_at(start, owner), bit = UINT64_C(1) << current % 64;
  for (line *l = line_at(start); l <= line_at(start + bytes - 1); l++) {
    if (l->round != round) *l = (line){round, .run = l->run, .steps = l->steps};
    if (l->readers[current / 64] & bit) continue;
    l->readers[current / 64] |= bit;
    if (++l->reader_count > own->readers) own->readers = l->reader_count;
    own->lines++;
    own->crossing_lines += localities_of[owner].domain != localities_of[current].domain;
  }
}

void *probe_copy(void *to, const void *from, size_t bytes) {
  note_read(from, bytes);
  return memmove(to, from, bytes);
}

uint64_t probe_load(const _Atomic uint64_t *signal) {
  int owner = owner_of((const void *)signal);
  if (owner < 0 || owner == current) return *signal;
  note_read((const char *)signal, sizeof *signal);
  const line *l = line_at((const void *)signal);
  costs *own = &coroutines[current].costs;
  if (l->run == run && l->steps >= own->steps) own->steps = l->steps + 1;
  return *signal;
}

void probe_store(_Atomic uint64_t *signal, uint64_t value) {
  *signal = value;
  if (owner_of((const void *)signal) < 0) return;
  line *l = line_at((const void *)signal);
  l->run = run;
  l->steps = coroutines[current].costs.steps;
}

void open_machine(int size, const lat_locality localities[], size_t most_words) {
  node = make_node(size, localities, most_words);
  localities_of = localities;
  lines = calloc((size_t)size * node.stride / LAT_LINE, sizeof *lines);
  if (!lines || size > MOST_MEMBERS) abort();
  for (int i = 0; i < size; i++) {
    node.members[i].mailbox.waiter.pace = &pace;
    coroutines[i].stack = malloc(STACK_BYTES);
  }
}

void close_machine(void) {
  for (int i = 0; i < node.size; i++) free(coroutines[i].stack);
  free(lines);
  free_node(&node);
}

static void enter(void) {
  running_body(&node.members[current]);
  coroutines[current].running = false;
}

static void start(coroutine *c) {
  getcontext(&c->context);
  c->context.uc_stack = (stack_t){.ss_sp = c->stack, .ss_size = STACK_BYTES};
  c->context.uc_link = &scheduler;
  makecontext(&c->context, enter, 0);
  c->running = true;
  c->costs = (costs){0};
}

/* False once no member is running. */
static bool give_each_a_turn(void) {
  static int running; /* a local might not survive the switches */
  running = 0;
  for (current = 0; current < node.size; current++) {
    if (coroutines[current].running) swapcontext(&scheduler, &coroutines[current].context);
    running += coroutines[current].running;
  }
  return running;
}

static long greater(long a, long b) { return a > b ? a : b; }

costs simulate(void (*body)(member *m)) {
  running_body = body;
  run++;
  for (int i = 0; i < node.size; i++) start(&coroutines[i]);
  for (long turn = 0; give_each_a_turn(); turn++) {
    if (turn < MOST_TURNS / node.size) continue;
    fputs("the members wait for ever\n", stderr);
    exit(EXIT_FAILURE);
  }
  costs all = {0};
  for (int i = 0; i < node.size; i++) {
    costs own = coroutines[i].costs;
    all = (costs){greater(all.lines, own.lines), greater(all.crossing_lines, own.crossing_lines),
                  greater(all.readers, own.readers), greater(all.steps, own.steps),
                  all.all_crossing_lines + own.crossing_lines};
  }
  return all;
}

#include "core/bench.h"

#include <string.h>

enum { KEY_SECONDS = 0x100, KEY_ONLY, KEY_CSV, KEY_METHODS, MOST_SECONDS = 60 };

static const struct argp_option options[] = {
    {"seconds", KEY_SECONDS, "S", 0, "Time each row for about S seconds (0.15)", 0},
    {"only", KEY_ONLY, "WORDS", 0, "Run the rows whose names hold WORDS; repeat it to narrow", 0},
    {"methods", KEY_METHODS, NULL, 0, "Show every method, not just the best peer", 0},
    {"csv", KEY_CSV, NULL, 0, "Print CSV, with a line for each method", 0},
    {0}};

static error_t parse_option(int key, char *text, struct argp_state *state) {
  bench *run = state->input;
  switch (key) {
  case ARGP_KEY_INIT: run->seconds = 0.15; break;
  case KEY_SECONDS:
    run->seconds = cli_real(state, "--seconds", text);
    if (run->seconds <= 0 || run->seconds > MOST_SECONDS)
      argp_error(state, "--seconds is \"%s\", but must be above 0 and at most %d", text,
                 MOST_SECONDS);
    break;
  case KEY_ONLY:
    if (run->filter_count == MAX_FILTERS)
      argp_error(state, "--only may be given at most %d times", MAX_FILTERS);
    else
      run->filters[run->filter_count++] = text;
    break;
  case KEY_CSV: run->out.csv = true; break;
  case KEY_METHODS: run->out.every_method = true; break;
  default: return ARGP_ERR_UNKNOWN;
  }
  return 0;
}

static const struct argp parser = {.options = options, .parser = parse_option};
const struct argp_child bench_options[] = {{&parser, 0, "Timing and output:", 1}, {0}};

void bench_open(bench *run) {
  machine_open(&run->host);
  run->out.oversubscribed = run->host.oversubscribed;
}

/* Whole words, so that 8^3 does not pick 128^3. */
static bool holds_words(const char *name, const char *words) {
  size_t length = strlen(words);
  for (const char *at = name; *at; at++)
    if ((at == name || at[-1] == ' ') && !strncmp(at, words, length) &&
        (at[length] == ' ' || !at[length]))
      return true;
  return false;
}

bool bench_wants(const bench *run, const workload *work) {
  for (int i = 0; i < run->filter_count; i++)
    if (!holds_words(work->name, run->filters[i])) return false;
  return true;
}

void bench_measure(bench *run, workload *work) {
  timing times = time_workload(work, &run->host, (timing_length){.seconds = run->seconds});
  report_row(&run->out, run->group, work, &times);
  workload_release(work);
}

void bench_skip_group(const bench *run, const char *reason) {
  if (world_rank() == 0) fprintf(stderr, "latbench: skipping %s: %s\n", run->group, reason);
}

void bench_close(bench *run, int worst) {
  machine_close(&run->host);
  if (!run->out.count) cli_fail("no row's name holds all the whole words given with --only");
  report_finish(&run->out, worst);
}

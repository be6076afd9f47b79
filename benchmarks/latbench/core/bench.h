/* A run of rows: the options that all commands share, and the step from a workload to a line. */
#ifndef LATBENCH_BENCH_H
#define LATBENCH_BENCH_H

#include "core/report.h"

enum { MAX_FILTERS = 8 };

typedef struct {
  double seconds;
  const char *filters[MAX_FILTERS];
  int filter_count;
  uint64_t seed;       /* of random shapes */
  int shape_count;     /* in each group of random shapes */
  double work_seconds; /* between begin and complete, in the rows that overlap a set time */
  const char *group;   /* of the rows that come next */
  machine host;
  report out;
} bench;

/** The shared options, as children of a command's parser. Their input is a zeroed `bench`. */
extern const struct argp_child bench_options[];

void bench_open(bench *run);

/** Whether the filters let a row of this name through. Ask before setting it up. */
bool bench_wants(const bench *run, const workload *work);

/** Verifies, times, prints and releases a row. */
void bench_measure(bench *run, workload *work);

/** Says on stderr why the rest of the current group cannot run here. */
void bench_skip_group(const bench *run, const char *reason);

/** Prints the `worst` rows and the summary. Fails if no row ran. */
void bench_close(bench *run, int worst);

#endif

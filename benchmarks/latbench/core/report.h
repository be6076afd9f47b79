/* Tables and CSV, on world rank 0. */
#ifndef LATBENCH_REPORT_H
#define LATBENCH_REPORT_H

#include "core/timing.h"

typedef struct report_entry report_entry;

typedef struct {
  bool csv, every_method, oversubscribed;
  report_entry *entries;
  int count;
} report;

/** Prints a row at once, and keeps it for the summary. `group` must outlive the report. */
void report_row(report *out, const char *group, const workload *work, const timing *times);

/** Prints the `worst` rows and each group's summary, and frees the report. */
void report_finish(report *out, int worst);

#endif

#include "core/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { NAME_WIDTH = 42, CSV_VERSION = 1 };

struct report_entry {
  const char *group;
  char name[TEXT_SIZE], command[TEXT_SIZE];
  double ratio, flag;
  bool bound, unsteady;
};

typedef struct {
  char text[32];
} cell;

static cell microseconds(const method_time *time) {
  cell out;
  double us = time->net * 1e6;
  int decimals = (us < 1) + (us < 10) + (us < 100);
  snprintf(out.text, sizeof out.text, "%s%.*f", time->bound ? "<" : "", decimals, us);
  return out;
}

static cell nanoseconds(double seconds) {
  cell out = {"-"};
  if (seconds > 0) snprintf(out.text, sizeof out.text, "%.0f", seconds * 1e9);
  return out;
}

static cell factor(double ratio) {
  cell out;
  snprintf(out.text, sizeof out.text, ratio < 0.1 ? "%.2gx" : "%.2fx", ratio);
  return out;
}

static cell speed_up(const timing *times) {
  cell out;
  const method_time *peer = &times->methods[times->best_peer];
  const char *marks[2][2] = {{"", "<"}, {">", "?"}};
  snprintf(out.text, sizeof out.text, "%s%s%.20s", peer->unsteady ? "~" : "",
           marks[times->methods[times->library].bound][peer->bound], factor(peer->ratio).text);
  return out;
}

static void print_preamble(const report *out) {
  if (out->csv) {
    cli_print("version,group,row,ranks,oversubscribed,bytes,method,role,microseconds,upper_bound,"
              "touch_microseconds,ratio_to_latcomm,unsteady,flag_nanoseconds,rounds,note\n");
    return;
  }
  cli_print("%d rank%s, %s. Every method is verified. Times are in microseconds.\n", world_size(),
            world_size() == 1 ? "" : "s", mpi_name());
  if (out->oversubscribed)
    cli_print("OVERSUBSCRIBED: there are more ranks than cores, so times show the scheduler.\n");
}

static void print_table_row(const report *out, const workload *work, const timing *times) {
  cell limit = times->limit < 0 ? (cell){"-"} : microseconds(&times->methods[times->limit]);
  cli_print("%-*s %9zu %8s %8s %-12s %8s %8s %7s\n", NAME_WIDTH, work->name, work->bytes,
            microseconds(&times->methods[times->library]).text,
            microseconds(&times->methods[times->best_peer]).text,
            work->methods[times->best_peer].name, speed_up(times).text, limit.text,
            nanoseconds(times->flag).text);
  if (work->note[0]) cli_print("    %s\n", work->note);
  for (int m = 0; out->every_method && m < work->method_count; m++)
    cli_print("    %-14s %8s  after taking off %.3f\n", work->methods[m].name,
              microseconds(&times->methods[m]).text, times->methods[m].touch * 1e6);
}

static void print_csv_row(const report *out, const char *group, const workload *work,
                          const timing *times) {
  static const char *const roles[] = {
      [ROLE_LIBRARY] = "library", [ROLE_PEER] = "peer", [ROLE_LIMIT] = "limit"};
  for (int m = 0; m < work->method_count; m++) {
    const method_time *time = &times->methods[m];
    cli_print("%d,%s,\"%s\",%d,%d,%zu,%s,%s,%.6g,%d,%.6g,%.4g,%d,%s,%d,\"%s\"\n", CSV_VERSION,
              group, work->name, world_size(), out->oversubscribed, work->bytes,
              work->methods[m].name,
              m == times->best_peer ? "best_peer" : roles[work->methods[m].role], time->net * 1e6,
              time->bound, time->touch * 1e6, time->ratio, time->unsteady,
              times->flag > 0 ? nanoseconds(times->flag).text : "", times->rounds, work->note);
  }
}

void report_row(report *out, const char *group, const workload *work, const timing *times) {
  if (!out->count) print_preamble(out);
  if (!out->csv && (!out->count || out->entries[out->count - 1].group != group))
    cli_print("\n%-*s %9s %8s %8s %-12s %8s %8s %7s\n", NAME_WIDTH, group, "bytes", "latcomm",
              "best MPI", "", "ratio", "limit", "flag ns");
  if (out->csv)
    print_csv_row(out, group, work, times);
  else
    print_table_row(out, work, times);

  out->entries = reallocate(out->entries, (size_t)out->count + 1, sizeof *out->entries);
  report_entry *entry = &out->entries[out->count++];
  const method_time *peer = &times->methods[times->best_peer];
  *entry = (report_entry){.group = group,
                          .ratio = peer->ratio,
                          .flag = times->flag,
                          .unsteady = peer->unsteady,
                          .bound = peer->bound || times->methods[times->library].bound};
  append(entry->name, "%s", work->name);
  append(entry->command, "%s", work->command);
  if (!work->command[0]) append(entry->command, "survey --group %s --only '%s'", group, work->name);
}

static int worst_first(const void *a, const void *b) {
  double x = ((const report_entry *)a)->ratio, y = ((const report_entry *)b)->ratio;
  return (x > y) - (x < y);
}

static void print_worst_rows(const report *out, int worst) {
  size_t count = (size_t)out->count;
  report_entry *sorted = allocate(count, sizeof *sorted);
  qsort(memcpy(sorted, out->entries, count * sizeof *sorted), count, sizeof *sorted, worst_first);
  cli_print("\nThe worst rows, and the commands that repeat them:\n");
  for (int i = 0; i < worst && i < out->count; i++)
    cli_print("%7s  flag %4s  latbench %s\n", factor(sorted[i].ratio).text,
              nanoseconds(sorted[i].flag).text, sorted[i].command);
  free(sorted);
}

/* Gives how many rows, from `first` on, are in its group. */
static int print_group_summary(const report_entry *first, int most) {
  const report_entry *worst = first;
  double log_sum = 0, least_flag = first->flag, most_flag = first->flag;
  int count = 0;
  for (; count < most && first[count].group == first->group; count++) {
    const report_entry *entry = &first[count];
    log_sum += log(entry->ratio);
    least_flag = fmin(least_flag, entry->flag);
    most_flag = fmax(most_flag, entry->flag);
    if (entry->ratio < worst->ratio) worst = entry;
  }
  cli_print("%-14s %4d %15s %4s..%-4s %7s  %s\n", first->group, count,
            factor(exp(log_sum / count)).text, nanoseconds(least_flag).text,
            nanoseconds(most_flag).text, factor(worst->ratio).text, worst->name);
  return count;
}

static void print_summary(const report *out) {
  cli_print("\n%-14s %4s %15s %10s %7s%s\n", "group", "rows", "geometric mean", "flag ns", "worst",
            out->oversubscribed ? "  (OVERSUBSCRIBED)" : "");
  for (int i = 0; i < out->count;) i += print_group_summary(&out->entries[i], out->count - i);
  int bounds = 0, unsteady = 0;
  for (int i = 0; i < out->count; i++) {
    bounds += out->entries[i].bound;
    unsteady += out->entries[i].unsteady;
  }
  if (unsteady) cli_print("Rows whose rounds disagree (~), worth repeating: %d\n", unsteady);
  if (bounds)
    cli_print("Rows with a time (<) too small to tell from the touching, counted at that bound: "
              "%d\n",
              bounds);
}

void report_finish(report *out, int worst) {
  if (!out->csv && worst) print_worst_rows(out, worst);
  if (!out->csv) print_summary(out);
  free(out->entries);
}

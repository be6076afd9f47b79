#include "common/rounds.h"

#include "common/job.h"

#include <stdlib.h>
#include <string.h>

double slowest(double seconds) {
  MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return seconds;
}

static int ascending(const void *a, const void *b) {
  double x = *(const double *)a, y = *(const double *)b;
  return (x > y) - (x < y);
}

void sort_ascending(double *values, size_t count) {
  qsort(values, count, sizeof *values, ascending);
}

double median(const double *values, size_t count) {
  double *sorted = allocate(count, sizeof *sorted);
  sort_ascending(memcpy(sorted, values, count * sizeof *sorted), count);
  double middle = (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
  free(sorted);
  return middle;
}

double median_ratio(const double *dividends, const double *divisors, size_t count) {
  double *ratios = allocate(count, sizeof *ratios);
  for (size_t i = 0; i < count; i++) ratios[i] = dividends[i] / divisors[i];
  double middle = median(ratios, count);
  free(ratios);
  return middle;
}

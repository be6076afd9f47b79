#include "core/footprint.h"

#include "core/workload.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

double heap_bytes(void) {
  struct mallinfo2 heap = mallinfo2();
  return (double)(heap.uordblks + heap.hblkhd);
}

double shared_bytes(void) {
  FILE *status = fopen("/proc/self/status", "re");
  char line[TEXT_SIZE];
  double kib = 0;
  while (status && fgets(line, sizeof line, status))
    if (!strncmp(line, "RssShmem:", strlen("RssShmem:"))) kib = strtod(strchr(line, ':') + 1, NULL);
  if (status) fclose(status);
  return kib * 1024;
}

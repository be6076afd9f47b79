/* What the cores under the job can do, apart from any library. */
#ifndef LATBENCH_MACHINE_H
#define LATBENCH_MACHINE_H

#include "core/workload.h"

#include <stdatomic.h>

typedef struct {
  bool oversubscribed;    /* some node has more ranks than cores */
  int threads;            /* that every rank may use and has cores for; at least 1 */
  double memory_per_rank; /* bytes that every rank has */
  bool paired;            /* ranks 0 and 1 share memory, and have a core each */
  lat_grid *grid;
  _Atomic uint64_t *my_flag, *peer_flag; /* on the pair only */
  uint64_t trades;
  workload resources;
} machine;

/* All collective over the world. */

void machine_open(machine *host);
void machine_close(machine *host);

/** Seconds for ranks 0 and 1 to trade a flag; 0 on other ranks, and unless `paired`. */
double machine_flag_time(machine *host);

/** Adds the limit to a row, if `paired`: ranks 0 and 1 trade a flag, and each copies `bytes`
 *  from the other with memcpy. */
void machine_add_limit(machine *host, workload *work, size_t bytes);

#endif

/* The MPI job that a program runs in: its ranks, its MPI and its memory. */
#ifndef BENCHMARKS_JOB_H
#define BENCHMARKS_JOB_H

#include <latcomm.h>

int world_rank(void);
int world_size(void);

/** Such as "Open MPI v4.1.4". MPI need not have been started. */
const char *mpi_name(void);

/** As calloc and reallocarray, but they end the job where memory is short. */
void *allocate(size_t count, size_t size);
void *reallocate(void *memory, size_t count, size_t size);

/** Bytes of physical memory on this rank's node. */
double node_memory(void);

/** Collective. The least share of its node's memory that any rank has. */
double least_memory_share(lat_grid *grid);

/** Collective. The most, over the ranks, of `bytes` over the rank's share of its node's memory. Ask
 *  before allocating: Linux grants more than it has, and kills the job later. */
double memory_load(lat_grid *grid, double bytes);

#endif

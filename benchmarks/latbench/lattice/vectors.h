/* What the rows of the lattice layer share: a ring of all ranks, and contiguous buffers. */
#ifndef LATBENCH_VECTORS_H
#define LATBENCH_VECTORS_H

#include "core/bench.h"
#include "core/buffers.h"

enum { MOST_MESSAGE_BYTES = 2 << 20 };

typedef struct {
  lat_grid *grid;
  MPI_Comm comm;             /* of the ranks along the grid's last axis */
  int rank;                  /* in the grid */
  int first, size, up, down; /* grid ranks along that axis: `size` of them from `first` on */
  double *in, *out;          /* one and the same for a call that works in place */
  size_t count;              /* doubles in a message */
  size_t length;             /* doubles in each buffer */
  int root;
  payload data;
} vectors;

typedef struct {
  size_t messages; /* in each buffer; 0: 1 */
  bool in_place;
  bool shared; /* from lat_alloc, not malloc */
  bool (*check)(void *state, int salt);
} vectors_desc;

/** Names a row after its job and size. False if it is not wanted. */
bool start_row(const bench *run, workload *work, const char *job, size_t bytes);

/* What these give lasts as long as the row. */

lat_grid *make_ring(workload *work);

/** Messages of `work->bytes`. `in` is filled with the rank's known values, and rewritten; `out`
 *  is read. */
vectors *make_vectors(workload *work, lat_grid *grid, vectors_desc desc);

/** Adds a method whose plan is the vectors. */
static inline void add_on(workload *work, const char *name, method_role role, vectors *on,
                          void (*run)(void *plan)) {
  workload_add(work, name, role, &on->data, run, on);
}

/** The send buffer of an MPI reduction. */
static inline const void *terms_of(const vectors *on) {
  return on->in == on->out ? MPI_IN_PLACE : on->in;
}

/** The root goes round, so that a run of calls cannot hide its latency in a pipeline. */
static inline int next_root(vectors *on) {
  if (++on->root == on->size) on->root = 0;
  return on->root;
}

/** Whether two buffers with a block of `bytes` for each rank fit in memory. */
static inline bool has_room_for_blocks(const bench *run, size_t bytes) {
  return 2.0 * (double)bytes * world_size() <= run->host.memory_per_rank / 4;
}

/** Calls `row` for sizes from 8 B to 2 MiB, and for 8 MiB and 32 MiB where memory allows. */
void for_message_sizes(bench *run, void (*row)(bench *run, size_t bytes));

#endif

/* The protocols by which a message can travel, and a grid's record of them. */
#ifndef LAT_PROTOCOL_H
#define LAT_PROTOCOL_H

#include "lattice/context/context.h"
#include "lattice/core/sizes.h"
#include "shm/memory/roughly.h"

typedef enum {
  LAT_EAGER,      /* packed into a slot, a buffer in shared memory, and unpacked from it */
  LAT_PIPELINE,   /* the same in pieces that stay in cache, while both ends wait */
  LAT_RENDEZVOUS, /* one copy between the users' buffers, by whichever end claims it */
  LAT_BY_MPI,
  LAT_PROTOCOL_COUNT
} lat_protocol;

/** A smaller message on a node is not worth negotiating a protocol for, since that moves more cache
 *  lines between the cores. */
#define LAT_LEAST_LARGE_BYTES LAT_ROUGHLY((size_t)64 << 10)

struct lat_protocols {
  /* For tests and measurements: LATCOMM_PROTOCOL=NAME takes that protocol wherever it can serve,
   * and LATCOMM_PROTOCOL=no-NAME only where no other can. */
  bool avoided[LAT_PROTOCOL_COUNT];
  /* The way that won the last trial, for lat_tuner::remembered. The indices are whether the message
   * goes through MPI, log2 of its bytes, and log2 of the bytes of its contiguous runs. */
  uint8_t remembered[2][64][16];
  double latency;     /* between nodes, in seconds; a rough measure (network.c) */
  size_t piece_bytes; /* that MPI sends eagerly, or 0; on a single node, only a guess */
  int first_way; /* for tests: unless 0, the lat_mpi_way that duplexes start with if they can */
  uint64_t sent[LAT_PROTOCOL_COUNT]; /* messages to other ranks */
};

lat_status lat_protocols_init(lat_protocols *protocols);

static inline bool lat_may_use(const lat_grid *grid, lat_protocol protocol) {
  return !grid->protocols->avoided[protocol];
}

static inline uint8_t *lat_remembered_way(const lat_grid *grid, bool by_mpi, size_t bytes,
                                          size_t run_bytes) {
  return &grid->protocols->remembered[by_mpi][lat_size_class(bytes)]
                                     [lat_size_class(run_bytes < 1 << 15 ? run_bytes : 1 << 15)];
}

static inline void lat_count_sent(lat_grid *grid, lat_protocol protocol, size_t bytes) {
  grid->protocols->sent[protocol]++;
  *(protocol == LAT_BY_MPI ? &grid->traffic.mpi_bytes : &grid->traffic.shared_bytes) += bytes;
  if (protocol == LAT_RENDEZVOUS) grid->traffic.direct_bytes += bytes;
}

#endif

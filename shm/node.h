/* The ranks of a communicator that share a node. Functions here return MPI error codes. A node is
 * whole only if all its ranks succeed in making it; release it either way. */
#ifndef LAT_SHM_NODE_H
#define LAT_SHM_NODE_H

#include "shm/vote.h"

typedef struct {
  MPI_Comm comm;
  int rank, size;
  int *members; /* ranks in the parent communicator, ascending */
} lat_node;

/** Collective over `parent`. A `limit` above 0 cuts each real node into nodes of that many ranks.
 */
int lat_node_discover(MPI_Comm parent, int limit, lat_node *node);

/** Collective over `whole`, a node's communicator. The ranks that give the same `part` become a
 *  node, whose members are the `rank` that each gives. */
int lat_node_divide(MPI_Comm whole, int part, int rank, lat_node *node);
void lat_node_release(lat_node *node);

static inline bool lat_node_all(const lat_node *node, bool mine) {
  return lat_all(node->comm, mine) && mine;
}

/** The position of `rank` in an ascending list, or -1. */
int lat_find_rank(const int *ranks, int count, int rank);

#endif

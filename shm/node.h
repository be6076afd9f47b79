/* The ranks of a communicator that share a node. Functions here return MPI error codes. */
#ifndef LAT_SHM_NODE_H
#define LAT_SHM_NODE_H

#include "shm/vote.h"

typedef struct {
  MPI_Comm comm;
  int rank, size;
  int *members; /* ranks in the parent communicator, ascending */
} lat_node;

/** Collective over `parent`. A `limit` above 0 cuts each real node into nodes of that many ranks.
 *  The node is whole only if all ranks succeed. Either way, release the node with lat_node_release.
 */
int lat_node_discover(MPI_Comm parent, int limit, lat_node *node);
void lat_node_release(lat_node *node);

static inline bool lat_node_all(const lat_node *node, bool mine) {
  return lat_all(node->comm, mine) && mine;
}

/** The position of `rank` in an ascending list, or -1. */
int lat_find_rank(const int *ranks, int count, int rank);

#endif

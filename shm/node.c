#include "shm/node.h"

#include <stdlib.h>

static int list_members(lat_node *node, int rank) {
  MPI_Comm_rank(node->comm, &node->rank);
  MPI_Comm_size(node->comm, &node->size);
  node->members = calloc((size_t)node->size, sizeof(int));
  if (!lat_node_all(node, node->members)) return node->members ? MPI_SUCCESS : MPI_ERR_NO_MEM;
  return MPI_Allgather(&rank, 1, MPI_INT, node->members, 1, MPI_INT, node->comm);
}

int lat_node_divide(MPI_Comm whole, int part, int rank, lat_node *node) {
  *node = (lat_node){.comm = MPI_COMM_NULL};
  int code = MPI_Comm_split(whole, part, rank, &node->comm);
  return lat_all(whole, !code) ? list_members(node, rank) : code;
}

int lat_node_discover(MPI_Comm parent, int limit, lat_node *node) {
  *node = (lat_node){.comm = MPI_COMM_NULL};
  int code = MPI_Comm_split_type(parent, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node->comm);
  if (!lat_all(parent, !code)) return code;
  int rank = 0, node_rank = 0;
  MPI_Comm_rank(parent, &rank);
  if (!limit) return list_members(node, rank);

  MPI_Comm whole = node->comm;
  MPI_Comm_rank(whole, &node_rank);
  code = lat_node_divide(whole, node_rank / limit, rank, node);
  MPI_Comm_free(&whole);
  return code;
}

void lat_node_release(lat_node *node) {
  if (node->comm != MPI_COMM_NULL) MPI_Comm_free(&node->comm);
  free(node->members);
  node->members = NULL;
}

int lat_find_rank(const int *ranks, int count, int rank) {
  int low = 0, high = count;
  if (count && ranks[count - 1] - ranks[0] == count - 1) /* consecutive, as they mostly are */
    return rank >= ranks[0] && rank <= ranks[count - 1] ? rank - ranks[0] : -1;
  while (low < high) {
    int middle = (low + high) / 2;
    if (ranks[middle] == rank) return middle;
    if (ranks[middle] < rank)
      low = middle + 1;
    else
      high = middle;
  }
  return -1;
}

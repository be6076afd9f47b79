#include "shm/node.h"

#include <stdlib.h>

/* Local, so that a rank that fails here holds up nobody. */
static int list_members(MPI_Comm parent, lat_node *node) {
  node->members = calloc(2 * (size_t)node->size, sizeof(int));
  if (!node->members) return MPI_ERR_NO_MEM;
  int *node_ranks = node->members + node->size;
  for (int i = 0; i < node->size; i++) node_ranks[i] = i;

  MPI_Group all = MPI_GROUP_NULL, here = MPI_GROUP_NULL;
  int code = MPI_Comm_group(parent, &all);
  if (!code) code = MPI_Comm_group(node->comm, &here);
  if (!code) code = MPI_Group_translate_ranks(here, node->size, node_ranks, all, node->members);
  if (all != MPI_GROUP_NULL) MPI_Group_free(&all);
  if (here != MPI_GROUP_NULL) MPI_Group_free(&here);
  return code;
}

int lat_node_discover(MPI_Comm parent, int limit, lat_node *node) {
  *node = (lat_node){.comm = MPI_COMM_NULL};
  int code = MPI_Comm_split_type(parent, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node->comm);
  if (!lat_all(parent, !code)) return code;
  MPI_Comm_rank(node->comm, &node->rank);
  MPI_Comm_size(node->comm, &node->size);

  if (limit > 0 && limit < node->size) {
    MPI_Comm whole = node->comm;
    node->comm = MPI_COMM_NULL;
    int split = MPI_Comm_split(whole, node->rank / limit, 0, &node->comm);
    MPI_Comm_free(&whole);
    if (split) return split;
    MPI_Comm_rank(node->comm, &node->rank);
    MPI_Comm_size(node->comm, &node->size);
  }
  return list_members(parent, node);
}

void lat_node_release(lat_node *node) {
  if (node->comm != MPI_COMM_NULL) MPI_Comm_free(&node->comm);
  free(node->members);
  node->members = NULL;
}

int lat_find_rank(const int *ranks, int count, int rank) {
  int low = 0, high = count;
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

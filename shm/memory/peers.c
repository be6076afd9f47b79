#include "shm/memory/peers.h"

#include <stdlib.h>

/* Each rank tries only the next. The right to open goes by user and namespace, so where it holds
 * all round the ring, it holds for every pair. */
void lat_peers_open(lat_peers *peers, const lat_node *node) {
  *peers = (lat_peers){calloc((size_t)node->size, sizeof *peers->files),
                       calloc((size_t)node->size, sizeof *peers->chunks)};
  lat_nameless_file own = lat_local_file();
  if (lat_node_all(node, peers->files && peers->chunks && own.descriptor >= 0)) {
    int code =
        MPI_Allgather(&own, sizeof own, MPI_BYTE, peers->files, sizeof own, MPI_BYTE, node->comm);
    if (lat_node_all(
            node, !code && lat_nameless_is_reachable(&peers->files[(node->rank + 1) % node->size])))
      return;
  }
  lat_peers_close(peers, node);
}

void lat_peers_close(lat_peers *peers, const lat_node *node) {
  for (int member = 0; peers->chunks && member < node->size; member++) {
    char **chunks = peers->chunks[member];
    for (int k = 0; chunks && k < LAT_LOCAL_OFFSET_BITS; k++)
      if (chunks[k]) lat_chunk_unmap(chunks[k], k);
    free((void *)chunks);
  }
  free((void *)peers->chunks);
  free(peers->files);
  *peers = (lat_peers){0};
}

char *lat_peers_at(const lat_peers *peers, int member, uint64_t offset) {
  if (!peers->chunks[member]) peers->chunks[member] = calloc(LAT_LOCAL_OFFSET_BITS, sizeof(char *));
  int k = lat_chunk_of(offset);
  if (!peers->chunks[member] || k < LAT_FIRST_CHUNK) return NULL;
  char **base = &peers->chunks[member][k];
  if (!*base) *base = lat_chunk_map(&peers->files[member], k);
  return *base ? *base + (offset - lat_chunk_bytes(k)) : NULL;
}

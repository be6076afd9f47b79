#include "shm/memory/peers.h"

#include <stdlib.h>

struct lat_peer_view {
  lat_local_header *header;
  struct {
    char *base; /* NULL until used */
    uint64_t generation;
  } chunks[LAT_LOCAL_OFFSET_BITS];
};

/* Each rank tries only the next. The right to open goes by user and namespace, so where it holds
 * all round the ring, it holds for every pair. */
void lat_peers_open(lat_peers *peers, const lat_node *node) {
  *peers = (lat_peers){calloc((size_t)node->size, sizeof *peers->files),
                       calloc((size_t)node->size, sizeof(lat_peer_view *))};
  lat_nameless_file own = lat_local_file();
  if (lat_node_all(node, peers->files && peers->views && own.descriptor >= 0)) {
    int code =
        MPI_Allgather(&own, sizeof own, MPI_BYTE, peers->files, sizeof own, MPI_BYTE, node->comm);
    if (lat_node_all(
            node, !code && lat_nameless_is_reachable(&peers->files[(node->rank + 1) % node->size])))
      return;
  }
  lat_peers_close(peers, node);
}

void lat_peers_close(lat_peers *peers, const lat_node *node) {
  for (int member = 0; peers->views && member < node->size; member++) {
    lat_peer_view *view = peers->views[member];
    if (!view) continue;
    for (int k = 0; k < LAT_LOCAL_OFFSET_BITS; k++)
      if (view->chunks[k].base) lat_chunk_unmap(view->chunks[k].base, k);
    lat_local_header_unmap(view->header);
    free(view);
  }
  free((void *)peers->views);
  free(peers->files);
  *peers = (lat_peers){0};
}

char *lat_peers_at(const lat_peers *peers, int member, uint64_t offset) {
  if (!peers->views[member]) peers->views[member] = calloc(1, sizeof(lat_peer_view));
  lat_peer_view *view = peers->views[member];
  int k = lat_chunk_of(offset);
  if (!view || k < LAT_FIRST_CHUNK) return NULL;
  if (!view->header) view->header = lat_local_header_map(&peers->files[member]);
  if (!view->header) return NULL;

  char **base = &view->chunks[k].base;
  uint64_t generation = view->header->generations[k];
  if (!*base || view->chunks[k].generation != generation) {
    if (*base) lat_chunk_unmap(*base, k);
    *base = lat_chunk_map(&peers->files[member], k);
    view->chunks[k].generation = generation;
  }
  return *base ? *base + (offset - lat_chunk_bytes(k)) : NULL;
}

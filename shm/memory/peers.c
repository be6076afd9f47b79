#include "shm/memory/peers.h"

#include "shm/memory/limits.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static bool do_nothing(int descriptor, void *context) {
  (void)descriptor, (void)context;
  return true;
}

/* A write at an offset past the writer's own ulimit -f would end it. */
static bool can_reach(const lat_local_file *file) {
  return file->size_limit <= lat_file_size_limit() && lat_local_visit(file, do_nothing, NULL);
}

/* Each rank tries only the next. The right to open goes by user and namespace, so where it holds
 * all round the ring, it holds for every pair. */
void lat_peers_open(lat_peers *peers, const lat_node *node) {
  *peers = (lat_peers){calloc((size_t)node->size, sizeof *peers->files),
                       calloc((size_t)node->size, sizeof *peers->chunks)};
  lat_local_file own = lat_local_describe();
  if (lat_node_all(node, peers->files && peers->chunks && own.descriptor >= 0)) {
    int code =
        MPI_Allgather(&own, sizeof own, MPI_BYTE, peers->files, sizeof own, MPI_BYTE, node->comm);
    if (lat_node_all(node, !code && can_reach(&peers->files[(node->rank + 1) % node->size])))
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

typedef struct {
  int chunk;
  char **base;
} mapping;

static bool map(int descriptor, void *context) {
  const mapping *m = context;
  *m->base = lat_chunk_map(descriptor, m->chunk);
  return *m->base;
}

char *lat_peers_at(const lat_peers *peers, int member, uint64_t offset) {
  if (!peers->chunks[member]) peers->chunks[member] = calloc(LAT_LOCAL_OFFSET_BITS, sizeof(char *));
  int k = lat_chunk_of(offset);
  if (!peers->chunks[member] || k < LAT_FIRST_CHUNK) return NULL;
  char **base = &peers->chunks[member][k];
  if (!*base && !lat_local_visit(&peers->files[member], map, &(mapping){k, base})) return NULL;
  return *base + (offset - lat_chunk_bytes(k));
}

typedef struct {
  uint64_t offset;
  char *to;
  const char *from;
  size_t bytes;
} copying;

static bool copy(int descriptor, void *context) {
  const copying *c = context;
  if (!c->to && c->offset + c->bytes > lat_file_size_limit()) return false;
  for (size_t done = 0; done < c->bytes;) {
    off_t at = (off_t)(c->offset + done);
    ssize_t moved = c->to ? pread(descriptor, c->to + done, c->bytes - done, at)
                          : pwrite(descriptor, c->from + done, c->bytes - done, at);
    if (moved == 0 || (moved < 0 && errno != EINTR)) return false;
    if (moved > 0) done += (size_t)moved;
  }
  return true;
}

bool lat_peers_copy(const lat_peers *peers, int member, uint64_t offset, void *to, const void *from,
                    size_t bytes) {
  return lat_local_visit(&peers->files[member], copy, &(copying){offset, to, from, bytes});
}

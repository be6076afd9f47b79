/* The local memory of a node's ranks, as one of them sees it. A chunk is mapped at its first use,
 * so a rank's address space grows with its own peers only. One thread at a time. */
#ifndef LAT_SHM_PEERS_H
#define LAT_SHM_PEERS_H

#include "shm/memory/local.h"
#include "shm/node.h"

typedef struct lat_peer_view lat_peer_view;

typedef struct {
  lat_nameless_file *files; /* by node rank; NULL unless all ranks can open each other's */
  lat_peer_view **views;    /* by node rank; NULL until used */
} lat_peers;

/** Collective over the node, and all its ranks get the same answer in `files`. */
void lat_peers_open(lat_peers *peers, const lat_node *node);
void lat_peers_close(lat_peers *peers, const lat_node *node);

/** The address here of an offset in another rank's file. NULL if it cannot be mapped. */
char *lat_peers_at(const lat_peers *peers, int member, uint64_t offset);

#endif

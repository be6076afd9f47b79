/* A made-up node of two ranks, on which threads run the real channels. */
#ifndef TEST_NODE_H
#define TEST_NODE_H

#include "lattice/transport/endpoints.h"
#include "tests/threads/threads.h"

/** Before the threads start. Their grids then share an arena. */
void open_node(void);

/** Zeroed memory in the arena. Not for use while the threads run. */
char *take_shared(size_t bytes);

/** Called by a thread, whose grid it is from then on. */
lat_grid *grid_of(const actor *a);

/** How many messages rank 0 has sent by the protocol. */
uint64_t sent_by(lat_protocol protocol);

#endif

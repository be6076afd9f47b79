/* Setting up the mailboxes. */
#include "lattice/exchange/exchange.h"
#include "lattice/grid/grid.h"

#include <stdlib.h>

/* Two of the largest pooled messages each way, with the two before them not yet taken. */
#define POOL_BYTES (4 * LAT_LARGE_BYTES)

/* Besides grid neighbours, a crowded node links the ranks this near in its order. */
#define NEAR_RANKS ((LAT_MAX_MAILBOXES - 1 - 2 * LAT_MAX_DIMS) / 2)

static bool is_neighbour(const lat_grid *grid, int rank) {
  for (int axis = 0; axis < grid->desc.ndims; axis++) {
    int below = 0, above = 0;
    if (lat_shifted_ranks(grid, axis, 1, &below, &above) == LAT_OK &&
        (rank == below || rank == above))
      return true;
  }
  return false;
}

/* Symmetric, so both ends choose alike. */
static bool gets_ring(const lat_grid *grid, int member) {
  const lat_node *node = &grid->node;
  if (member == node->rank) return false;
  int apart = abs(member - node->rank);
  return node->size <= LAT_MAX_MAILBOXES || apart <= NEAR_RANKS ||
         node->size - apart <= NEAR_RANKS || is_neighbour(grid, node->members[member]);
}

static lat_mailbox *add_mailbox(lat_mailroom *room, int peer) {
  lat_mailbox *box = &room->boxes[room->count];
  room->peers[room->count++] = peer;
  *box = (lat_mailbox){.peer = peer, .waiting_end = &box->waiting, .parked_end = &box->parked};
  return box;
}

typedef struct {
  lat_ref ring, pool;
} address;

/* Collective over the node. A rank's memory holds the rings that it writes, then its pool. */
static lat_status connect_rings(lat_grid *grid, address *mine, address *theirs) {
  const lat_node *node = &grid->node;
  lat_mailroom *room = &grid->mailroom;
  size_t ring_count = 0;
  for (int member = 0; member < node->size; member++) ring_count += gets_ring(grid, member);
  size_t committed = ring_count * sizeof(lat_ring) + LAT_POOL_HEADER_BYTES;
  lat_ring *rings = lat_arena_alloc(&grid->arena, committed + POOL_BYTES, committed);
  if (!rings) {
    add_mailbox(room, grid->rank);
    return LAT_OK;
  }
  lat_pool_init(&room->pool, rings + ring_count, POOL_BYTES);

  for (int member = 0; member < node->size; member++)
    if (gets_ring(grid, member))
      mine[member] = (address){lat_arena_ref(&grid->arena, rings++, 1),
                               lat_arena_ref(&grid->arena, room->pool.memory, 1)};
  LAT_TRY(LAT_MPI(MPI_Alltoall(mine, sizeof(address), MPI_BYTE, theirs, sizeof(address), MPI_BYTE,
                               node->comm)));
  for (int member = 0; member < node->size; member++) {
    if (member == node->rank) add_mailbox(room, grid->rank);
    if (!mine[member].ring) continue;
    lat_mailbox *box = add_mailbox(room, node->members[member]);
    box->out.ring = (lat_ring *)lat_arena_at(&grid->arena, mine[member].ring);
    box->in.ring = (lat_ring *)lat_arena_at(&grid->arena, theirs[member].ring);
    box->peer_pool = lat_arena_at(&grid->arena, theirs[member].pool);
  }
  return LAT_OK;
}

lat_status lat_mailroom_open(lat_grid *grid) {
  address *addresses = calloc(2 * (size_t)grid->node.size, sizeof *addresses);
  lat_status status = lat_grid_agree(grid, addresses ? LAT_OK : LAT_OUT_OF_MEMORY("the mailboxes"));
  if (status == LAT_OK)
    status = lat_grid_agree(grid, connect_rings(grid, addresses, addresses + grid->node.size));
  free(addresses);
  return status;
}

void lat_mailroom_close(lat_grid *grid) {
  lat_mailroom *room = &grid->mailroom;
  for (lat_mailbox *box = room->boxes; box < room->boxes + room->count; box++) {
    while (box->parked) {
      lat_parked *parked = box->parked;
      box->parked = parked->next;
      free(parked);
    }
  }
  lat_pool_release(&room->pool);
}

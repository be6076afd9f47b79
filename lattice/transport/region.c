/* A rank's region is its shared memory for tagged messages: the tables for what it sends, and its
 * pool of slots. Pages are committed only when they are used, so the memory grows with the number
 * of a rank's own peers, and not with the size of the node. */
#include "lattice/transport/endpoints.h"
#include "shm/memory/limits.h"
#include "shm/memory/pages.h"

#include <stdlib.h>

#define TABLE_BYTES (LAT_CELLS * sizeof(lat_cell))

/* What the signal of a table says. */
enum { UNUSED, BEING_BACKED, BACKED, NO_MEMORY };

size_t lat_region_header_bytes(int node_size) {
  return lat_round_up((size_t)node_size * sizeof(lat_signal), LAT_LINE_PAIR);
}

static size_t table_offset(int node_size, int receiver) {
  return lat_region_header_bytes(node_size) + (size_t)receiver * TABLE_BYTES;
}

/* Room for four of the largest messages: two in flight, and two earlier ones that have not been
 * received. Every rank maps all the node's pools, so under ulimit -v they shrink to leave room for
 * other shared memory. */
static size_t pool_bytes(int node_size) {
  return lat_min_size(4 * LAT_MOST_SLOT_BYTES, lat_address_space_limit() / 16 / (size_t)node_size);
}

size_t lat_region_bytes(int node_size) {
  return table_offset(node_size, node_size) + pool_bytes(node_size);
}

void lat_pool_init_in_region(lat_pool *pool, char *region, int node_size) {
  lat_pool_init(pool, region + table_offset(node_size, node_size), pool_bytes(node_size));
}

/* Whichever end comes first commits the table's pages. It publishes whether that succeeded, so that
 * both ends choose the same route. */
static lat_cell *open_table(lat_grid *grid, int sender, int receiver) {
  char *region = lat_arena_at(&grid->arena, grid->endpoints->regions[sender]);
  char *table = region + table_offset(grid->node.size, receiver);
  lat_signal *signal = (lat_signal *)region + receiver;
  if (lat_signal_compare_swap(signal, UNUSED, BEING_BACKED)) {
    bool backed = lat_pages_commit(table, TABLE_BYTES);
    if (backed) memset(table, 0, TABLE_BYTES);
    lat_signal_set(signal, backed ? BACKED : NO_MEMORY);
  }
  for (lat_waiter waiter = {.pace = &grid->pace}; lat_signal_get(signal) == BEING_BACKED;)
    lat_relax(&waiter);
  return lat_signal_get(signal) == BACKED ? (lat_cell *)table : NULL;
}

static lat_status connect(lat_grid *grid, int member) {
  lat_endpoint *endpoint = grid->endpoints->peers[member] = calloc(1, sizeof *endpoint);
  if (!endpoint) return LAT_OUT_OF_MEMORY("an endpoint");
  endpoint->out.cells = open_table(grid, grid->node.rank, member);
  endpoint->in.cells = open_table(grid, member, grid->node.rank);
  return LAT_OK;
}

lat_status lat_choose_route(lat_operation *operation, bool sends) {
  lat_grid *grid = operation->buffer.grid;
  lat_endpoints *all = grid->endpoints;
  operation->route = lat_route_to(grid, operation->peer);
  if (operation->route != LAT_ROUTE_SHARED) return LAT_OK;
  int member = lat_find_rank(grid->node.members, grid->node.size, operation->peer);
  if (!all->peers[member]) LAT_TRY(connect(grid, member));
  lat_table *table = sends ? &all->peers[member]->out : &all->peers[member]->in;
  if (!table->cells) {
    operation->route = LAT_ROUTE_MPI;
    return LAT_OK;
  }

  uint8_t **page = &table->sequences[(unsigned)operation->tag / LAT_TAGS_A_PAGE];
  if (!*page) *page = calloc(LAT_TAGS_A_PAGE, sizeof **page);
  if (!*page) return LAT_OUT_OF_MEMORY("an endpoint");
  operation->sequence = *page + (unsigned)operation->tag % LAT_TAGS_A_PAGE;
  operation->table = table;
  return LAT_OK;
}

void lat_endpoint_free(lat_endpoint *endpoint) {
  for (size_t i = 0; endpoint && i < sizeof endpoint->in.sequences / sizeof(uint8_t *); i++) {
    free(endpoint->out.sequences[i]);
    free(endpoint->in.sequences[i]);
  }
  free(endpoint);
}

char *lat_take_slot(const lat_operation *operation, lat_ref *ref) {
  lat_grid *grid = operation->buffer.grid;
  const lat_message *message = &operation->message;
  char *slot = lat_pool_take(&grid->endpoints->pool, operation->buffer.capacity, message->signal,
                             lat_state_word(message->serial, LAT_FINISHED));
  if (slot) *ref = lat_arena_segment_ref(&grid->arena, slot, 1);
  return slot;
}

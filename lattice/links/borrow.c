/* Which links borrow the buffers of their messages, and the borrowing in each round. */
#include "lattice/links/links.h"

/* Touches the buffer that the first round is likely to get, so that the round has no page
 * faults. */
static lat_buffer_pool *made_ready(lat_buffer_pool *pool, size_t bytes) {
  if (!pool) return NULL;
  lat_pooled_buffer buffer = lat_borrow_buffer(pool);
  memset(buffer.data, 0, bytes);
  lat_give_back_buffer(pool, buffer);
  return pool;
}

static void leave_shared_pools(lat_links *links) {
  for (lat_link_end *end = links->ends; end < links->ends + links->count; end++) {
    lat_leave_pool(end->pool);
    end->pool = NULL;
    end->duplex.borrows = false;
  }
  links->borrows = false;
}

void lat_links_join_shared_pools(lat_links *links, size_t least_bytes) {
  lat_grid *grid = links->grid;
  bool joined = true;
  for (lat_link_end *end = links->ends; joined && end < links->ends + links->count; end++) {
    const lat_link *spec = &end->spec;
    size_t bytes = spec->send_bytes > spec->recv_bytes ? spec->send_bytes : spec->recv_bytes;
    if (lat_link_route(end) != LAT_ROUTE_SHARED || end->duplex.checked || bytes < least_bytes)
      continue;
    end->pool = made_ready(lat_join_shared_pool(grid, spec->peer, bytes), bytes);
    joined = end->duplex.borrows = links->borrows = end->pool != NULL;
  }
  if (grid->arena.usable && !lat_node_all(&grid->node, joined)) leave_shared_pools(links);
}

/* Gives the bytes of all messages through MPI, and places them in `buffer` unless it is NULL. */
static size_t share_out(lat_links *links, char *buffer) {
  size_t used = 0;
  for (lat_link_end *end = links->ends; end < links->ends + links->count; end++)
    for (int i = 0; i < 2 && lat_link_route(end) == LAT_ROUTE_MPI; i++) {
      lat_duplex_half *half = i ? &end->duplex.in : &end->duplex.out;
      if (buffer) half->borrowed = buffer + used;
      used += lat_round_up(half->capacity, LAT_LINE_PAIR);
    }
  return used;
}

/* The checking mode uses no pool, since a message must lie right after the checksum in its slot. */
lat_status lat_links_join_mpi_pool(lat_links *links) {
  size_t bytes = share_out(links, NULL);
  if (bytes < LAT_LEAST_LARGE_BYTES || links->grid->observer.checking) return LAT_OK;
  links->mpi_pool = made_ready(lat_join_private_pool(bytes), bytes);
  if (!links->mpi_pool) return LAT_OUT_OF_MEMORY("the buffers of a plan");
  for (lat_link_end *end = links->ends; end < links->ends + links->count; end++)
    end->duplex.borrows |= lat_link_route(end) == LAT_ROUTE_MPI;
  links->borrows = true;
  return LAT_OK;
}

bool lat_mpi_holds_a_message(const lat_links *links) {
  for (int i = 0; i < links->count; i++)
    if (links->ends[i].duplex.out.is_left_with_mpi) return true;
  return false;
}

void lat_links_leave_pools(lat_links *links) {
  leave_shared_pools(links);
  if (!lat_mpi_holds_a_message(links)) lat_leave_pool(links->mpi_pool);
}

void lat_links_borrow(lat_links *links) {
  if (links->mpi_pool)
    share_out(links, links->mpi_buffer = lat_borrow_buffer(links->mpi_pool).data);
  for (lat_link_end *end = links->ends; end < links->ends + links->count; end++) {
    if (!end->pool) continue;
    lat_pooled_buffer buffer = lat_borrow_buffer(end->pool);
    end->duplex.out.borrowed = buffer.data;
    end->duplex.borrowed_ref = buffer.ref;
    end->duplex.in.borrowed = NULL;
  }
}

/* The two ends swap buffers: the peer may still be reading this rank's, but is done with its own. A
 * link that took no part in the round keeps the buffer that it borrowed. */
static lat_pooled_buffer buffer_to_keep(const lat_duplex *duplex) {
  if (!duplex->in.borrowed) return (lat_pooled_buffer){duplex->out.borrowed, duplex->borrowed_ref};
  return (lat_pooled_buffer){duplex->in.borrowed, lat_duplex_slot(duplex, &duplex->in)->buffer};
}

void lat_links_give_back(lat_links *links) {
  if (links->mpi_pool && !lat_mpi_holds_a_message(links))
    lat_give_back_buffer(links->mpi_pool, (lat_pooled_buffer){links->mpi_buffer, 0});
  for (lat_link_end *end = links->ends; end < links->ends + links->count; end++)
    if (end->pool) lat_give_back_buffer(end->pool, buffer_to_keep(&end->duplex));
}

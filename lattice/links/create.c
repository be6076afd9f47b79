/* Making and destroying links: their routes and their memory. */
#include "lattice/core/large_count.h"
#include "lattice/links/links.h"
#include "lattice/memory/memory.h"
#include "lattice/observe/call.h"

#include <stdlib.h>

static lat_status check_link(const lat_grid *grid, const lat_link *link, size_t *total) {
  LAT_TRY(lat_check_peer(grid, "peer", link->peer));
  size_t bytes = 0;
  LAT_TRY(lat_multiply_sizes(1, link->send_bytes, "send_bytes", &bytes));
  LAT_TRY(lat_multiply_sizes(1, link->recv_bytes, "recv_bytes", &bytes));
  return lat_multiply_sizes(1, *total + link->send_bytes + link->recv_bytes, "the total", total);
}

static lat_link_end end_of(lat_grid *grid, const lat_link *spec) {
  return (lat_link_end){.spec = *spec,
                        .out.base.bytes = spec->send_bytes,
                        .in.base.bytes = spec->recv_bytes,
                        .duplex = {.grid = grid,
                                   .peer = spec->peer,
                                   .on_node = lat_grid_on_my_node(grid, spec->peer),
                                   .checked = grid->observer.checking,
                                   .out.capacity = spec->send_bytes,
                                   .in = {.capacity = spec->recv_bytes, .mpi_tag = -1}}};
}

static lat_status start(lat_grid *grid, const lat_links_desc *desc, const char *kind,
                        lat_links **made) {
  LAT_REQUIRE_SET(desc);
  LAT_REQUIRE(desc->link_count >= 0, "link_count is %d, but must not be negative",
              desc->link_count);
  LAT_REQUIRE(desc->links || !desc->link_count, "desc->links is NULL");
  LAT_REQUIRE((unsigned)desc->policy <= LAT_SEQUENTIAL, "policy is %d, which is no lat_link_policy",
              (int)desc->policy);
  size_t total = 0;
  for (int i = 0; i < desc->link_count; i++) {
    lat_status status = check_link(grid, &desc->links[i], &total);
    if (status != LAT_OK) return LAT_FAIL(status, "links[%d]: %s", i, lat_last_error());
  }
  lat_links *links = *made =
      calloc(1, sizeof *links + (size_t)desc->link_count * sizeof *links->ends);
  if (!links) return LAT_OUT_OF_MEMORY("links");
  *links = (lat_links){.grid = grid, .policy = desc->policy, .count = desc->link_count};
  lat_request_init(&links->request, grid, NULL);
  links->request.describe = lat_describe_links;
  for (int i = 0; i < links->count; i++) links->ends[i] = end_of(grid, &desc->links[i]);
  grid->children++;
  links->watched = grid->observer.checking || grid->observer.trace || grid->desc.stats == LAT_ON;
  links->statistics =
      lat_statistics_new(grid, links->count, desc->name, kind, grid->objects_made + 1);
  return links->statistics ? LAT_OK : LAT_OUT_OF_MEMORY("links");
}

/* Returns the bytes of the slots of either the links through shared memory or all the others.
 * Unless `memory` is NULL, it also places the slots there. */
static size_t lay_out(lat_links *links, bool shared, char *memory) {
  size_t used = 0;
  for (lat_link_end *end = links->ends; end < links->ends + links->count; end++)
    if ((end->duplex.route == LAT_ROUTE_SHARED) == shared)
      used += lat_duplex_lay_out(&end->duplex, memory ? memory + used : NULL);
  return used;
}

static void choose_routes(lat_links *links, bool has_slots, int array_count) {
  for (int i = 0; i < links->count; i++)
    lat_duplex_choose_route(&links->ends[i].duplex, has_slots, array_count);
}

static lat_status give_memory(lat_links *links, int array_count, size_t least_pooled_bytes) {
  choose_routes(links, true, array_count);
  if (least_pooled_bytes) lat_links_join_shared_pools(links, least_pooled_bytes);
  size_t bytes = lay_out(links, true, NULL);
  links->shared_memory = lat_arena_alloc(&links->grid->arena, bytes, bytes);
  if (!links->shared_memory) {
    lat_links_leave_pools(links);
    choose_routes(links, false, array_count);
  }
  lay_out(links, true, links->shared_memory);

  if (array_count) LAT_TRY(lat_links_join_mpi_pool(links));
  links->private_memory = lat_private_alloc(lay_out(links, false, NULL));
  if (!links->private_memory) return LAT_OUT_OF_MEMORY("the buffers of links");
  lay_out(links, false, links->private_memory);
  return LAT_OK;
}

/* The tuner prefers the way that the largest message starts with. */
static void start_tuner(lat_links *links) {
  links->tuner.way_count = LAT_MOST_WAYS;
  size_t largest = 0;
  for (lat_link_end *end = links->ends; end < links->ends + links->count; end++) {
    end->duplex.tuner = &links->tuner;
    links->tuner.ways |= end->duplex.out.ways;
    if (!end->duplex.out.ways || end->spec.send_bytes <= largest) continue;
    largest = end->spec.send_bytes;
    links->tuner.preferred = end->duplex.out.way;
    links->tuner.is_between_nodes = !end->duplex.on_node;
  }
  /* Near a tie, neighbours would choose differently, and pieces one way with a rendezvous the other
   * way are slower than either. So pieces that are not expected to win must do so by a margin. It
   * grows with the message and not with the step, most of which may be the program's own work. */
  if (links->tuner.preferred != LAT_IN_PIECES)
    links->tuner.handicaps[LAT_IN_PIECES] = (double)largest * LAT_ROUGHLY(32e-12);
}

static void label_stats(lat_links *links) {
  for (int i = 0; i <= links->count; i++) {
    lat_peer_stats *stats = &links->statistics->peers[i];
    stats->peer = i < links->count ? links->ends[i].spec.peer : links->grid->rank;
    stats->route = i < links->count ? links->ends[i].duplex.route : LAT_ROUTE_SELF;
    stats->on_node = lat_grid_on_my_node(links->grid, stats->peer);
    lat_direction_of(links->grid, stats->peer, stats->direction);
    if (i < links->count) links->ends[i].stats = stats;
  }
}

lat_status lat_links_create(lat_grid *grid, const lat_links_desc *desc, lat_links **links) {
  if (links) *links = NULL;
  LAT_REQUIRE_SET(grid);
  LAT_CALL(grid);
  lat_links *made = NULL;
  lat_status status =
      lat_links_make(grid, desc, &(lat_links_use){.kind = "links"},
                     links ? LAT_OK : LAT_FAIL(LAT_ERR_ARGUMENT, "links is NULL"), &made);
  if (!made) return status;
  status = lat_links_agree(grid, status);
  if (status == LAT_OK)
    status = lat_agree(lat_control(grid), LAT_OK, LAT_VALUE("policy", made->policy));
  if (status == LAT_OK && links)
    *links = made;
  else
    lat_links_release(made);
  return status;
}

lat_status lat_links_make(lat_grid *grid, const lat_links_desc *desc, const lat_links_use *use,
                          lat_status so_far, lat_links **links) {
  lat_links *made = *links = NULL;
  lat_arguments arguments = {.polled = use->packing};
  lat_status status = lat_grid_agree(
      grid, so_far == LAT_OK ? start(grid, desc, use->kind, &made) : so_far, &arguments);
  if (status != LAT_OK) {
    if (made) lat_links_release(made);
    return status;
  }
  for (int i = 0; i < made->count; i++)
    made->ends[i].duplex.is_for_devices = arguments.most == LAT_PACKED_FOR_MPI;
  int array_count = arguments.most == LAT_PACKED_ON_HOST ? use->array_count : 0;
  status = lat_links_shake_hands(made, give_memory(made, array_count, use->least_pooled_bytes));
  made->serial = ++grid->objects_made;
  start_tuner(made);
  label_stats(made);
  *links = made;
  return status;
}

void lat_links_release(lat_links *links) {
  lat_grid *grid = links->grid;
  /* After a failure the tags stay taken, so that later links cannot receive leftover messages. */
  if (!links->has_failed) lat_links_return_tags(links);
  if (links->shared_memory) lat_arena_free(&grid->arena, links->shared_memory);
  if (links->statistics) lat_statistics_drop(grid, links->statistics, links->serial != 0);
  lat_links_leave_pools(links);
  if (!lat_mpi_holds_a_message(links)) lat_private_free(links->private_memory);
  free(links);
  grid->children--;
}

lat_status lat_links_destroy(lat_links **links) {
  if (!links || !*links) return LAT_OK;
  if ((*links)->request.status != LAT_OK && !(*links)->request.lent) lat_links_end_round(*links);
  LAT_TRY(lat_grid_agree(
      (*links)->grid,
      (*links)->in_flight ? LAT_FAIL(LAT_ERR_STATE, "the links are in flight: complete them first")
                          : LAT_OK,
      LAT_OBJECT("links", (*links)->serial)));
  lat_links_release(*links);
  *links = NULL;
  return LAT_OK;
}

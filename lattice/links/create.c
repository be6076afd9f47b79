/* Making links: their routes, their memory, and the handshake that pairs them. */
#include "lattice/core/bulk.h"
#include "lattice/grid/memory.h"
#include "lattice/links/links.h"

#include <stdlib.h>

/* What each end of a link tells the other. */
typedef struct {
  lat_link spec;
  int index;
  int mpi_recv_tag;
  lat_ref out;
} greeting;

/* The two ends of a link have equal keys, from where the first stands. */
typedef struct {
  int peer, send_tag, recv_tag, index;
  const greeting *greeting;
} key;

static int compare_ints(int a, int b) { return (a > b) - (a < b); }

static int compare_pairing(const key *a, const key *b) {
  if (a->peer != b->peer) return compare_ints(a->peer, b->peer);
  if (a->send_tag != b->send_tag) return compare_ints(a->send_tag, b->send_tag);
  return compare_ints(a->recv_tag, b->recv_tag);
}

static int compare_keys(const void *left, const void *right) {
  const key *a = left, *b = right;
  int order = compare_pairing(a, b);
  return order ? order : compare_ints(a->index, b->index);
}

static lat_status check_link(const lat_grid *grid, const lat_link *link, size_t *total) {
  LAT_TRY(lat_check_peer(grid, "peer", link->peer));
  size_t bytes = 0;
  LAT_TRY(lat_multiply_sizes(1, link->send_bytes, "send_bytes", &bytes));
  LAT_TRY(lat_multiply_sizes(1, link->recv_bytes, "recv_bytes", &bytes));
  return lat_multiply_sizes(1, *total + link->send_bytes + link->recv_bytes, "the total", total);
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
  for (int i = 0; i < links->count; i++)
    links->ends[i] = (lat_link_end){.spec = desc->links[i], .mpi_recv_tag = -1};
  grid->children++;
  links->watched = grid->observer.checking || grid->observer.trace || grid->desc.stats == LAT_ON;
  links->tally = lat_tally_new(grid, links->count, desc->name, kind, grid->objects_made + 1);
  return links->tally ? LAT_OK : LAT_OUT_OF_MEMORY("links");
}

static lat_route route_to(const lat_grid *grid, int peer, bool may_share) {
  if (peer == MPI_PROC_NULL) return LAT_ROUTE_NONE;
  if (peer == grid->rank) return LAT_ROUTE_SELF;
  return may_share && lat_grid_on_my_node(grid, peer) ? LAT_ROUTE_SHARED : LAT_ROUTE_MPI;
}

/* Sizes the slots of the shared links, or of all others, and points at them if there is memory. */
static size_t lay_out(lat_links *links, bool shared, char *memory) {
  size_t used = 0;
  for (lat_link_end *end = links->ends; end < links->ends + links->count; end++) {
    if ((end->route == LAT_ROUTE_SHARED) != shared) continue;
    size_t first = lat_slot_size(end->spec.send_bytes),
           second = lat_slot_size(end->spec.recv_bytes);
    if (end->route != LAT_ROUTE_MPI) {
      if (second > first) first = second;
      second = 0;
    }
    if (memory) {
      end->out[0] = end->out[1] = (lat_slot *)(memory + used);
      end->in[0] = end->in[1] = (lat_slot *)(memory + used + (second ? first : 0));
    }
    used += first + second;
  }
  return used;
}

static lat_status give_memory(lat_links *links) {
  lat_grid *grid = links->grid;
  for (int i = 0; i < links->count; i++)
    links->ends[i].route = route_to(grid, links->ends[i].spec.peer, true);
  size_t bytes = lay_out(links, true, NULL);
  links->shared_memory = lat_arena_alloc(&grid->arena, bytes, bytes);
  for (int i = 0; i < links->count && !links->shared_memory; i++)
    links->ends[i].route = route_to(grid, links->ends[i].spec.peer, false);
  lay_out(links, true, links->shared_memory);

  links->private_memory = lat_private_alloc(lay_out(links, false, NULL));
  if (!links->private_memory) return LAT_OUT_OF_MEMORY("the buffers of links");
  lay_out(links, false, links->private_memory);
  return LAT_OK;
}

static lat_status take_tag(lat_grid *grid, int *tag) {
  for (int word = 0; word < (LAT_MAX_TAG + 1) / 64; word++) {
    if (grid->link_tags[word] == UINT64_MAX) continue;
    int bit = __builtin_ctzll(~grid->link_tags[word]);
    grid->link_tags[word] |= UINT64_C(1) << bit;
    *tag = word * 64 + bit;
    return LAT_OK;
  }
  return LAT_FAIL(LAT_ERR_LIMIT, "a grid's live plans and links may hold %d MPI tags",
                  LAT_MAX_TAG + 1);
}

/* The receiver picks the tag. The n-th links to all peers share one, so few are needed. */
static lat_status assign_tags(lat_links *links, const key *sorted, int count, int *tags) {
  int taken = 0, nth = 0;
  for (int i = 0; i < count; i++, nth++) {
    if (i > 0 && sorted[i].peer != sorted[i - 1].peer) nth = 0;
    lat_link_end *end = &links->ends[sorted[i].index];
    if (end->route != LAT_ROUTE_MPI) continue;
    if (nth == taken) LAT_TRY(take_tag(links->grid, &tags[taken++]));
    end->mpi_recv_tag = tags[nth];
  }
  return LAT_OK;
}

static lat_status unpaired(const lat_links *links, const key *lone) {
  int rank = links->grid->rank;
  bool mine = !lone->greeting;
  return LAT_FAIL(
      LAT_ERR_MISMATCH,
      "links[%d] of rank %d, with send_tag %d and recv_tag %d, has no partner on rank %d",
      lone->index, mine ? rank : lone->peer, mine ? lone->send_tag : lone->recv_tag,
      mine ? lone->recv_tag : lone->send_tag, mine ? lone->peer : rank);
}

static lat_status join(lat_links *links, int index, const greeting *theirs) {
  lat_link_end *end = &links->ends[index];
  if (end->spec.recv_bytes != theirs->spec.send_bytes)
    return LAT_FAIL(LAT_ERR_MISMATCH,
                    "links[%d] of rank %d has recv_bytes %zu, but its partner on rank %d has "
                    "send_bytes %zu",
                    index, links->grid->rank, end->spec.recv_bytes, end->spec.peer,
                    theirs->spec.send_bytes);
  end->mpi_send_tag = theirs->mpi_recv_tag;
  if (end->route == LAT_ROUTE_MPI) return LAT_OK;
  end->in[0] = end->out[1] = end->route == LAT_ROUTE_SELF
                                 ? links->ends[theirs->index].out[0]
                                 : (lat_slot *)lat_arena_at(&links->grid->arena, theirs->out);
  return LAT_OK;
}

static lat_status pair_up(lat_links *links, const key *mine, size_t count,
                          const lat_parcels *received) {
  key *theirs = calloc(received->count + 1, sizeof *theirs);
  if (!theirs) return LAT_OUT_OF_MEMORY("pairing links");
  for (size_t i = 0; i < received->count; i++) {
    const greeting *g = received->items[i].data;
    theirs[i] = (key){received->items[i].rank, g->spec.recv_tag, g->spec.send_tag, g->index, g};
  }
  qsort(theirs, received->count, sizeof *theirs, compare_keys);

  lat_status status = LAT_OK;
  for (size_t i = 0; status == LAT_OK && (i < count || i < received->count); i++) {
    int order = i == count ? 1 : i == received->count ? -1 : compare_pairing(&mine[i], &theirs[i]);
    status = order ? unpaired(links, order < 0 ? &mine[i] : &theirs[i])
                   : join(links, mine[i].index, theirs[i].greeting);
  }
  free(theirs);
  return status;
}

typedef struct {
  key *keys;
  int *tags;
  greeting *greetings;
  lat_parcel *parcels;
  int count; /* links with a peer */
} handshake;

static lat_status prepare(lat_links *links, handshake *h) {
  LAT_TRY(give_memory(links));
  size_t most = (size_t)links->count + 1;
  *h = (handshake){calloc(most, sizeof(key)), calloc(most, sizeof(int)),
                   calloc(most, sizeof(greeting)), calloc(most, sizeof(lat_parcel)), 0};
  if (!h->keys || !h->tags || !h->greetings || !h->parcels)
    return LAT_OUT_OF_MEMORY("pairing links");
  for (int i = 0; i < links->count; i++) {
    const lat_link *spec = &links->ends[i].spec;
    if (spec->peer != MPI_PROC_NULL)
      h->keys[h->count++] = (key){spec->peer, spec->send_tag, spec->recv_tag, i, NULL};
  }
  qsort(h->keys, (size_t)h->count, sizeof(key), compare_keys);
  LAT_TRY(assign_tags(links, h->keys, h->count, h->tags));
  for (int i = 0; i < h->count; i++) {
    const lat_link_end *end = &links->ends[h->keys[i].index];
    h->greetings[i] = (greeting){end->spec, h->keys[i].index, end->mpi_recv_tag,
                                 lat_arena_ref(&links->grid->arena, end->out[0], 1)};
    h->parcels[i] = (lat_parcel){end->spec.peer, sizeof(greeting), &h->greetings[i]};
  }
  return LAT_OK;
}

static lat_status connect_links(lat_links *links) {
  lat_grid *grid = links->grid;
  handshake h = {0};
  lat_parcels received = {0};
  lat_status status = lat_grid_agree(grid, prepare(links, &h));
  if (status == LAT_OK) status = lat_sparse_exchange(grid, h.parcels, (size_t)h.count, &received);
  if (status == LAT_OK)
    status = lat_grid_agree(grid, pair_up(links, h.keys, (size_t)h.count, &received));
  lat_parcels_release(&received);
  free(h.keys);
  free(h.tags);
  free(h.greetings);
  free(h.parcels);
  return status;
}

static void label_stats(lat_links *links) {
  for (int i = 0; i <= links->count; i++) {
    lat_peer_stats *stats = &links->tally->peers[i];
    stats->peer = i < links->count ? links->ends[i].spec.peer : links->grid->rank;
    stats->route = i < links->count ? links->ends[i].route : LAT_ROUTE_SELF;
    stats->on_node = lat_grid_on_my_node(links->grid, stats->peer);
    lat_direction_of(links->grid, stats->peer, stats->direction);
    if (i < links->count) links->ends[i].stats = stats;
  }
}

lat_status lat_links_create(lat_grid *grid, const lat_links_desc *desc, lat_links **links) {
  return lat_links_make(grid, desc, "links", links);
}

lat_status lat_links_make(lat_grid *grid, const lat_links_desc *desc, const char *kind,
                          lat_links **links) {
  if (links) *links = NULL;
  LAT_REQUIRE_SET(grid);
  lat_links *made = NULL;
  lat_status status = lat_grid_agree(grid, links ? start(grid, desc, kind, &made)
                                                 : LAT_FAIL(LAT_ERR_ARGUMENT, "links is NULL"));
  if (status == LAT_OK) status = lat_same_value(lat_control(grid), "policy", desc->policy);
  if (status == LAT_OK) status = connect_links(made);
  if (status != LAT_OK) {
    if (made) lat_links_release(made);
    return status;
  }
  made->serial = ++grid->objects_made;
  label_stats(made);
  *links = made;
  return LAT_OK;
}

void lat_links_release(lat_links *links) {
  lat_grid *grid = links->grid;
  for (int i = 0; i < links->count; i++) {
    int tag = links->ends[i].mpi_recv_tag;
    if (tag >= 0) grid->link_tags[tag / 64] &= ~(UINT64_C(1) << tag % 64);
  }
  if (links->shared_memory) lat_arena_free(&grid->arena, links->shared_memory);
  if (links->tally) lat_tally_drop(grid, links->tally, links->serial != 0);
  free(links->private_memory);
  free(links);
  grid->children--;
}

lat_status lat_links_destroy(lat_links **links) {
  if (!links || !*links) return LAT_OK;
  LAT_TRY(lat_grid_agree(
      (*links)->grid, (*links)->in_flight
                          ? LAT_FAIL(LAT_ERR_STATE, "the links are in flight: complete them first")
                          : LAT_OK));
  LAT_TRY(lat_same_object((*links)->grid, "links", (*links)->serial));
  lat_links_release(*links);
  *links = NULL;
  return LAT_OK;
}

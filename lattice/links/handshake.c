/* The handshake in which each link finds its partner, its slots and its MPI tags. */
#include "lattice/links/links.h"
#include "lattice/sparse/sparse.h"

#include <stdlib.h>

/* What each end of a link tells the other. */
typedef struct {
  lat_link spec;
  int index;
  int mpi_recv_tag;
  lat_ref out, pooled;
} greeting;

/* Identifies a link. The peer's keys are built with their tags swapped, so that the two ends of a
 * link compare equal. */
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
    if (end->duplex.route != LAT_ROUTE_MPI) continue;
    if (nth == taken) LAT_TRY(take_tag(links->grid, &tags[taken++]));
    end->duplex.in.mpi_tag = tags[nth];
  }
  return LAT_OK;
}

void lat_links_return_tags(const lat_links *links) {
  for (int i = 0; i < links->count; i++) {
    int tag = links->ends[i].duplex.in.mpi_tag;
    if (tag >= 0) links->grid->link_tags[tag / 64] &= ~(UINT64_C(1) << tag % 64);
  }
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
  end->duplex.out.mpi_tag = theirs->mpi_recv_tag;
  if (end->duplex.route == LAT_ROUTE_MPI) return LAT_OK;
  lat_duplex_join(&end->duplex,
                  end->duplex.route == LAT_ROUTE_SELF
                      ? links->ends[theirs->index].duplex.out.slots[0]
                      : (lat_slot_head *)lat_arena_at(&links->grid->arena, theirs->out));
  if (theirs->pooled && !lat_arena_at(&links->grid->arena, theirs->pooled))
    return LAT_OUT_OF_MEMORY("mapping the buffer of a peer");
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
    h->greetings[i] = (greeting){end->spec, h->keys[i].index, end->duplex.in.mpi_tag,
                                 lat_arena_ref(&links->grid->arena, end->duplex.out.slots[0], 1),
                                 end->pool ? lat_newest_in_pool(end->pool) : 0};
    h->parcels[i] = (lat_parcel){end->spec.peer, sizeof(greeting), &h->greetings[i]};
  }
  return LAT_OK;
}

lat_status lat_links_shake_hands(lat_links *links, lat_status so_far) {
  handshake h = {0};
  lat_parcels received = {0};
  lat_status status = so_far == LAT_OK ? prepare(links, &h) : so_far;
  lat_keep_failure(&status, lat_sparse_exchange(links->grid, h.parcels,
                                                status == LAT_OK ? (size_t)h.count : 0, &received));
  if (status == LAT_OK) status = pair_up(links, h.keys, (size_t)h.count, &received);
  lat_parcels_release(&received);
  free(h.keys);
  free(h.tags);
  free(h.greetings);
  free(h.parcels);
  return status;
}

/* A rank that has failed sends no greetings, so its peers find links without partners. Any other
 * failure is therefore reported first, as the real cause. */
lat_status lat_links_agree(lat_grid *grid, lat_status status) {
  bool is_unpaired = status == LAT_ERR_MISMATCH;
  lat_arguments arguments = {.polled = is_unpaired};
  LAT_TRY(lat_grid_agree(grid, is_unpaired ? LAT_OK : status, &arguments));
  return arguments.most ? lat_grid_agree(grid, status, NULL) : LAT_OK;
}

/* Gathers in one step. Each rank shows all others a card with its arguments and its first elements,
 * so that agreeing on the arguments costs no step of its own. */
#include "lattice/collective/gather.h"
#include "lattice/core/bulk.h"
#include "lattice/core/cache.h"

#include <string.h>

typedef struct {
  uint64_t count;
  uint64_t room; /* elements that this rank can take */
  int32_t root;
  int32_t form; /* 0: its own checks failed */
} card;

enum { BOARD_CARD_BYTES = LAT_SLOT_INLINE_BYTES - sizeof(card), MPI_CARD_BYTES = 64 };

typedef struct {
  card head;
  char elements[MPI_CARD_BYTES];
} mpi_card;

typedef struct {
  card mine;
  uint64_t total, longest, room, before_mine;
  bool agreed;
} verdict;

static card card_of(const lat_gathering *g, bool sound) {
  uint64_t room = !lat_gather_receives(g) ? UINT64_MAX
                  : !g->out               ? 0
                  : g->varies             ? g->capacity
                                          : UINT64_MAX;
  return (card){g->count, room, g->root, sound ? (int)g->type * 4 + g->to_all * 2 + g->varies : 0};
}

static verdict start_verdict(card mine) {
  /* A bound that keeps any total in bytes within lat_multiply_sizes' limit. */
  return (verdict){.mine = mine, .room = UINT64_C(1) << 56, .agreed = mine.form != 0};
}

static void weigh(verdict *v, const lat_gathering *g, int rank, const card *theirs) {
  if (rank == g->grid->rank) v->before_mine = v->total;
  if (theirs->count > v->longest) v->longest = theirs->count;
  v->room = lat_min_size(v->room, theirs->room);
  v->agreed &= theirs->form == v->mine.form && theirs->root == v->mine.root &&
               (g->varies || theirs->count == v->mine.count) &&
               !__builtin_add_overflow(v->total, theirs->count, &v->total) && v->total <= v->room;
}

/* Gives where this rank's elements now lie. */
static const char *place_own(const lat_gathering *g, const verdict *v, size_t size) {
  if (!lat_gather_receives(g) || !g->count) return g->in;
  return memmove(g->out + v->before_mine * size, g->in, g->count * size);
}

static size_t piece_of(size_t bytes, size_t done) {
  return bytes > done ? lat_min_size(bytes - done, LAT_TEAM_SLOT_BYTES) : 0;
}

/* A few bytes share the card's cache line. */
static size_t piece_offset(size_t piece) {
  return piece <= BOARD_CARD_BYTES ? sizeof(card) : LAT_SLOT_INLINE_BYTES;
}

static void show(const lat_gathering *g, card mine, const char *own, size_t bytes, size_t done,
                 lat_waiter *waiter) {
  lat_board *board = &g->grid->everyone.board;
  size_t piece = g->to_all || !lat_gather_receives(g) ? piece_of(bytes, done) : 0;
  lat_board_advance(board);
  char *outbox = lat_board_outbox(board, sizeof mine, waiter);
  if (piece) lat_copy_over(outbox + piece_offset(piece), own + done, piece);
  memcpy(outbox, &mine, sizeof mine);
  lat_board_publish(board);
  g->grid->traffic.shared_bytes += piece;
}

static const card *card_on_board(const lat_gathering *g, int rank, lat_waiter *waiter) {
  return (const card *)lat_board_inbox(&g->grid->everyone.board, rank, sizeof(card), waiter);
}

static void collect(const lat_gathering *g, size_t size, size_t done, lat_waiter *waiter) {
  size_t offset = 0;
  for (int rank = 0; rank < g->grid->size; rank++) {
    const card *theirs = card_on_board(g, rank, waiter);
    size_t piece = rank == g->grid->rank ? 0 : piece_of(theirs->count * size, done);
    if (piece) memcpy(g->out + offset + done, (const char *)theirs + piece_offset(piece), piece);
    if (g->counts) g->counts[rank] = theirs->count;
    offset += theirs->count * size;
  }
  lat_board_all_arrived(&g->grid->everyone.board);
}

static lat_cards_outcome gather_on_board(lat_gathering *g, bool sound) {
  lat_team *team = &g->grid->everyone;
  lat_waiter waiter = lat_team_waiter(team);
  size_t size = lat_element_bytes(g->type), bytes = sound ? g->count * size : 0;
  verdict v = start_verdict(card_of(g, sound));
  show(g, v.mine, g->in, bytes, 0, &waiter);
  for (int rank = 0; rank < team->size; rank++)
    weigh(&v, g, rank, rank == team->rank ? &v.mine : card_on_board(g, rank, &waiter));
  lat_board_all_arrived(&team->board);
  if (!v.agreed) return LAT_CARDS_REFUSED;

  g->total = v.total;
  const char *own = place_own(g, &v, size);
  for (size_t done = 0; !done || done < v.longest * size; done += LAT_TEAM_SLOT_BYTES) {
    if (done) show(g, v.mine, own, bytes, done, &waiter);
    if (lat_gather_receives(g)) collect(g, size, done, &waiter);
  }
  return LAT_CARDS_MOVED;
}

static lat_status gather_by_mpi(lat_gathering *g, bool sound, lat_cards_outcome *outcome) {
  size_t size = lat_element_bytes(g->type), bytes = sound ? g->count * size : 0;
  mpi_card mine = {.head = card_of(g, sound)}, cards[LAT_MOST_CARDS];
  if (bytes && bytes <= MPI_CARD_BYTES) memcpy(mine.elements, g->in, bytes);
  LAT_TRY(LAT_MPI(MPI_Allgather(&mine, sizeof mine, MPI_BYTE, cards, sizeof mine, MPI_BYTE,
                                g->grid->comms[LAT_COMM_MESSAGES])));
  verdict v = start_verdict(mine.head);
  for (int rank = 0; rank < g->grid->size; rank++) weigh(&v, g, rank, &cards[rank].head);
  if (!v.agreed) return LAT_OK;

  g->total = v.total;
  *outcome = v.longest * size <= MPI_CARD_BYTES ? LAT_CARDS_MOVED : LAT_CARDS_AGREED;
  size_t offset = 0;
  for (int rank = 0; lat_gather_receives(g) && rank < g->grid->size; rank++) {
    size_t theirs = cards[rank].head.count * size;
    if (g->counts) g->counts[rank] = cards[rank].head.count;
    if (*outcome == LAT_CARDS_MOVED && theirs)
      memcpy(g->out + offset, cards[rank].elements, theirs);
    offset += theirs;
  }
  return LAT_OK;
}

lat_status lat_gather_by_cards(lat_gathering *g, bool sound, lat_cards_outcome *outcome) {
  const lat_team *team = &g->grid->everyone;
  *outcome = LAT_CARDS_REFUSED;
  if (lat_team_is_one_board(team))
    *outcome = gather_on_board(g, sound);
  else if (team->size <= LAT_MOST_CARDS)
    return gather_by_mpi(g, sound, outcome);
  return LAT_OK;
}

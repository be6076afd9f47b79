/* Gathers in one step. Each rank sends all others a header with its arguments, along with its first
 * elements, so that comparing the arguments costs no step of its own. */
#include "lattice/collective/call_order.h"
#include "lattice/collective/gather.h"
#include "lattice/core/bulk.h"
#include "lattice/core/cache.h"

#include <string.h>

typedef struct {
  uint64_t count;
  uint64_t room; /* elements that this rank can take */
  int32_t root;
  int32_t form; /* 0: its own checks failed */
} header;

enum { BOARD_INLINE_BYTES = LAT_SLOT_INLINE_BYTES - sizeof(header), MESSAGE_INLINE_BYTES = 64 };

typedef struct {
  header head;
  char elements[MESSAGE_INLINE_BYTES];
} message;

typedef struct {
  header mine;
  uint64_t total, longest, room, before_mine;
  bool agreed;
} summary;

static header header_of(const lat_gathering *g, bool valid) {
  uint64_t room = !lat_gather_receives(g) ? UINT64_MAX
                  : !g->out               ? 0
                  : g->varies             ? g->capacity
                                          : UINT64_MAX;
  return (header){g->count, room, g->root,
                  valid ? (int)g->type * 4 + g->to_all * 2 + g->varies : 0};
}

static summary start_summary(header mine) {
  /* A bound that keeps any total in bytes within lat_multiply_sizes' limit. */
  return (summary){.mine = mine, .room = UINT64_C(1) << 56, .agreed = mine.form != 0};
}

static void add_header(summary *v, const lat_gathering *g, int rank, const header *theirs) {
  if (rank == g->grid->rank) v->before_mine = v->total;
  if (theirs->count > v->longest) v->longest = theirs->count;
  v->room = lat_min_size(v->room, theirs->room);
  v->agreed &= theirs->form == v->mine.form && theirs->root == v->mine.root &&
               (g->varies || theirs->count == v->mine.count) &&
               !__builtin_add_overflow(v->total, theirs->count, &v->total) && v->total <= v->room;
}

/* Gives where this rank's elements now lie. */
static const char *place_own(const lat_gathering *g, const summary *v, size_t size) {
  if (!lat_gather_receives(g) || !g->count) return g->in;
  return memmove(g->out + v->before_mine * size, g->in, g->count * size);
}

static size_t piece_of(size_t bytes, size_t done) {
  return bytes > done ? lat_min_size(bytes - done, LAT_TEAM_SLOT_BYTES) : 0;
}

/* A few bytes share the header's cache line. */
static size_t piece_offset(size_t piece) {
  return piece <= BOARD_INLINE_BYTES ? sizeof(header) : LAT_SLOT_INLINE_BYTES;
}

static bool publish(const lat_gathering *g, header mine, const char *own, size_t bytes,
                    size_t done) {
  lat_board *board = &g->grid->everyone.board;
  size_t piece = g->to_all || !lat_gather_receives(g) ? piece_of(bytes, done) : 0;
  lat_board_advance(board);
  char *outbox = lat_board_outbox(board, sizeof mine);
  if (!outbox) return false;
  if (piece) lat_copy_over(outbox + piece_offset(piece), own + done, piece);
  memcpy(outbox, &mine, sizeof mine);
  lat_board_publish(board, LAT_OK);
  g->grid->traffic.shared_bytes += piece;
  return true;
}

static const header *header_on_board(const lat_gathering *g, int rank) {
  return (const header *)lat_board_inbox(&g->grid->everyone.board, rank, sizeof(header));
}

static bool collect(const lat_gathering *g, size_t size, size_t done) {
  size_t offset = 0;
  for (int rank = 0; rank < g->grid->size; rank++) {
    const header *theirs = header_on_board(g, rank);
    if (!theirs) return false;
    size_t piece = rank == g->grid->rank ? 0 : piece_of(theirs->count * size, done);
    if (piece) memcpy(g->out + offset + done, (const char *)theirs + piece_offset(piece), piece);
    if (g->counts) g->counts[rank] = theirs->count;
    offset += theirs->count * size;
  }
  lat_board_all_arrived(&g->grid->everyone.board);
  return true;
}

static lat_status gather_on_board(lat_gathering *g, bool valid, lat_gather_outcome *outcome) {
  lat_team *team = &g->grid->everyone;
  size_t size = lat_element_bytes(g->type), bytes = valid ? g->count * size : 0;
  summary v = start_summary(header_of(g, valid));
  if (!publish(g, v.mine, g->in, bytes, 0)) return lat_mismatch(team);
  lat_board_settle(&team->board);
  for (int rank = 0; rank < team->size; rank++) {
    const header *theirs = rank == team->rank ? &v.mine : header_on_board(g, rank);
    if (!theirs) return lat_mismatch(team);
    add_header(&v, g, rank, theirs);
  }
  lat_board_all_arrived(&team->board);
  if (!v.agreed) return LAT_OK;

  g->total = v.total;
  const char *own = place_own(g, &v, size);
  for (size_t done = 0; !done || done < v.longest * size; done += LAT_TEAM_SLOT_BYTES) {
    if (done && !publish(g, v.mine, own, bytes, done)) return lat_mismatch(team);
    if (lat_gather_receives(g) && !collect(g, size, done)) return lat_mismatch(team);
  }
  *outcome = LAT_GATHER_MOVED;
  return LAT_OK;
}

static lat_status gather_by_mpi(lat_gathering *g, bool valid, lat_gather_outcome *outcome) {
  size_t size = lat_element_bytes(g->type), bytes = valid ? g->count * size : 0;
  message mine = {.head = header_of(g, valid)}, messages[LAT_MOST_ONE_STEP_RANKS];
  if (bytes && bytes <= MESSAGE_INLINE_BYTES) memcpy(mine.elements, g->in, bytes);
  LAT_TRY(LAT_MPI(MPI_Allgather(&mine, sizeof mine, MPI_BYTE, messages, sizeof mine, MPI_BYTE,
                                g->grid->comms[LAT_COMM_MESSAGES])));
  summary v = start_summary(mine.head);
  for (int rank = 0; rank < g->grid->size; rank++) add_header(&v, g, rank, &messages[rank].head);
  if (!v.agreed) return LAT_OK;

  g->total = v.total;
  *outcome = v.longest * size <= MESSAGE_INLINE_BYTES ? LAT_GATHER_MOVED : LAT_GATHER_AGREED;
  size_t offset = 0;
  for (int rank = 0; lat_gather_receives(g) && rank < g->grid->size; rank++) {
    size_t theirs = messages[rank].head.count * size;
    if (g->counts) g->counts[rank] = messages[rank].head.count;
    if (*outcome == LAT_GATHER_MOVED && theirs)
      memcpy(g->out + offset, messages[rank].elements, theirs);
    offset += theirs;
  }
  return LAT_OK;
}

lat_status lat_gather_in_one_step(lat_gathering *g, bool valid, lat_gather_outcome *outcome) {
  const lat_team *team = &g->grid->everyone;
  *outcome = LAT_GATHER_REFUSED;
  if (lat_team_is_one_board(team)) return gather_on_board(g, valid, outcome);
  return team->size <= LAT_MOST_ONE_STEP_RANKS ? gather_by_mpi(g, valid, outcome) : LAT_OK;
}

/* The messages of collectives between nodes. Each is "signed": it starts with the signature of its
 * call. It is received into a buffer that holds the longest possible message, so that calls that
 * differ are detected and overrun nothing.
 *
 * Two more kinds of message prevent hangs. A rank that detects a mismatch sends an "alarm" to all
 * that could be waiting for it, which stop their collectives and pass the alarm on. Ranks that gave
 * different axes may send each other nothing at all. So a rank that has waited a second in a call
 * along an axis sends a "question" to the awaited rank, which answers with an alarm if it has
 * passed that call's number without making the call. */
#ifndef LAT_SIGNED_H
#define LAT_SIGNED_H

#include "lattice/collective/team.h"
#include "lattice/transport/overrun.h"

/** The most bytes of data in one signed message. */
#define LAT_MOST_SIGNED_BYTES ((size_t)64 << 10)

/** The most that is worth sending with the signature. A longer message would need MPI's rendezvous
 *  at each step, and comparing the signatures first is then faster. The eager limit is 64 KiB for
 *  Open MPI's ob1 layer over TCP, and about 8 KiB for the other layers. */
static inline size_t lat_most_signed_bytes(const lat_grid *grid) {
  return grid->guards->is_ob1 ? LAT_MOST_SIGNED_BYTES : 8 << 10;
}

/** The most messages that a rank sends at once. */
#define LAT_MOST_SIGNED_SENDS 32

/** A message's header. It is kept to 16 bytes, because MPI sends the shortest messages by a faster
 *  path, and a longer header would push some of them off it. */
struct lat_signed_message {
  uint64_t count : 48, number : 16; /* the lowest bits of each */
  uint64_t others : 62;
  bool is_spoilt : 1; /* the data is wrong, since an earlier receive failed */
  bool has_data : 1;
};
_Static_assert(sizeof(lat_signed_message) % _Alignof(max_align_t) == 0, "the data are aligned");

static inline char *lat_signed_data(lat_signed_message *message) { return (char *)(message + 1); }

typedef struct {
  MPI_Request request;
  int dest;
} lat_signed_send_state;

/** The state of one collective's messages. A failure of MPI is kept in `status`, and the remaining
 *  steps still run, since other ranks wait for them. After LAT_ERR_MISMATCH the steps do
 *  nothing. */
typedef struct {
  lat_mpi_group *group;
  lat_status status;
  bool is_spoilt;
  int send_count;
  lat_signed_send_state *sends; /* room for as many as are begun at once */
} lat_signed_steps;

/** Local. Gives the grid its inbox and outbox. */
lat_status lat_signed_open(lat_grid *grid);

/** Fills in the header of a message that has `bytes` of data. */
static inline void lat_sign(const lat_signed_steps *steps, lat_signed_message *message,
                            size_t bytes) {
  const lat_team *team = steps->group->team;
  *message = (lat_signed_message){team->call.words.count, team->call.number,
                                  team->call.words.others, steps->is_spoilt, bytes > 0};
}

/** Begins to send a message that is signed. */
void lat_signed_send(lat_signed_steps *steps, const lat_signed_message *message, size_t bytes,
                     int dest);

/** One step of an algorithm. Starts to send the grid's outbox, which is signed and has `bytes` of
 *  data, to `dest`. Then waits for a message from `source` in the grid's inbox. A negative rank
 *  skips that half. True if a message came and belongs to this call. */
bool lat_signed_trade(lat_signed_steps *steps, size_t bytes, int dest, int source);

/** Waits until the messages that were begun may be changed. */
void lat_signed_end_sends(lat_signed_steps *steps);

/** Stops this rank's collectives for good, with the last error as the reason. It takes no part in
 *  calls from the number `first_missed` on. */
__attribute__((cold)) void lat_stop_collectives(lat_grid *grid, uint64_t first_missed);

/** Receives pending questions, and sends an alarm to each asker whose call this rank has
 *  skipped. */
void lat_answer_questions(lat_grid *grid);

/** Receives whatever is left over. MPI might hand it to the next communicator that it makes. */
lat_status lat_drop_signed_messages(lat_grid *grid);

/** A rank's place in recursive doubling, which needs a power of two of ranks. In any other group,
 *  the first ranks form pairs, as many as it takes. The lower rank of a pair then acts for both, at
 *  one position in the hypercube. */
typedef struct {
  int size, pairs;
  int position; /* -1 for the upper of a pair */
  int partner;  /* the other of its pair, or -1 */
} lat_hypercube;

static inline lat_hypercube lat_hypercube_of(const lat_mpi_group *group) {
  int size = 1 << (31 - __builtin_clz((unsigned)group->size)), pairs = group->size - size;
  if (group->rank >= 2 * pairs) return (lat_hypercube){size, pairs, group->rank - pairs, -1};
  return (lat_hypercube){size, pairs, group->rank % 2 ? -1 : group->rank / 2, group->rank ^ 1};
}

/** The rank whose position differs from this one's in that bit. */
static inline int lat_hypercube_neighbour(lat_hypercube cube, int bit) {
  int position = cube.position ^ bit;
  return position < cube.pairs ? 2 * position : position + cube.pairs;
}

#endif

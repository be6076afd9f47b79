/* The messages of collectives between nodes. Each starts with the signature of its call, and is
 * received into room for the longest, so that calls that differ are found and overrun nothing.
 *
 * A rank whose collectives stop sends an alarm to those that could be waiting for it, and they stop
 * and pass it on. A rank that has long waited along an axis asks the awaited rank whether it has
 * gone by that call, since ranks that gave different axes may send each other nothing. */
#ifndef LAT_SIGNED_H
#define LAT_SIGNED_H

#include "lattice/collective/team.h"
#include "lattice/transport/overrun.h"

/** The most that follows a signature. */
#define LAT_MOST_SIGNED_BYTES ((size_t)64 << 10)

/** Past MPI's eager limit, comparing the signatures first takes fewer trips than sending them
 *  along. That limit is 64 KiB for ob1 by TCP, and about 8 KiB for the other layers. */
static inline size_t lat_most_signed_bytes(const lat_grid *grid) {
  return grid->guards->is_ob1 ? LAT_MOST_SIGNED_BYTES : 8 << 10;
}

/** The most messages that a rank sends at once. */
#define LAT_MOST_SIGNED_SENDS 32

/** Every further byte would take some short messages past what MPI sends inline. */
struct lat_signed_message {
  uint64_t count : 48, number : 16; /* the lowest bits of each */
  uint64_t others : 62;
  bool is_spoilt : 1; /* a receive has failed on the way here */
  bool has_data : 1;
};
_Static_assert(sizeof(lat_signed_message) % _Alignof(max_align_t) == 0, "the data are aligned");

static inline char *lat_signed_data(lat_signed_message *message) { return (char *)(message + 1); }

typedef struct {
  MPI_Request request;
  int dest;
} lat_signed_send_state;

/** The messages of one collective. A failure of MPI is kept in `status` while
 *  the steps go on, since others wait for them. After LAT_ERR_MISMATCH they do nothing. */
typedef struct {
  lat_mpi_group *group;
  lat_status status;
  bool is_spoilt;
  int send_count;
  lat_signed_send_state *sends; /* room for as many as are begun at once */
} lat_signed_steps;

/** Local. Gives the grid its inbox and outbox. */
lat_status lat_signed_open(lat_grid *grid);

/** For a message that `bytes` of data follow. */
static inline void lat_sign(const lat_signed_steps *steps, lat_signed_message *message,
                            size_t bytes) {
  const lat_team *team = steps->group->team;
  *message = (lat_signed_message){team->call.words.count, team->call.number,
                                  team->call.words.others, steps->is_spoilt, bytes > 0};
}

/** Begins to send a message that is signed. */
void lat_signed_send(lat_signed_steps *steps, const lat_signed_message *message, size_t bytes,
                     int dest);

/** Waits for a message in the grid's inbox. False unless it has come, and is of this call. Unless
 *  `dest` is negative, it meanwhile sends the outbox there, which is signed and has `bytes` of
 * data. With a negative `source` it only sends. */
bool lat_signed_trade(lat_signed_steps *steps, size_t bytes, int dest, int source);

/** Waits until the messages that were begun may be changed. */
void lat_signed_end_sends(lat_signed_steps *steps);

/** Stops this rank's collectives for good, with the last error as the reason. It takes no part in
 *  calls from the number `first_missed` on. */
__attribute__((cold)) void lat_stop_collectives(lat_grid *grid, uint64_t first_missed);

/** Answers the ranks that have asked after this one. */
void lat_answer_questions(lat_grid *grid);

/** Receives whatever is left over. MPI might hand it to the next communicator that it makes. */
lat_status lat_drop_signed_messages(lat_grid *grid);

/** The ranks of a group that is no power of two first pair up, until those left are one. The lower
 *  of a pair then stands for both at a position in the hypercube. */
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

/* A collective call's signature is its kind, and the arguments that must be the same on all ranks.
 * Each rank also numbers its calls, so that ranks can tell whether they are in the same one. */
#ifndef LAT_SIGNATURE_H
#define LAT_SIGNATURE_H

#include "shm/sync/call_log.h"

#include <latcomm/grid.h>

typedef enum {
  LAT_CALL_AGREEMENT,  /* a create, a destroy or the like */
  LAT_CALL_COMPARISON, /* compares the arguments of the call that follows */
  LAT_CALL_BARRIER,
  LAT_CALL_NODE_BARRIER,
  LAT_CALL_REDUCTION,
  LAT_CALL_REDUCTION_BEGIN,
  LAT_CALL_USER_REDUCTION,
  LAT_CALL_LOCATED_REDUCTION,
  LAT_CALL_EXACT_SUM,
  LAT_CALL_SCAN,
  LAT_CALL_EXSCAN,
  LAT_CALL_BROADCAST,
  LAT_CALL_ALL_TO_ALL,
  LAT_CALL_GATHER,
  LAT_CALL_GATHERV,
  LAT_CALL_ALLGATHER,
  LAT_CALL_ALLGATHERV,
  LAT_CALL_KIND_COUNT
} lat_call_kind;

/** Arguments that a kind of call does not have are 0. */
typedef struct {
  lat_call_kind kind;
  size_t count;
  int type, op, axis;
  int root; /* in a reduction by a function, the element's size */
} lat_signature;

#define LAT_REASON_BYTES sizeof((lat_call_log *)0)->reason

typedef struct {
  uint64_t begun;
  uint64_t node_barriers, last_node_barrier; /* how many of those, and the number of the latest */
  lat_call_log *log;                         /* NULL for a rank that shares memory with nobody */
  bool stopped;                              /* by a mismatch, for good */
  char reason[LAT_REASON_BYTES];
} lat_call_order;

/** A call as ranks of different nodes compare it. */
typedef struct {
  uint64_t number;
  lat_call_words words;
} lat_numbered_call;

/** The latest call's number, as nodes compare it. Node barriers are left out, since one node may
 *  make more of them than another. */
static inline uint64_t lat_number_between_nodes(const lat_call_order *order) {
  return order->begun - order->node_barriers;
}

/** Packs a signature into two words, with no loss if its arguments are valid. If they are not, the
 *  call is `refused`, and only its kind is kept. */
static inline lat_call_words lat_pack_signature(lat_signature call, bool refused) {
  if (refused) return (lat_call_words){0, (uint64_t)call.kind | 0x80};
  return (lat_call_words){call.count,
                          (uint64_t)call.kind | (uint64_t)call.type << 8 | (uint64_t)call.op << 16 |
                              (uint64_t)(call.axis + 1) << 20 | (uint64_t)call.root << 24};
}

static inline bool lat_was_refused(lat_call_words words) { return words.others & 0x80; }

static inline lat_signature lat_unpack_signature(lat_call_words words) {
  uint64_t others = words.others;
  return (lat_signature){.kind = (lat_call_kind)(others & 0x7f),
                         .count = words.count,
                         .type = (int)(others >> 8 & 0xff),
                         .op = (int)(others >> 16 & 0xf),
                         .axis = (int)(others >> 20 & 0xf) - 1,
                         .root = (int)(others >> 24)};
}

/** Numbers a call, logs it, and gives a hash of its signature. `before` is the hash of the last
 *  call in the same mailbox, and is mixed in. Some mismatches make no rank read another's slot, as
 *  when two ranks both take themselves for a broadcast's root. The next call then detects them,
 *  before it can read a slot that is left over. */
static inline lat_call_id lat_log_call(lat_call_order *order, uint64_t before,
                                       lat_call_words words) {
  /* The factors are odd, so a difference in any one term always shows. Differences in several
   * cancel with a chance of 2^-56. */
  uint64_t number = ++order->begun;
  lat_call_id id = {number, before * UINT64_C(0x5851f42d4c957f2d) +
                                number * (UINT64_C(0x9e3779b97f4a7d) << 8) +
                                words.count * (UINT64_C(0xd6e8feb86659fd) << 8) +
                                words.others * (UINT64_C(0xbf58476d1ce4e5) << 8)};
  if (order->log) lat_call_log_add(order->log, id, words);
  return id;
}

#define LAT_SIGNATURE_ARGUMENTS 5

/** For error messages. An argument that this kind of call does not have has no name. */
typedef struct {
  const char *kind, *names[LAT_SIGNATURE_ARGUMENTS];
  int64_t values[LAT_SIGNATURE_ARGUMENTS];
} lat_named_arguments;

/** The count comes first. */
lat_named_arguments lat_name_arguments(lat_signature call);

/** Such as "a broadcast (bytes 8, root 1)". */
void lat_describe_call(lat_call_words words, char *text, size_t size);

/** Sets an error message that names both calls. Give a negative rank if it is not known. */
__attribute__((cold)) void lat_name_different_calls(int rank, lat_numbered_call call,
                                                    int other_rank, lat_numbered_call other_call);

/** Compares all ranks' calls through MPI; see argument_check.c. Collective. Fails on all ranks if
 *  the calls differ, or if any rank's checks on its own arguments (`checked`) have failed. The grid
 *  stays usable, unless a rank of the node is in a call that skips this step, such as a node
 *  barrier. */
lat_status lat_compare_calls(lat_grid *grid, const lat_signature *call, lat_status checked);

/** Logs an agreement (lat_grid_agree) as a collective call. A rank that waits for this one in a
 *  mailbox can then see that it is elsewhere. Agreements still work after a mismatch, so that the
 *  grid can be destroyed. */
lat_status lat_begin_agreement(lat_grid *grid);

#endif

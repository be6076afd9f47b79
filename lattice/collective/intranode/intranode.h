/* Collectives among the members of one mailbox, within a call that has begun. They make no MPI call
 * and know no grid. The mailbox has several members. Each gives false if it finds a member in a
 * different call. */
#ifndef LAT_INTRANODE_H
#define LAT_INTRANODE_H

#include "lattice/core/cache.h"
#include "lattice/core/sizes.h"
#include "lattice/core/types.h"
#include "shm/sync/mailbox.h"

/** The capacity of a slot. */
#define LAT_MAILBOX_BYTES LAT_ROUGHLY((size_t)64 << 10)

#define LAT_MOST_SHORT_BYTES LAT_ROUGHLY((size_t)4096)

/** Whether a vector is sent whole along the tree, and not divided among the members. The limit
 *  falls with the tree's depth, since a parent then reads more vectors. */
static inline bool lat_is_short(const lat_tree *tree, size_t bytes) {
  return bytes * (size_t)tree->depth <= LAT_MOST_SHORT_BYTES;
}

/** The size at which a pipeline cuts `bytes` into about so many `pieces`. It has a lower limit,
 *  since each piece costs a signal between cores, and is at most a slot. */
static inline size_t lat_pipeline_piece(size_t bytes, int pieces) {
  size_t least =
      LAT_MAILBOX_BYTES / (size_t)(pieces > LAT_MAILBOX_DEPTH ? pieces : LAT_MAILBOX_DEPTH);
  size_t piece = lat_min_size(bytes / (size_t)pieces, LAT_MAILBOX_BYTES);
  return lat_round_up(piece > least ? piece : least, LAT_LINE);
}

/** memcpy into the user's array, at full speed wherever in a page that starts. */
static inline void lat_copy_out(void *to, const void *from, size_t bytes) {
  if (lat_is_string_copy(bytes) && lat_seem_to_overlap(to, from))
    lat_copy_by_lines(to, from, bytes);
  else
    memcpy(to, from, bytes);
}

/** Publishes a copy of `data` in this round. */
static inline bool lat_publish_copy(lat_mailbox *mailbox, const void *data, size_t bytes,
                                    lat_member_set readers) {
  char *outbox = lat_mailbox_outbox(mailbox, bytes, readers);
  if (!outbox) return false;
  if (bytes == sizeof(double))
    memcpy(outbox, data, sizeof(double)); /* the commonest size, without a call */
  else if (bytes)
    lat_copy_over(outbox, data, bytes);
  lat_mailbox_publish(mailbox, LAT_OK);
  return true;
}

typedef enum { LAT_TO_ALL, LAT_TO_MEMBER_0 } lat_recipients;

/** An element fits a slot. With a count of 0, a barrier. Members that are not recipients may return
 *  before the others have come, and are left with unspecified values. */
bool lat_intranode_reduce(lat_mailbox *mailbox, void *values, size_t count,
                          const lat_reducer *reducer, lat_recipients recipients);

/** If the root publishes a failure instead, the others get it in `status`, with its message. */
bool lat_intranode_broadcast(lat_mailbox *mailbox, void *data, size_t bytes, int root,
                             lat_status *status);

/** Publishes `status`, with this thread's last message, in place of this round's payload. */
bool lat_publish_failure(lat_mailbox *mailbox, lat_status status, lat_member_set readers);

/** The failure, if any, that lat_mailbox_inbox has found in place of the member's payload. */
static inline lat_status lat_read_failure(const lat_mailbox *mailbox, int member) {
  lat_status status = (lat_status)lat_mailbox_status(mailbox, member);
  if (status == LAT_OK) return LAT_OK;
  lat_slot *slot = lat_mailbox_slot(mailbox, member, mailbox->round);
  return LAT_FAIL(status, "%s", lat_slot_payload(slot, LAT_MAILBOX_BYTES));
}

/** An exclusive scan leaves member 0's values unspecified. */
bool lat_intranode_scan(lat_mailbox *mailbox, void *values, size_t count, size_t size,
                        const lat_combiner *combiner, bool inclusive);

/** In both arrays, member m's block is the one at index `places[m]`. */
bool lat_intranode_all_to_all(lat_mailbox *mailbox, const int places[], const char *in, char *out,
                              size_t block_bytes);

#endif

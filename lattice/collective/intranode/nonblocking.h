/* Short non-blocking reductions on one node. They follow the tree (shm/sync/tree.h), but a member
 * must be able to finish while its parent or its children are busy elsewhere. So every member
 * publishes its own values when it begins. One that has waited long for a subtree's total computes
 * it from those values, in the same order, and so gets the same bits. */
#ifndef LAT_INTRANODE_NONBLOCKING_H
#define LAT_INTRANODE_NONBLOCKING_H

#include "lattice/collective/intranode/intranode.h"

#define LAT_LEAST_NONBLOCKING_BYTES ((size_t)2048)
#define LAT_MOST_IN_FLIGHT (LAT_MAILBOX_DEPTH / 2)

/** The most bytes in such a reduction. With fewer members, each has fewer slots to read, so the
 *  slots can be larger. */
static inline size_t lat_nonblocking_bytes(int members) {
  return members <= LAT_TREE_RADIX ? LAT_MAILBOX_BYTES / (size_t)members
                                   : LAT_LEAST_NONBLOCKING_BYTES;
}

/** The mailboxes that they use. The first counts the rounds, and is the only one of a flat tree. */
enum { LAT_OWN_VALUES, LAT_SUBTREE_TOTALS, LAT_RESULTS, LAT_NONBLOCKING_MAILBOXES };

typedef struct {
  void *values;
  size_t count, bytes; /* both 0 to compare the calls only */
  const lat_combiner *combiner;
  lat_call_id call;
  uint64_t round;
  unsigned polls;
  bool owes_total;                    /* has yet to publish its subtree's total */
  int awaited;                        /* a member */
  _Alignas(max_align_t) char own[32]; /* a copy of short values: their slot may leave the cache */
  bool mismatched;                    /* `awaited` is in a different call */
} lat_nonblocking_reduction;

/** Set `values`, `count`, `bytes` and `combiner` first. This member must have finished the
 *  reduction that it began LAT_MOST_IN_FLIGHT rounds ago. All members have then begun that one, and
 *  so have finished the one twice as many rounds ago, whose slots this one reuses. */
void lat_intranode_reduce_begin(lat_mailbox mailboxes[], lat_nonblocking_reduction *reduction);

/** Never waits. True once the reduction has finished, or is mismatched. */
bool lat_intranode_reduce_poll(const lat_mailbox mailboxes[], lat_nonblocking_reduction *reduction);

#endif

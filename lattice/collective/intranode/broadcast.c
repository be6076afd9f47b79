/* A broadcast in one mailbox. Each member reads from its neighbour on the way to the root, so the
 * data enters each NUMA domain and each cache once. */
#include "lattice/collective/intranode/intranode.h"
#include "lattice/core/simd.h"

#include <stdio.h>

bool lat_publish_failure(lat_mailbox *mailbox, lat_status status, lat_member_set readers) {
  char *outbox = lat_mailbox_outbox(mailbox, LAT_MAILBOX_BYTES, readers);
  if (!outbox) return false;
  snprintf(outbox, LAT_MAILBOX_BYTES, "%s", lat_last_error());
  lat_mailbox_publish(mailbox, (uint8_t)status);
  return true;
}

static int neighbour_towards(const lat_tree *tree, int member) {
  int target = tree->position_of[member];
  bool is_below = target > tree->me && target < tree->ends[tree->me];
  if (!is_below && tree->parent != LAT_NO_PARENT) return tree->member_at[tree->parent];
  int sibling = is_below ? tree->me + 1 : 0;
  while (tree->ends[sibling] <= target) sibling = tree->ends[sibling];
  return tree->member_at[sibling];
}

static bool take_piece(lat_mailbox *mailbox, const lat_tree *tree, void *piece, size_t bytes,
                       int root, lat_status *status) {
  bool forwards = lat_tree_has_children(tree, tree->me);
  int source = lat_tree_is_flat(tree) ? root : neighbour_towards(tree, root);
  if (!forwards) lat_mailbox_pass(mailbox);
  const char *inbox = lat_mailbox_inbox(mailbox, source, bytes);
  if (!inbox) return false;
  *status = lat_read_failure(mailbox, source);
  if (*status != LAT_OK)
    return !forwards || lat_publish_failure(mailbox, *status, tree->neighbours);
  if (bytes == sizeof(double))
    memcpy(piece, inbox, sizeof(double)); /* without a call */
  else if (bytes)
    lat_copy_out(piece, inbox, bytes);
  return !forwards || lat_publish_copy(mailbox, piece, bytes, tree->neighbours);
}

LAT_INLINE bool broadcast_piece(lat_mailbox *mailbox, void *piece, size_t bytes, int root,
                                lat_status *status) {
  const lat_tree *tree = &mailbox->trees[LAT_BY_LOCALITY];
  lat_mailbox_advance(mailbox);
  if (mailbox->me != root) return take_piece(mailbox, tree, piece, bytes, root, status);
  return *status == LAT_OK ? lat_publish_copy(mailbox, piece, bytes, tree->neighbours)
                           : lat_publish_failure(mailbox, *status, tree->neighbours);
}

/* A failure takes one round, in place of all the pieces. */
__attribute__((noinline)) static bool broadcast_long(lat_mailbox *mailbox, char *data, size_t bytes,
                                                     int root, lat_status *status) {
  size_t most = lat_pipeline_piece(bytes, LAT_MAILBOX_DEPTH), done = 0;
  do {
    if (!broadcast_piece(mailbox, data + done, lat_min_size(most, bytes - done), root, status))
      return false;
    done += most;
  } while (done < bytes && *status == LAT_OK);
  return true;
}

bool lat_intranode_broadcast(lat_mailbox *mailbox, void *data, size_t bytes, int root,
                             lat_status *status) {
  return bytes <= LAT_MOST_SHORT_BYTES ? broadcast_piece(mailbox, data, bytes, root, status)
                                       : broadcast_long(mailbox, data, bytes, root, status);
}

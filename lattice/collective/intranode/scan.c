/* Scans in one mailbox. A member's prefix is the combination of all lower members' values. */
#include "lattice/collective/intranode/intranode.h"

typedef struct {
  lat_mailbox *mailbox;
  const lat_combiner *combiner;
  char *values;
  size_t count, bytes;
  bool inclusive;
} scan;

/* Member 0 has no prefix. */
static void finish(const scan *s, const char *prefix) {
  if (prefix && s->inclusive) s->combiner->combine(s->values, prefix, s->values, s->count);
  if (prefix && !s->inclusive) lat_copy_out(s->values, prefix, s->bytes);
}

/* Adds the subtrees from `first` up to `end` to `*so_far`, which may be NULL and may move to
 * `room`. */
static bool add_subtrees(const scan *s, const lat_tree *tree, int first, int end,
                         const char **so_far, char *room) {
  for (int member = first; member < end; member = tree->ends[member]) {
    const char *total = lat_mailbox_inbox(s->mailbox, member, s->bytes);
    if (!total) return false;
    if (*so_far) s->combiner->combine(room, *so_far, total, s->count);
    *so_far = *so_far ? room : total;
  }
  return true;
}

/* The first round: each member publishes the total of its subtree, and a root finds its prefix. */
static bool sweep_up(const scan *s, const lat_tree *tree, const char **prefix, char *room) {
  lat_mailbox *mailbox = s->mailbox;
  bool is_root = tree->parent == LAT_NO_PARENT;
  const char *total = s->values;
  lat_mailbox_advance(mailbox);
  if (!add_subtrees(s, tree, tree->me + 1, tree->ends[tree->me], &total, room)) return false;
  if (is_root && tree->ends[tree->me] == mailbox->size)
    lat_mailbox_pass(mailbox);
  else if (!lat_publish_copy(mailbox, total, s->bytes, tree->neighbours))
    return false;
  lat_mailbox_prefetch_own_slots(mailbox);
  return !is_root || add_subtrees(s, tree, 0, tree->me, prefix, room);
}

static size_t children_before(const lat_tree *tree, int parent, int end) {
  size_t count = 0;
  for (int child = parent + 1; child < end; child = tree->ends[child]) count++;
  return count;
}

static size_t bytes_for_children(const scan *s, const lat_tree *tree, int parent) {
  return children_before(tree, parent, tree->ends[parent]) * s->bytes;
}

/* The second round: each parent publishes a prefix for each of its children. */
static bool sweep_down(const scan *s, const lat_tree *tree, const char *prefix) {
  lat_mailbox *mailbox = s->mailbox;
  int me = tree->me, parent = tree->parent;
  lat_mailbox_advance(mailbox);
  if (parent != LAT_NO_PARENT) {
    prefix = lat_mailbox_inbox(mailbox, parent, bytes_for_children(s, tree, parent));
    if (!prefix) return false;
    prefix += children_before(tree, parent, me) * s->bytes;
  }
  if (!lat_tree_has_children(tree, me)) {
    finish(s, prefix);
    lat_mailbox_pass(mailbox);
    return true;
  }
  char *next = lat_mailbox_outbox(mailbox, bytes_for_children(s, tree, me), tree->neighbours);
  if (!next) return false;
  if (prefix)
    s->combiner->combine(next, prefix, s->values, s->count);
  else
    memcpy(next, s->values, s->bytes);
  for (int child = me + 1; tree->ends[child] < tree->ends[me]; child = tree->ends[child]) {
    const char *total = lat_mailbox_last_inbox(mailbox, child, s->bytes);
    s->combiner->combine(next + s->bytes, next, total, s->count);
    next += s->bytes;
  }
  finish(s, prefix);
  lat_mailbox_publish(mailbox, LAT_OK);
  return true;
}

static bool scan_by_tree(const scan *s, const lat_tree *tree) {
  _Alignas(max_align_t) char room[LAT_MOST_SHORT_BYTES];
  const char *prefix = NULL;
  if (!sweep_up(s, tree, &prefix, room)) return false;
  if (!lat_tree_is_flat(tree)) return sweep_down(s, tree, prefix);
  finish(s, prefix);
  return true;
}

/* A long scan is a pipeline, in which each member hands the next its prefix, piece by piece. */
static bool scan_piece(const scan *s) {
  lat_mailbox *mailbox = s->mailbox;
  bool is_last = mailbox->me == mailbox->size - 1;
  lat_mailbox_advance(mailbox);
  if (is_last) lat_mailbox_pass(mailbox);
  const char *prefix = mailbox->me ? lat_mailbox_inbox(mailbox, mailbox->me - 1, s->bytes) : NULL;
  if (mailbox->me && !prefix) return false;
  if (!is_last) {
    if (prefix) s->combiner->combine(s->values, prefix, s->values, s->count);
    if (!lat_publish_copy(mailbox, s->values, s->bytes, lat_one_member(mailbox->me + 1)))
      return false;
  }
  if (is_last || !s->inclusive) finish(s, prefix);
  return true;
}

bool lat_intranode_scan(lat_mailbox *mailbox, void *values, size_t count, size_t size,
                        const lat_combiner *combiner, bool inclusive) {
  const lat_tree *tree = &mailbox->trees[LAT_ASCENDING];
  scan s = {mailbox, combiner, values, count, count * size, inclusive};
  if (lat_is_short(tree, s.bytes)) return scan_by_tree(&s, tree);
  size_t most = lat_pipeline_piece(s.bytes, mailbox->size - 1) / size;
  for (size_t done = 0; done < count; done += s.count, s.values += s.bytes) {
    s.count = lat_min_size(most, count - done);
    s.bytes = s.count * size;
    if (!scan_piece(&s)) return false;
  }
  return true;
}

/* Reductions in one mailbox. The order of a floating sum follows from the tree and the length. */
#include "lattice/collective/intranode/intranode.h"
#include "lattice/core/simd.h"

/* Each root publishes its subtree's result, and combines all the roots' in their order. */
LAT_INLINE bool combine_roots(lat_mailbox *mailbox, const lat_tree *tree, char *values,
                              size_t count, const lat_reducer *reducer) {
  size_t bytes = count * reducer->size;
  if (!lat_publish_copy(mailbox, values, bytes, tree->neighbours)) return false;
  lat_mailbox_settle(mailbox);
  /* Reading its own slot back is slow, since other readers may have taken the cache line away. So a
   * root uses its `values` where they are read before they are overwritten, and else a copy. */
  _Alignas(max_align_t) char spare[LAT_MOST_SHORT_BYTES];
  bool is_used_in_place = tree->me == 0 || (tree->me == tree->ends[0] && reducer->combiner);
  const char *own = !count                  ? spare
                    : is_used_in_place      ? values
                    : bytes <= sizeof spare ? memcpy(spare, values, bytes)
                                            : NULL;
  const char *so_far = NULL;
  for (int root = 0; root < mailbox->size; root = tree->ends[root]) {
    const char *next =
        own && root == tree->me ? own : lat_mailbox_inbox(mailbox, tree->member_at[root], bytes);
    if (!next) return false;
    if (root && count) lat_reducer_apply(reducer, values, so_far, next, count);
    so_far = root ? values : next;
  }
  lat_mailbox_all_published(mailbox, mailbox->round);
  return true;
}

static bool reduce_to_roots(lat_mailbox *mailbox, const lat_tree *tree, char *values, size_t count,
                            const lat_reducer *reducer) {
  size_t bytes = count * reducer->size;
  lat_mailbox_advance(mailbox);
  for (int child = tree->me + 1; child < tree->ends[tree->me]; child = tree->ends[child]) {
    const char *inbox = lat_mailbox_inbox(mailbox, tree->member_at[child], bytes);
    if (!inbox) return false;
    if (count) lat_reducer_apply(reducer, values, values, inbox, count);
  }
  if (tree->parent == LAT_NO_PARENT) return combine_roots(mailbox, tree, values, count, reducer);
  return lat_publish_copy(mailbox, values, bytes, lat_one_member(tree->member_at[tree->parent]));
}

static bool spread_from_roots(lat_mailbox *mailbox, const lat_tree *tree, char *values,
                              size_t bytes) {
  lat_mailbox_advance(mailbox);
  if (tree->parent != LAT_NO_PARENT) {
    const char *inbox = lat_mailbox_inbox(mailbox, tree->member_at[tree->parent], bytes);
    if (!inbox) return false;
    if (bytes) memcpy(values, inbox, bytes);
  }
  lat_mailbox_all_published(mailbox, mailbox->round - 1);
  if (lat_tree_has_children(tree, tree->me))
    return lat_publish_copy(mailbox, values, bytes, tree->neighbours);
  lat_mailbox_pass(mailbox);
  return true;
}

/* A long vector is reduced in shares. Level by level from the innermost, the members of a group
 * share the vector evenly, and each combines its share of the results of the group's parts. Then
 * the steps are retraced to collect the shares. So a member reads about twice the vector. */
typedef struct {
  lat_mailbox *mailbox;
  const lat_tree *tree;
  const lat_reducer *reducer;
  char *values;
  size_t count;
} vector;

/* Of elements. */
typedef struct {
  size_t first, end;
} range;

static range share_of(const vector *v, lat_stretch holders, int position) {
  size_t index = (size_t)(position - holders.first), count = (size_t)holders.count;
  return (range){v->count * index / count, v->count * (index + 1) / count};
}

static bool publish_share(const vector *v, lat_stretch holders) {
  range own = share_of(v, holders, v->tree->me);
  size_t size = v->reducer->size;
  lat_mailbox_advance(v->mailbox);
  return lat_publish_copy(v->mailbox, v->values + own.first * size, (own.end - own.first) * size,
                          v->tree->partners);
}

/* Copies or combines this member's share among `takers` from the shares of `holders`. */
static bool take_share(const vector *v, lat_stretch takers, lat_stretch holders, bool copy) {
  const lat_tree *tree = v->tree;
  size_t size = v->reducer->size;
  range wanted = share_of(v, takers, tree->me);
  lat_stretch sources = lat_overlapping_shares(takers, tree->me, holders);
  for (int source = sources.first; source < sources.first + sources.count; source++) {
    if (copy && source == tree->me) continue; /* the array still holds that share */
    range held = share_of(v, holders, source);
    const char *inbox =
        lat_mailbox_inbox(v->mailbox, tree->member_at[source], (held.end - held.first) * size);
    if (!inbox) return false;
    size_t first = held.first > wanted.first ? held.first : wanted.first;
    size_t end = lat_min_size(held.end, wanted.end);
    if (first >= end) continue;
    char *own = v->values + first * size;
    const char *theirs = inbox + (first - held.first) * size;
    if (copy)
      lat_copy_out(own, theirs, (end - first) * size);
    else
      lat_reducer_apply(v->reducer, own, own, theirs, end - first);
  }
  return true;
}

/* A member that belongs to fewer nested groups than others only passes in the innermost rounds. */
static void sit_out(lat_mailbox *mailbox, int rounds) {
  for (int i = 0; i < rounds; i++) {
    lat_mailbox_advance(mailbox);
    lat_mailbox_pass(mailbox);
  }
}

static bool reduce_in_shares(const vector *v) {
  const lat_tree *tree = v->tree;
  uint64_t first_round = v->mailbox->round + 1;
  sit_out(v->mailbox, tree->depth - tree->group_count);
  for (int level = tree->group_count - 1; level >= 0; level--) {
    const lat_tree_group *group = &tree->groups[level];
    if (!publish_share(v, group->parts[group->own_part])) return false;
    for (int i = 0; i < group->part_count; i++)
      if (!take_share(v, group->whole, group->parts[i], i == 0)) return false;
  }
  lat_mailbox_all_published(v->mailbox, first_round);
  for (int level = 0; level < tree->group_count; level++) {
    const lat_tree_group *group = &tree->groups[level];
    if (!publish_share(v, group->whole) ||
        !take_share(v, group->parts[group->own_part], group->whole, true))
      return false;
  }
  sit_out(v->mailbox, tree->depth - tree->group_count);
  return true;
}

/* Two members gain nothing from shares: either way, each reads the vector once. */
static bool reduce_long(lat_mailbox *mailbox, const lat_tree *tree, char *values, size_t count,
                        const lat_reducer *reducer) {
  size_t most = LAT_MAILBOX_BYTES / reducer->size;
  for (size_t done = 0; done < count; done += most) {
    vector v = {mailbox, tree, reducer, values + done * reducer->size,
                lat_min_size(most, count - done)};
    if (mailbox->size == 2 ? !reduce_to_roots(mailbox, tree, v.values, v.count, reducer)
                           : !reduce_in_shares(&v))
      return false;
  }
  return true;
}

bool lat_intranode_reduce(lat_mailbox *mailbox, void *values, size_t count,
                          const lat_reducer *reducer, lat_recipients recipients) {
  /* lat_reducer_apply makes each new operand the left one of a user's function, so rank order needs
   * a tree whose members descend. */
  const lat_tree *tree = &mailbox->trees[reducer->in_rank_order ? LAT_DESCENDING : LAT_BY_LOCALITY];
  size_t bytes = count * reducer->size;
  if (!lat_is_short(tree, bytes)) return reduce_long(mailbox, tree, values, count, reducer);
  if (lat_tree_is_flat(tree)) {
    lat_mailbox_advance(mailbox);
    return combine_roots(mailbox, tree, values, count, reducer);
  }
  if (!reduce_to_roots(mailbox, tree, values, count, reducer)) return false;
  if (recipients == LAT_TO_MEMBER_0 && tree->member_at[0] == 0) return true;
  return spread_from_roots(mailbox, tree, values, bytes);
}

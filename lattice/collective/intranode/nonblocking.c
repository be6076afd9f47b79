#include "lattice/collective/intranode/nonblocking.h"

/* Once in so many polls, a member "searches": it reads the slots of members other than its parent
 * and children, and their call logs. Doing that at every poll would slow them down. */
enum { POLLS_PER_SEARCH = 64 };

typedef struct {
  const lat_mailbox *mailboxes;
  const lat_tree *tree;
  lat_nonblocking_reduction *r;
  bool searches;
} attempt;

static void publish(const lat_mailbox *mailbox, const lat_nonblocking_reduction *r) {
  lat_slot *slot = lat_mailbox_slot(mailbox, mailbox->me, r->round);
  if (r->bytes) lat_copy_over(lat_slot_payload(slot, r->bytes), r->values, r->bytes);
  lat_mailbox_slot_publish(slot, r->round, r->call, LAT_OK);
}

void lat_intranode_reduce_begin(lat_mailbox mailboxes[], lat_nonblocking_reduction *reduction) {
  lat_mailbox *mailbox = &mailboxes[LAT_OWN_VALUES];
  const lat_tree *tree = &mailbox->trees[LAT_BY_LOCALITY];
  lat_mailbox_advance(mailbox);
  reduction->call = mailbox->call;
  reduction->round = mailbox->round;
  reduction->polls = 0;
  reduction->owes_total = lat_tree_has_children(tree, tree->me);
  reduction->awaited = -1;
  reduction->mismatched = false;
  publish(mailbox, reduction);
  if (reduction->bytes <= sizeof reduction->own)
    memcpy(reduction->own, reduction->values, reduction->bytes);
}

/* NULL if it has not been published, or belongs to a different call. */
static const char *payload_of(const attempt *p, int kind, int position) {
  const lat_mailbox *mailbox = &p->mailboxes[kind];
  lat_nonblocking_reduction *r = p->r;
  if (r->mismatched) return NULL;
  if (kind == LAT_OWN_VALUES && position == p->tree->me && r->bytes <= sizeof r->own) return r->own;
  int member = r->awaited = p->tree->member_at[position];
  if (!lat_mailbox_has(mailbox, member, r->round)) {
    r->mismatched = kind == LAT_OWN_VALUES && p->searches &&
                    lat_mailbox_is_missing(mailbox, member, r->round, r->call);
    return NULL;
  }
  lat_slot *slot = lat_mailbox_slot(mailbox, member, r->round);
  r->mismatched = !lat_mailbox_slot_matches(slot, r->call);
  return r->mismatched ? NULL : lat_slot_payload(slot, r->bytes);
}

static bool work_out_total(const attempt *p, int position, char *total);

/* Combines `so_far`, unless NULL, and the subtrees from `first` up to `end`: two or more. */
static bool add_subtrees(const attempt *p, const char *so_far, int first, int end, char *total) {
  _Alignas(max_align_t) char room[LAT_LEAST_NONBLOCKING_BYTES]; /* a flat tree needs none */
  bool is_empty = !so_far;
  for (int position = first; position < end; position = p->tree->ends[position]) {
    bool is_leaf = !lat_tree_has_children(p->tree, position);
    const char *next = payload_of(p, is_leaf ? LAT_OWN_VALUES : LAT_SUBTREE_TOTALS, position);
    if (!next && !is_leaf && p->searches && work_out_total(p, position, room)) next = room;
    if (!next) return false;
    if (is_empty) {
      is_empty = false;
      so_far = next == room ? memcpy(total, room, p->r->bytes) : next;
    } else {
      p->r->combiner->combine(total, so_far, next, p->r->count);
      so_far = total;
    }
  }
  return true;
}

static bool work_out_total(const attempt *p, int position, char *total) {
  const char *own = payload_of(p, LAT_OWN_VALUES, position);
  return own && add_subtrees(p, own, position + 1, p->tree->ends[position], total);
}

static bool find_result(const attempt *p) {
  bool is_root = p->tree->parent == LAT_NO_PARENT;
  const char *result = is_root ? NULL : payload_of(p, LAT_RESULTS, p->tree->parent);
  if (result) memcpy(p->r->values, result, p->r->bytes);
  return result ||
         ((is_root || p->searches) && add_subtrees(p, NULL, 0, p->mailboxes->size, p->r->values));
}

/* A poll that fails may leave anything in `values`: the next one starts from the slots again. */
bool lat_intranode_reduce_poll(const lat_mailbox mailboxes[],
                               lat_nonblocking_reduction *reduction) {
  const lat_tree *tree = &mailboxes->trees[LAT_BY_LOCALITY];
  attempt p = {mailboxes, tree, reduction, ++reduction->polls % POLLS_PER_SEARCH == 0};
  if (reduction->owes_total) {
    if (!work_out_total(&p, tree->me, reduction->values)) return reduction->mismatched;
    publish(&mailboxes[LAT_SUBTREE_TOTALS], reduction);
    reduction->owes_total = false;
  }
  if (!find_result(&p)) return reduction->mismatched;
  if (lat_tree_has_children(tree, tree->me)) publish(&mailboxes[LAT_RESULTS], reduction);
  return true;
}

#include "lattice/collective/intranode/nonblocking.h"

/* Only every so many polls read beyond the neighbours in the tree, and read call logs. */
enum { POLLS_PER_SEARCH = 64 };

typedef struct {
  const lat_board *boards;
  const lat_tree *tree;
  lat_nonblocking_reduction *r;
  bool searches;
} attempt;

static void publish(const lat_board *board, const lat_nonblocking_reduction *r) {
  lat_slot *slot = lat_board_slot(board, board->me, r->round);
  if (r->bytes) lat_copy_over(lat_slot_payload(slot, r->bytes), r->values, r->bytes);
  lat_board_slot_publish(slot, r->round, r->call, LAT_OK);
}

void lat_intranode_reduce_begin(lat_board boards[], lat_nonblocking_reduction *reduction) {
  lat_board *board = &boards[LAT_OWN_VALUES];
  const lat_tree *tree = &board->trees[LAT_BY_LOCALITY];
  lat_board_advance(board);
  reduction->call = board->call;
  reduction->round = board->round;
  reduction->polls = 0;
  reduction->owes_total = lat_tree_has_children(tree, tree->me);
  reduction->awaited = -1;
  reduction->mismatched = false;
  publish(board, reduction);
  if (reduction->bytes <= sizeof reduction->own)
    memcpy(reduction->own, reduction->values, reduction->bytes);
}

/* NULL if it has not been published, or belongs to a different call. */
static const char *payload_of(const attempt *p, int kind, int position) {
  const lat_board *board = &p->boards[kind];
  lat_nonblocking_reduction *r = p->r;
  if (r->mismatched) return NULL;
  if (kind == LAT_OWN_VALUES && position == p->tree->me && r->bytes <= sizeof r->own) return r->own;
  int member = r->awaited = p->tree->member_at[position];
  if (!lat_board_has(board, member, r->round)) {
    r->mismatched = kind == LAT_OWN_VALUES && p->searches &&
                    lat_board_is_missing(board, member, r->round, r->call);
    return NULL;
  }
  lat_slot *slot = lat_board_slot(board, member, r->round);
  r->mismatched = !lat_board_slot_matches(slot, r->call);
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
         ((is_root || p->searches) && add_subtrees(p, NULL, 0, p->boards->size, p->r->values));
}

/* A poll that fails may leave anything in `values`: the next one starts from the slots again. */
bool lat_intranode_reduce_poll(const lat_board boards[], lat_nonblocking_reduction *reduction) {
  const lat_tree *tree = &boards->trees[LAT_BY_LOCALITY];
  attempt p = {boards, tree, reduction, ++reduction->polls % POLLS_PER_SEARCH == 0};
  if (reduction->owes_total) {
    if (!work_out_total(&p, tree->me, reduction->values)) return reduction->mismatched;
    publish(&boards[LAT_SUBTREE_TOTALS], reduction);
    reduction->owes_total = false;
  }
  if (!find_result(&p)) return reduction->mismatched;
  if (lat_tree_has_children(tree, tree->me)) publish(&boards[LAT_RESULTS], reduction);
  return true;
}

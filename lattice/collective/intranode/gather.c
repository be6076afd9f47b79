/* Gathers in one mailbox. In a small mailbox every member reads all headers, which come with the
 * first elements. In a large one the headers are reduced, and short parts are then joined on the
 * tree. */
#include "lattice/collective/intranode/gather.h"

enum { INLINE_BYTES = LAT_SLOT_INLINE_BYTES - sizeof(lat_gather_header) };

typedef struct {
  lat_mailbox *mailbox;
  const lat_gathering *g;
  lat_gather_header header;
  const char *own;
  size_t size, bytes; /* of an element, and of this member's part */
} gather;

static size_t piece_of(size_t bytes, size_t done) {
  return bytes > done ? lat_min_size(bytes - done, LAT_MAILBOX_BYTES) : 0;
}

/* A few bytes share the header's cache line. */
static size_t piece_offset(size_t piece) {
  return piece <= INLINE_BYTES ? sizeof(lat_gather_header) : LAT_SLOT_INLINE_BYTES;
}

static bool publish_piece(const gather *a, size_t done, bool all_read) {
  lat_mailbox *mailbox = a->mailbox;
  size_t piece = a->g->to_all || !a->g->receives ? piece_of(a->bytes, done) : 0;
  lat_mailbox_advance(mailbox);
  char *outbox = lat_mailbox_outbox(
      mailbox, sizeof a->header, all_read ? lat_all_members(mailbox) : lat_one_member(a->g->root));
  if (!outbox) return false;
  if (piece) lat_copy_over(outbox + piece_offset(piece), a->own + done, piece);
  memcpy(outbox, &a->header, sizeof a->header);
  lat_mailbox_publish(mailbox, LAT_OK);
  return true;
}

static const lat_gather_header *header_of(const gather *a, int member) {
  if (member == a->mailbox->me) return &a->header;
  return (const lat_gather_header *)lat_mailbox_inbox(a->mailbox, member, sizeof a->header);
}

/* If this member's input lies within `out`, the others' parts could overwrite it, so it is moved to
 * its place first. Any other input is copied later, piece by piece, while each is in the cache. */
static bool place_own(gather *a, size_t total) {
  if (!lat_ranges_overlap(a->own, a->bytes, a->g->out, total * a->size)) return true;
  size_t before = 0;
  for (int member = 0; member < a->mailbox->me; member++) {
    const lat_gather_header *theirs = header_of(a, member);
    if (!theirs) return false;
    before += theirs->count;
  }
  a->own = memmove(a->g->out + before * a->size, a->own, a->bytes);
  return true;
}

static bool collect_pieces(const gather *a, size_t done) {
  size_t offset = done;
  for (int member = 0; member < a->mailbox->size; member++) {
    const lat_gather_header *theirs = header_of(a, member);
    if (!theirs) return false;
    size_t piece = piece_of(theirs->count * a->size, done);
    if (piece) {
      const char *from =
          member == a->mailbox->me ? a->own + done : (const char *)theirs + piece_offset(piece);
      if (from != a->g->out + offset) lat_copy_out(a->g->out + offset, from, piece);
    }
    if (a->g->counts) a->g->counts[member] = theirs->count;
    offset += theirs->count * a->size;
  }
  lat_mailbox_all_published(a->mailbox, a->mailbox->round);
  return true;
}

/* The first pieces have been published. */
static bool gather_directly(gather *a, const lat_gather_summary *summary) {
  bool receives = a->g->receives;
  if (receives && !(place_own(a, summary->total) && collect_pieces(a, 0))) return false;
  for (size_t done = LAT_MAILBOX_BYTES; done < summary->all.count * a->size;
       done += LAT_MAILBOX_BYTES)
    if (!publish_piece(a, done, a->g->to_all) || (receives && !collect_pieces(a, done)))
      return false;
  return true;
}

static bool gather_on_small_mailbox(gather *a, bool *agreed) {
  lat_mailbox *mailbox = a->mailbox;
  if (!publish_piece(a, 0, true)) return false;
  lat_mailbox_settle(mailbox);
  lat_gather_summary summary = lat_gather_summary_of(a->header);
  for (int member = 0; member < mailbox->size; member++) {
    if (member == mailbox->me) continue;
    const lat_gather_header *theirs = header_of(a, member);
    if (!theirs) return false;
    lat_gather_merge(&summary, lat_gather_summary_of(*theirs));
  }
  lat_mailbox_all_published(mailbox, mailbox->round);
  *agreed = lat_gather_is_agreed(&summary);
  return !*agreed || gather_directly(a, &summary);
}

/* On the tree, a payload is a list: its length in bytes, then the parts of a subtree's members.
 * Where counts vary, each part has its own length in front. A list of any length starts in the same
 * cache line as its slot's signal. */
typedef uint32_t length;

static length read_length(const char *place) {
  length bytes = 0;
  memcpy(&bytes, place, sizeof bytes);
  return bytes;
}

static void append(char *list, length *used, const void *data, size_t bytes) {
  if (bytes) memcpy(list + sizeof(length) + *used, data, bytes);
  *used += (length)bytes;
}

static void append_list(char *list, length *used, const char *other) {
  append(list, used, other + sizeof(length), read_length(other));
}

static void publish_list(lat_mailbox *mailbox, char *list, length used) {
  memcpy(list, &used, sizeof used);
  lat_mailbox_publish(mailbox, LAT_OK);
}

/* Copies the parts to `out` at `*offset`, and advances that and `*member` past them. */
static void unpack_list(const gather *a, const char *list, int *member, size_t *offset) {
  const char *next = list + sizeof(length), *end = next + read_length(list);
  while (next < end) {
    size_t bytes = (size_t)(end - next);
    if (a->g->varies) {
      bytes = read_length(next);
      next += sizeof(length);
      if (a->g->counts) a->g->counts[(*member)++] = bytes / a->size;
    }
    if (bytes) memcpy(a->g->out + *offset, next, bytes);
    next += bytes;
    *offset += bytes;
  }
}

static bool join_subtree(const gather *a, const lat_tree *tree) {
  lat_mailbox *mailbox = a->mailbox;
  bool to_receiver = tree->parent == LAT_NO_PARENT && !a->g->to_all;
  lat_mailbox_advance(mailbox);
  char *list =
      lat_mailbox_outbox(mailbox, 0, to_receiver ? lat_one_member(a->g->root) : tree->neighbours);
  if (!list) return false;
  length used = 0, own = (length)a->bytes;
  if (a->g->varies) append(list, &used, &own, sizeof own);
  append(list, &used, a->own, own);
  for (int child = tree->me + 1; child < tree->ends[tree->me]; child = tree->ends[child]) {
    const char *theirs = lat_mailbox_inbox(mailbox, child, 0);
    if (!theirs) return false;
    append_list(list, &used, theirs);
  }
  publish_list(mailbox, list, used);
  return true;
}

static bool read_roots(const gather *a, const lat_tree *tree) {
  int member = 0;
  size_t offset = 0;
  for (int root = 0; root < a->mailbox->size; root = tree->ends[root]) {
    const char *list = lat_mailbox_inbox(a->mailbox, root, 0);
    if (!list) return false;
    unpack_list(a, list, &member, &offset);
  }
  return true;
}

static bool spread_list(const gather *a, const lat_tree *tree) {
  lat_mailbox *mailbox = a->mailbox;
  lat_mailbox_advance(mailbox);
  bool is_root = tree->parent == LAT_NO_PARENT;
  const char *whole = is_root ? NULL : lat_mailbox_inbox(mailbox, tree->parent, 0);
  if (!is_root && !whole) return false;
  if (lat_tree_has_children(tree, tree->me)) {
    char *list = lat_mailbox_outbox(mailbox, 0, tree->neighbours);
    if (!list) return false;
    length used = 0;
    if (whole) append_list(list, &used, whole);
    for (int root = 0; !whole && root < mailbox->size; root = tree->ends[root])
      append_list(list, &used, lat_mailbox_last_inbox(mailbox, root, 0));
    publish_list(mailbox, list, used);
  } else {
    lat_mailbox_pass(mailbox);
  }
  if (whole) unpack_list(a, whole, &(int){0}, &(size_t){0});
  return true;
}

static bool gather_by_tree(const gather *a, const lat_tree *tree) {
  bool reads_roots = a->g->to_all ? tree->parent == LAT_NO_PARENT : a->g->receives;
  return join_subtree(a, tree) && (!reads_roots || read_roots(a, tree)) &&
         (!a->g->to_all || spread_list(a, tree));
}

static void merge_summaries(const void *lower, void *upper, size_t count, void *context) {
  (void)count, (void)context;
  lat_gather_merge(upper, *(const lat_gather_summary *)lower);
}

bool lat_intranode_gather(lat_mailbox *mailbox, const lat_gathering *g, bool valid, bool *agreed) {
  const lat_tree *tree = &mailbox->trees[LAT_ASCENDING];
  size_t size = lat_element_bytes(g->type);
  gather a = {mailbox, g, lat_gather_header_of(g, valid), g->in, size, valid ? g->count * size : 0};
  if (lat_tree_is_flat(tree)) return gather_on_small_mailbox(&a, agreed);

  lat_gather_summary summary = lat_gather_summary_of(a.header);
  lat_reducer merger = {sizeof summary, .function = merge_summaries};
  if (!lat_intranode_reduce(mailbox, &summary, 1, &merger, LAT_TO_ALL)) return false;
  *agreed = lat_gather_is_agreed(&summary);
  if (!*agreed) return true;
  if (summary.total * size + ((size_t)mailbox->size + 1) * sizeof(length) <= LAT_MAILBOX_BYTES)
    return gather_by_tree(&a, tree);
  return publish_piece(&a, 0, g->to_all) && gather_directly(&a, &summary);
}

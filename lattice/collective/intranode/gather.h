/* A gather's arguments, how the ranks compare them, and the gather in one mailbox. */
#ifndef LAT_INTRANODE_GATHER_H
#define LAT_INTRANODE_GATHER_H

#include "lattice/collective/intranode/intranode.h"

typedef struct {
  const void *in;
  size_t count;
  lat_type type;
  char *out;
  int root;
  bool to_all, varies;
  size_t capacity; /* in elements, where counts vary */
  size_t *counts;  /* on receivers, unless NULL: one for each rank */
  bool receives;
} lat_gathering;

/** What a rank tells the others along with its elements, so that comparing costs no step. */
typedef struct {
  uint64_t count;
  uint64_t room; /* elements that this rank can take */
  int32_t root;
  int32_t form; /* the type and the kind of gather; 0 if this rank's own checks failed */
} lat_gather_header;

/** Several ranks' headers, merged: the greatest count, the least room, and a form that is 0 unless
 *  the ranks agree. `total` is the sum of their counts. */
typedef struct {
  lat_gather_header all;
  uint64_t total;
} lat_gather_summary;

static inline lat_gather_summary lat_gather_summary_of(lat_gather_header header) {
  return (lat_gather_summary){header, header.count};
}

static inline lat_gather_header lat_gather_header_of(const lat_gathering *g, bool valid) {
  const uint64_t most = UINT64_C(1) << 56; /* keeps bytes within lat_multiply_sizes' limit */
  uint64_t room = !g->receives ? most : !g->out ? 0 : g->varies ? g->capacity : most;
  return (lat_gather_header){g->count, lat_min_size(room, most), g->root,
                             valid ? (int)g->type * 4 + g->to_all * 2 + g->varies : 0};
}

static inline void lat_gather_merge(lat_gather_summary *into, lat_gather_summary more) {
  lat_gather_header *a = &into->all, b = more.all;
  bool varies = a->form & 1;
  if (a->form != b.form || a->root != b.root || (!varies && a->count != b.count) ||
      __builtin_add_overflow(into->total, more.total, &into->total))
    a->form = 0;
  if (b.count > a->count) a->count = b.count;
  a->room = lat_min_size(a->room, b.room);
}

static inline bool lat_gather_is_agreed(const lat_gather_summary *summary) {
  return summary->all.form && summary->total <= summary->all.room;
}

/** The mailbox must hold the whole grid. `valid` says that this rank's own checks have passed.
 *  `*agreed` becomes the same on all members. If it is false, nothing was gathered. */
bool lat_intranode_gather(lat_mailbox *mailbox, const lat_gathering *g, bool valid, bool *agreed);

#endif

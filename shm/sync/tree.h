/* The members of a mailbox as a tree that follows the hardware.
 *
 * Members stand in a row, at positions. The row is a group, and each group is cut into at most
 * LAT_TREE_RADIX parts, which are the groups of the next level: between NUMA domains, else between
 * caches, else evenly. The first member of a group is the parent of the first members of its other
 * parts. The first members of the outermost parts are the roots, and have no parent. So a subtree
 * is a stretch of the row, and a small mailbox has nothing but roots. */
#ifndef LAT_SHM_TREE_H
#define LAT_SHM_TREE_H

#include <stdbool.h>
#include <stdint.h>

#define LAT_TREE_RADIX 8
#define LAT_NO_PARENT (-1)

/** Labels that are equal for ranks that share a NUMA domain, or a last-level cache. */
typedef struct {
  int32_t domain, cache;
} lat_locality;

typedef enum {
  LAT_BY_LOCALITY, /* member 0 is first, and each domain and cache is one stretch */
  LAT_ASCENDING,   /* a member's position is its number */
  LAT_DESCENDING,
  LAT_ORDER_COUNT
} lat_tree_order;

/** Some members: those in `list` or, without one, `first`, `first + step`, ... round the mailbox.
 */
typedef struct {
  const int *list;
  int count, first, step;
} lat_member_set;

/** Of positions. */
typedef struct {
  int first, count;
} lat_stretch;

/** A group that this member belongs to. */
typedef struct {
  lat_stretch whole, parts[LAT_TREE_RADIX];
  int part_count, own_part;
} lat_tree_group;

typedef struct {
  int *member_at, *position_of;
  int *ends;      /* of each position's subtree, which is where its next sibling stands */
  int me, parent; /* positions */
  int depth;      /* the most groups that any member belongs to */
  int group_count;
  lat_tree_group *groups;    /* outermost first */
  lat_member_set neighbours; /* the children, and the parent or the other roots */
  lat_member_set partners;   /* whose shares overlap this member's, between any group and a part */
} lat_tree;

/** False if memory is short. Free it either way. */
bool lat_tree_make(lat_tree *tree, lat_tree_order order, const lat_locality localities[], int size,
                   int me);
void lat_tree_free(lat_tree *tree);

static inline bool lat_tree_is_flat(const lat_tree *tree) { return tree->depth == 1; }

static inline bool lat_tree_has_children(const lat_tree *tree, int position) {
  return tree->ends[position] > position + 1;
}

/** A vector is shared evenly among `own`, and also among `others`. Gives those of the latter whose
 *  shares can overlap that of `position`, whatever the vector's length. */
static inline lat_stretch lat_overlapping_shares(lat_stretch own, int position,
                                                 lat_stretch others) {
  int64_t index = position - own.first, count = others.count;
  int first = (int)(index * count / own.count);
  int end = (int)(((index + 1) * count + own.count - 1) / own.count);
  return (lat_stretch){others.first + first, end - first};
}

#endif

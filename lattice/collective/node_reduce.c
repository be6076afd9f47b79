/* Reductions on one board. The method, and so the order of a floating sum, follows from the number
 * of members and of bytes alone. Each step gives false if it finds a member in a different call. */
#include "lattice/collective/call_order.h"
#include "lattice/core/bulk.h"
#include "lattice/core/cache.h"

#include <string.h>

enum { TREE_RADIX = 8, SHORT_BYTES = 4096 };

typedef struct {
  lat_board *board;
  const lat_combiner *combiner;
  size_t size; /* of an element */
} reduction;

LAT_INLINE bool publish(reduction *r, const void *values, size_t bytes) {
  lat_board_advance(r->board);
  char *outbox = lat_board_outbox(r->board, bytes);
  if (!outbox) return false;
  if (bytes == sizeof(double))
    memcpy(outbox, values, sizeof(double)); /* the commonest size, without a call */
  else if (bytes)
    lat_copy_over(outbox, values, bytes);
  lat_board_publish(r->board, LAT_OK);
  lat_board_settle(r->board);
  return true;
}

/* Combines `count` elements from `first` on, of all members in their order, into `values`. */
LAT_INLINE bool combine_all(reduction *r, char *values, size_t bytes, size_t first, size_t count) {
  size_t offset = first * r->size;
  const char *left = NULL;
  for (int member = 0; member < r->board->size; member++) {
    /* Until the first result overwrites them, this rank's values are read from its own array. */
    bool at_hand = member == r->board->me && member < 2;
    const char *right = at_hand ? values : lat_board_inbox(r->board, member, bytes);
    if (!at_hand && !right) return false;
    if (!count) continue;
    if (left) r->combiner->combine(values + offset, left + offset, right + offset, count);
    left = left ? values : right;
  }
  lat_board_all_arrived(r->board);
  return true;
}

LAT_INLINE bool reduce_flat(reduction *r, char *values, size_t count) {
  return publish(r, values, count * r->size) && combine_all(r, values, count * r->size, 0, count);
}

static bool reduce_by_tree(reduction *r, char *values, size_t count) {
  lat_board *board = r->board;
  size_t bytes = count * r->size;
  lat_board_advance(board);
  char *outbox = lat_board_outbox(board, bytes);
  if (!outbox) return false;
  int first_child = board->me * TREE_RADIX + 1;
  for (int child = first_child; child < first_child + TREE_RADIX && child < board->size; child++) {
    const char *inbox = lat_board_inbox(board, child, bytes);
    if (!inbox) return false;
    if (count) r->combiner->combine(values, values, inbox, count);
  }
  if (count) memcpy(outbox, values, bytes);
  lat_board_publish(board, LAT_OK);
  const char *result = lat_board_inbox(board, 0, bytes);
  if (!result) return false;
  if (count) memcpy(values, result, bytes);
  lat_board_all_arrived(board);
  return true;
}

static size_t share_start(const reduction *r, size_t count, int member) {
  return count * (size_t)member / (size_t)r->board->size;
}

/* Each member reduces one share of the vector, then collects the others'. */
static bool reduce_in_shares(reduction *r, char *values, size_t count) {
  lat_board *board = r->board;
  size_t first = share_start(r, count, board->me),
         mine = share_start(r, count, board->me + 1) - first;
  if (!publish(r, values, count * r->size) ||
      !combine_all(r, values, count * r->size, first, mine) ||
      !publish(r, values + first * r->size, mine * r->size))
    return false;
  for (int member = 0; member < board->size; member++) {
    if (member == board->me) continue;
    size_t start = share_start(r, count, member) * r->size;
    size_t bytes = share_start(r, count, member + 1) * r->size - start;
    const char *inbox = lat_board_inbox(board, member, bytes);
    if (!inbox) return false;
    memcpy(values + start, inbox, bytes);
  }
  lat_board_all_arrived(board);
  return true;
}

static bool reduce_long(reduction *r, char *values, size_t count) {
  size_t chunk = LAT_TEAM_SLOT_BYTES / r->size;
  for (size_t done = 0; done < count; done += chunk) {
    char *part = values + done * r->size;
    size_t n = lat_min_size(chunk, count - done);
    if (!(r->board->size == 2 ? reduce_flat(r, part, n) : reduce_in_shares(r, part, n)))
      return false;
  }
  return true;
}

lat_status lat_node_reduce(lat_team *team, void *values, size_t count, size_t size,
                           const lat_combiner *combiner) {
  reduction r = {&team->board, combiner, size};
  team->grid->traffic.shared_bytes += count * size;
  bool matched = count * size > SHORT_BYTES       ? reduce_long(&r, values, count)
                 : team->board.size <= TREE_RADIX ? reduce_flat(&r, values, count)
                                                  : reduce_by_tree(&r, values, count);
  return matched ? LAT_OK : lat_mismatch(team);
}

/* Reductions on one board. The method, and so the order of a floating sum, follows from the number
 * of members and of bytes alone. */
#include "lattice/collective/team.h"
#include "lattice/core/bulk.h"
#include "lattice/core/cache.h"
#include "lattice/grid/grid.h"

#include <string.h>

enum { TREE_RADIX = 8, SHORT_BYTES = 4096 };

typedef struct {
  lat_board *board;
  lat_waiter waiter;
  const lat_combiner *combiner;
  size_t size; /* of an element */
} reduction;

static char *publish(reduction *r, const void *values, size_t bytes) {
  lat_board_advance(r->board);
  char *outbox = lat_board_outbox(r->board, bytes, &r->waiter);
  if (bytes) lat_copy_over(outbox, values, bytes);
  lat_board_publish(r->board);
  lat_settle();
  return outbox;
}

/* Combines one stretch of what all members published, in their order, into the same of `values`. */
static void combine_all(reduction *r, char *values, size_t bytes, size_t first, size_t count) {
  size_t offset = first * r->size;
  const char *left = NULL;
  for (int member = 0; member < r->board->size; member++) {
    /* Until the first result overwrites them, my own values are nearer than their copy. */
    bool at_hand = member == r->board->me && member < 2;
    const char *right = at_hand ? values : lat_board_inbox(r->board, member, bytes, &r->waiter);
    if (!count) continue;
    if (left) r->combiner->combine(values + offset, left + offset, right + offset, count);
    left = left ? values : right;
  }
  lat_board_all_arrived(r->board);
}

static void reduce_flat(reduction *r, char *values, size_t count) {
  publish(r, values, count * r->size);
  combine_all(r, values, count * r->size, 0, count);
}

static void reduce_by_tree(reduction *r, char *values, size_t count) {
  lat_board *board = r->board;
  size_t bytes = count * r->size;
  lat_board_advance(board);
  char *outbox = lat_board_outbox(board, bytes, &r->waiter);
  int first_child = board->me * TREE_RADIX + 1;
  for (int child = first_child; child < first_child + TREE_RADIX && child < board->size; child++) {
    const char *inbox = lat_board_inbox(board, child, bytes, &r->waiter);
    if (count) r->combiner->combine(values, values, inbox, count);
  }
  if (count) memcpy(outbox, values, bytes);
  lat_board_publish(board);
  const char *result = lat_board_inbox(board, 0, bytes, &r->waiter);
  if (count) memcpy(values, result, bytes);
  lat_board_all_arrived(board);
}

static size_t share_start(const reduction *r, size_t count, int member) {
  return count * (size_t)member / (size_t)r->board->size;
}

/* Each member reduces one share of the vector, then collects the others'. */
static void reduce_in_shares(reduction *r, char *values, size_t count) {
  lat_board *board = r->board;
  size_t first = share_start(r, count, board->me),
         mine = share_start(r, count, board->me + 1) - first;
  publish(r, values, count * r->size);
  combine_all(r, values, count * r->size, first, mine);

  publish(r, values + first * r->size, mine * r->size);
  for (int member = 0; member < board->size; member++) {
    if (member == board->me) continue;
    size_t start = share_start(r, count, member) * r->size;
    size_t bytes = share_start(r, count, member + 1) * r->size - start;
    memcpy(values + start, lat_board_inbox(board, member, bytes, &r->waiter), bytes);
  }
  lat_board_all_arrived(board);
}

void lat_node_reduce(lat_team *team, void *values, size_t count, size_t size,
                     const lat_combiner *combiner) {
  reduction r = {&team->board, lat_team_waiter(team), combiner, size};
  team->grid->traffic.shared_bytes += count * size;
  int members = team->board.size;
  if (count * size <= SHORT_BYTES) {
    (members <= TREE_RADIX ? reduce_flat : reduce_by_tree)(&r, values, count);
    return;
  }
  size_t chunk = LAT_TEAM_SLOT_BYTES / size;
  for (size_t done = 0; done < count; done += chunk)
    (members == 2 ? reduce_flat : reduce_in_shares)(&r, (char *)values + done * size,
                                                    lat_min_size(chunk, count - done));
}

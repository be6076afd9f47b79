/* The library's collectives in one mailbox, for members that live in one process. */
#ifndef TEST_INTRANODE_H
#define TEST_INTRANODE_H

#include "lattice/collective/intranode/nonblocking.h"

typedef struct {
  lat_mailbox mailbox, sums[LAT_NONBLOCKING_MAILBOXES];
  lat_tree trees[LAT_ORDER_COUNT];
  uint64_t calls;
  int *places;
  uint64_t *in, *out;
} member;

/** Each member's slots, of all its mailboxes, are `stride` bytes of `memory`. */
typedef struct {
  int size;
  member *members;
  char *memory;
  size_t stride;
  lat_call_log *logs;
} made_up_node;

/** Each member has room for `most_words` in each direction. Set its `mailbox.waiter` before use. */
made_up_node make_node(int size, const lat_locality localities[], size_t most_words);
void free_node(made_up_node *node);

/** Makes a call and checks its result. `words` is the length of each member's vector or part, and
 *  `turn` chooses the values and the root. */
typedef struct {
  const char *name;
  bool (*is_right)(member *m, size_t words, int turn);
  bool has_parts; /* an array holds `words` for each member */
} collective;

enum {
  BARRIER,
  SUM,
  SUM_TO_LEADER,
  ORDERED,
  NONBLOCKING,
  BROADCAST,
  SCAN,
  GATHER,
  ALLGATHER,
  ALL_TO_ALL,
  COLLECTIVE_COUNT
};
extern const collective collectives[COLLECTIVE_COUNT];

/** The halves of the non-blocking sum of `m->out`. */
void begin_sum(member *m, lat_nonblocking_reduction *sum, size_t words, int turn);
bool finish_sum(member *m, lat_nonblocking_reduction *sum, int turn);

#endif

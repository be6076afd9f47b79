/* Random collectives, with no barrier between them, in a small mailbox and on an uneven tree. */
#include "tests/support/intranode.h"
#include "tests/threads/threads.h"

#include <stdlib.h>

enum { CALLS = 250, MOST_WORDS = 9000 };

static made_up_node node;

static void take_part(actor *a) {
  static const size_t lengths[] = {1, 1, 3, 7, 600, MOST_WORDS};
  member *m = &node.members[a->me];
  m->mailbox.waiter = a->waiter;
  unsigned seed = 1;
  /* In runs of one kind, so that members get ahead of each other. */
  for (int turn = 0; turn < CALLS;) {
    const collective *c = &collectives[rand_r(&seed) % COLLECTIVE_COUNT];
    size_t words = lengths[rand_r(&seed) % (sizeof lengths / sizeof *lengths)];
    int repeats = words > 100 ? 1 : 1 + rand_r(&seed) % 12;
    if (c->has_parts && words == MOST_WORDS) words /= (size_t)node.size;
    for (int i = 0; i < repeats; i++, turn++) {
      dawdle(a);
      REQUIRE(c->is_right(m, words, turn));
    }
  }
}

void test_collectives(void) {
  static const lat_locality localities[] = {{0, 0}, {1, 2}, {0, 0}, {0, 1}, {0, 0}, {0, 0},
                                            {0, 1}, {0, 0}, {0, 1}, {0, 0}, {2, 3}};
  static const int sizes[] = {3, sizeof localities / sizeof *localities};
  for (int i = 0; i < 2; i++) {
    node = make_node(sizes[i], localities, MOST_WORDS);
    run_actors(node.size, take_part);
    free_node(&node);
  }
}

/* A node whose members are coroutines, which take turns whenever one waits. Each has a cache that
 * never overflows: it reads a line from another member once for each time that the slot is
 * published. Reads of call logs, which only long waits make, are left out. */
#ifndef TEST_SIMULATOR_H
#define TEST_SIMULATOR_H

#include "tests/support/intranode.h"

#define MOST_MEMBERS 320

/** The greatest of any member or line, but for the last. */
typedef struct {
  long lines, crossing_lines; /* read from others, and from other NUMA domains */
  long readers;               /* of one line */
  long steps;                 /* in a chain of members that each wait for the one before */
  long all_crossing_lines;
} costs;

void open_machine(int size, const lat_locality localities[], size_t most_words);
void close_machine(void);

/** Runs `body` on all members until it has returned on each. */
costs simulate(void (*body)(member *m));

/** Lets the other members have a turn. */
void take_turns(void);

#endif

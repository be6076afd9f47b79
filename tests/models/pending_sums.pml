/* Non-blocking sums on one node (lattice/collective/reduce_begin.c), completed in any order. */
#include "common.inc"

#define WITHOUT_WAIT_FOR_PAYLOAD 1 /* a member's slot is read before it is published */
#define WITHOUT_FINISHING_OLDEST 2 /* a begin does not finish the sum of half a ring of slots ago */

#define MEMBERS 2
#define DEPTH 4
#define PENDING (DEPTH / 2)
#define ROUNDS 10
#define SLOT(member, number) ((member) * DEPTH + (number) % DEPTH)

byte signal[MEMBERS * DEPTH], payload[MEMBERS * DEPTH];

inline read(member, number) {
  signal[SLOT(member, number)] >= number || mutation == WITHOUT_WAIT_FOR_PAYLOAD;
  assert(payload[SLOT(member, number)] == number)
}

inline finish(entry) {
  read(1 - me, unread[entry]);
  d_step { assert(payload[SLOT(me, unread[entry])] == unread[entry]); unread[entry] = 0 }
}

proctype Member(byte me) {
  byte round, unread[PENDING];
  do
  :: d_step { round < ROUNDS -> round++ }
     if
     :: unread[round % PENDING] && mutation != WITHOUT_FINISHING_OLDEST -> finish(round % PENDING)
     :: else
     fi;
     d_step { unread[round % PENDING] = round; payload[SLOT(me, round)] = round }
     signal[SLOT(me, round)] = round
  :: unread[0] -> finish(0)
  :: unread[1] -> finish(1)
  :: round == ROUNDS && !unread[0] && !unread[1] -> break
  od
}

init {
  read_mutation();
  atomic { run Member(0); run Member(1) }
}

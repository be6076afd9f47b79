/* A shared link, as lattice/links/round.c drives it: the ends trade their slots after each round.
 * The user may wait before or after posting, or not at all, and reads until the next begin. */
#include "common.inc"

#define WITHOUT_WAIT 1             /* lat_links_wait gives the buffer at once */
#define WITHOUT_WAIT_IN_COMPLETE 2 /* a round may end before the peer has posted */

#define ROUNDS 5
#define OUT ((me + round) % 2)
#define IN (1 - OUT)
#define STAMP(rank) (2 * round + (rank))
#define ARRIVED (GET(signal[IN], round) == READY)

Handover signal[2];
byte payload[2];

inline wait() {
  ARRIVED || mutation == WITHOUT_WAIT;
  given = true;
  assert(payload[IN] == STAMP(1 - me))
}

proctype End(bit me) {
  byte round;
  bool given;
  for (round : 1 .. ROUNDS) {
    given = false;
    if
    :: me == round / 2 % 2 -> wait() /* one end at most, or the user has a deadlock */
    :: skip
    fi;
    payload[OUT] = STAMP(me);
    SET(signal[OUT], round, READY);
    if
    :: skip -> wait()
    :: skip
    fi;
    ARRIVED || mutation == WITHOUT_WAIT_IN_COMPLETE;
    assert(!given || payload[IN] == STAMP(1 - me))
  }
}

init {
  read_mutation();
  atomic { run End(0); run End(1) }
}

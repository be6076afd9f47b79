/* One direction of a duplex through MPI, as in lattice/transport/duplex_mpi.c, with nothing going
 * back. The sender changes between one message and two pieces. MPI buffers a piece, but holds a
 * whole message until its receive is posted. */
#include "common.inc"

#define WITHOUT_NOTICE_AHEAD 1    /* the sender takes a new way in the round of its notice */
#define WITHOUT_WAIT_FOR_NOTICE 2 /* the receiver ends a round before the notice has come */
#define WITHOUT_PACING 3          /* the receiver of pieces sends nothing back */

#define ROUNDS 5
#define WHOLE 0
#define PIECE 1
#define NOTICE 2
#define PACES(way) (way == PIECE && mutation != WITHOUT_PACING)

chan forth = [3 * ROUNDS] of { byte, byte, byte }; /* the kind; the round, or the way; when next */
chan back = [ROUNDS] of { bit };
byte begun; /* the receiver's round */

proctype Sender() {
  byte round, way, next_way, next_notice = 1;
  bool is_due;
  for (round : 1 .. ROUNDS) {
    way = next_way;
    is_due = round == next_notice;
    if
    :: is_due ->
      select (next_way : WHOLE .. PIECE);
      if :: next_notice = round + 1 :: next_notice = round + 2 fi;
      way = (mutation == WITHOUT_NOTICE_AHEAD -> next_way : way)
    :: else
    fi;
    assert(round <= begun + 1);
    forth!way, round, 0;
    if :: way == PIECE -> forth!way, round, 0 :: else fi;
    if :: is_due -> forth!NOTICE, next_way, next_notice :: else fi;
    if
    :: way == WHOLE -> begun >= round
    :: PACES(way) -> back?_
    :: else
    fi
  }
}

proctype Receiver() {
  byte round, way, next_way, next_notice = 1, kind, stamp, part;
  for (round : 1 .. ROUNDS) {
    way = next_way;
    begun = round;
    if :: PACES(way) -> back!0 :: else fi;
    for (part : 0 .. way) {
      forth?kind, stamp, _;
      assert(kind == way && stamp == round)
    }
    if
    :: round == next_notice && (mutation != WITHOUT_WAIT_FOR_NOTICE || len(forth) > 0) ->
      forth?kind, next_way, next_notice;
      assert(kind == NOTICE)
    :: else
    fi
  }
}

init {
  read_mutation();
  atomic { run Sender(); run Receiver() }
}

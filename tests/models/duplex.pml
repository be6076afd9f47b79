/* A duplex on a node, as in lattice/transport/duplex.c and pipeline.c. In each round each end chooses
 * anew whether its arrays are shared and whether it waits. One that does not wait may go away, as
 * into a blocking MPI call, until the other has ended the round. */
#include "message.inc"

#define WITHOUT_SENDERS_CLAIM 1   /* the sender copies an offer that the receiver has claimed */
#define WITHOUT_PULLING 2         /* only the sender ever copies an offer */
#define WITHOUT_WAIT_FOR_PULL 3   /* the sender leaves while the receiver is copying */
#define WITHOUT_WAIT_FOR_PEER 4   /* the sender copies before the receiver has begun */
#define WITHOUT_ODD_PIECES 5      /* a pipeline leaves the slots traded once too often */
#define WITHOUT_PROMISE_TO_WAIT 6 /* an end that goes away proposes a pipeline */

#define ROUNDS 3
#define PIECES (mutation == WITHOUT_ODD_PIECES -> 2 : 3)
#define OUT ((me + round) % 2)
#define IN (1 - OUT)
#define STAMP(rank) (2 * round + (rank))
#define IS(slot, state) (word[slot] == WORD(round, state))
#define SET(slot, state) word[slot] = WORD(round, state)
#define PEER_HAS_BEGUN (word[IN] > WORD(round, NOT_BEGUN) || mutation == WITHOUT_WAIT_FOR_PEER)

byte word[2], payload[2], piece_serial[2]; /* by slot */
bool names_targets[2];
byte sites[2], ghosts[2], ended[2]; /* by rank */

inline send_eagerly() {
  payload[OUT] = sites[me];
  SET(OUT, READY);
  sending = 0
}

inline announce(state) {
  SET(OUT, state);
  sending = state
}

inline run_pipeline() {
  for (piece : 0 .. PIECES - 1) {
    payload[(OUT + piece) % 2] = sites[me];
    piece_serial[(OUT + piece) % 2] = round * PIECES + piece;
    piece_serial[(IN + piece) % 2] == round * PIECES + piece;
    ghosts[me] = payload[(IN + piece) % 2];
    assert(ghosts[me] == STAMP(1 - me))
  }
  sending = 0;
  receiving = false
}

proctype End(bit me) {
  byte round, piece, sending;
  bool receiving, can_offer, waits;
  for (round : 1 .. ROUNDS) {
    atomic {
      sites[me] = STAMP(me);
      ghosts[me] = 0;
      receiving = true;
      if :: can_offer = true :: can_offer = false fi;
      if :: waits = true :: waits = false fi;
      if :: names_targets[OUT] = true :: names_targets[OUT] = false fi
    }
    if
    :: can_offer -> announce(OFFERED)
    :: waits || mutation == WITHOUT_PROMISE_TO_WAIT -> announce(PIPELINING)
    :: send_eagerly()
    fi;
    if
    :: !waits && me == round % 2 -> ended[1 - me] >= round
    :: skip
    fi;
    do
    :: sending == PIPELINING && word[IN] > WORD(round, NOT_BEGUN) ->
      if
      :: IS(IN, PIPELINING) -> run_pipeline()
      :: else ->
        if
        :: IS(IN, READY) || !can_offer -> send_eagerly()
        :: else -> announce(OFFERED)
        fi
      fi
    :: sending == OFFERED && (word[OUT] >= WORD(round, FINISHED) ||
                              mutation == WITHOUT_WAIT_FOR_PULL && IS(OUT, PULLING)) -> sending = 0
    :: atomic {
        sending == OFFERED && PEER_HAS_BEGUN &&
            (IS(OUT, OFFERED) || mutation == WITHOUT_SENDERS_CLAIM) -> SET(OUT, FILLING)
      }
      if
      :: names_targets[IN] -> ghosts[1 - me] = sites[me]; SET(OUT, DELIVERED); sending = 0
      :: else -> send_eagerly()
      fi
    :: receiving && IS(IN, READY) -> ghosts[me] = payload[IN]; receiving = false
    :: receiving && IS(IN, DELIVERED) -> receiving = false
    :: atomic { receiving && IS(IN, OFFERED) && mutation != WITHOUT_PULLING -> SET(IN, PULLING) }
      ghosts[me] = sites[1 - me];
      SET(IN, FINISHED);
      receiving = false
    :: !sending && !receiving -> break
    od;
    atomic {
      assert(ghosts[me] == STAMP(1 - me));
      sites[me] = 0;
      ended[me] = round
    }
  }
}

init {
  read_mutation();
  atomic { run End(0); run End(1) }
}

/* A plan's message on a shared link: packed, offered or streamed (stencil/engine/run.c, direct.c and
 * stream.c). In each round either array of either rank may be shared or private, a grace may end at
 * any time, and a rank that has not proposed a stream may sit in some other call until its peer has
 * completed. */
#include "common.inc"

#define WITHOUT_WAIT_FOR_BEGIN 1    /* the sender copies before the peer has begun */
#define WITHOUT_WAIT_FOR_TAKEN 2    /* the sender leaves while the peer is copying */
#define WITHOUT_WAIT_FOR_DELIVERY 3 /* the receiver leaves while the peer is copying */
#define WITHOUT_TAKING 4            /* only the sender ever copies */
#define WITHOUT_WITHDRAWING 5       /* only the receiver ever copies */
#define WITHOUT_NONE_AS_TAKEN 6     /* the sender insists on seeing TAKEN */
#define WITHOUT_WAIT_FOR_ANSWER 7   /* a stream starts before the peer has proposed one too */
#define WITHOUT_WAIT_FOR_PIECE 8    /* a piece is unpacked before it is there */
#define WITHOUT_ODD_PIECES 9        /* a stream ends with the slots traded */
#define WITHOUT_CLAIM_TO_STREAM 10  /* the higher rank streams on merely seeing an invitation */

#define ROUNDS 4
#define PIECES (mutation == WITHOUT_ODD_PIECES -> 2 : 3)
#define PIECE_SERIAL (round * PIECES + piece)
#define PEER (1 - me)
#define OUT ((me + round) % 2)
#define IN (1 - OUT)
#define STAMP(rank) (2 * round + (rank))
#define PEER_HAS_BEGUN (GET(signal[IN], round) != NONE || mutation == WITHOUT_WAIT_FOR_BEGIN)
#define OFFER_IS(state) (GET(signal[OUT], round) == state)
#define PEERS_IS(state) (GET(signal[IN], round) == state)

Handover signal[2];
byte note[2], payload[2], piece_signal[2]; /* by slot */
bool ghost_is_shared[2]; /* in the note */

byte site[2], ghost[2], completed[2]; /* by rank; 0 while an array is the user's */
bool in_flight[2], away, gave_back;

inline send() {
  payload[OUT] = site[me];
  SET(signal[OUT], round, READY)
}

inline begin() {
  d_step { site[me] = STAMP(me); in_flight[me] = true; receiving = true }
  atomic {
    note[OUT] = STAMP(me);
    if
    :: ghost_is_shared[OUT] = true
    :: ghost_is_shared[OUT] = false
    fi
  }
  if
  :: send()
  :: SET(signal[OUT], round, OFFERED); offering = true
  :: SET(signal[OUT], round, STREAMING); proposing = true
  :: SET(signal[OUT], round, OFFERED); deferring = true
  fi
}

inline stream() {
  for (piece : 0 .. PIECES - 1) {
    payload[(OUT + piece) % 2] = 10 * site[me] + piece;
    piece_signal[(OUT + piece) % 2] = PIECE_SERIAL;
    piece_signal[(IN + piece) % 2] == PIECE_SERIAL || mutation == WITHOUT_WAIT_FOR_PIECE;
    assert(payload[(IN + piece) % 2] == 10 * STAMP(PEER) + piece)
  }
  atomic { ghost[me] = STAMP(PEER); receiving = false; piece = 0 }
}

inline complete() {
  if
  :: CLAIM(deferring, signal[OUT], round, OFFERED, INVITING); inviting = true
  :: offering = offering || deferring /* a test came first, or the peer's claim */
  fi;
  deferring = false;
  do
  :: CLAIM(inviting && me == 1, signal[IN], round, INVITING, STREAMING); inviting = false; stream()
  :: inviting && me == 1 && PEERS_IS(INVITING) && mutation == WITHOUT_CLAIM_TO_STREAM ->
     SET(signal[IN], round, STREAMING);
     inviting = false;
     stream()
  :: inviting && me == 0 && OFFER_IS(STREAMING) -> inviting = false; stream()
  :: CLAIM(inviting && !PEERS_IS(NONE), signal[OUT], round, INVITING, WITHDRAWN);
     inviting = false;
     send()
  :: offering && PEER_HAS_BEGUN &&
     (OFFER_IS(TAKEN) || OFFER_IS(NONE) && mutation != WITHOUT_NONE_AS_TAKEN ||
      OFFER_IS(TAKING) && mutation == WITHOUT_WAIT_FOR_TAKEN) -> offering = false
  :: CLAIM(offering && PEER_HAS_BEGUN && mutation != WITHOUT_WITHDRAWING,
           signal[OUT], round, OFFERED, WITHDRAWN);
     offering = false;
     assert(note[IN] == STAMP(PEER));
     if
     :: ghost_is_shared[IN] ->
        d_step { assert(in_flight[PEER]); ghost[PEER] = site[me] }
        SET(signal[OUT], round, DELIVERED)
     :: else -> send()
     fi
  :: proposing && (PEERS_IS(STREAMING) || PEERS_IS(NONE) && mutation == WITHOUT_WAIT_FOR_ANSWER) ->
     proposing = false;
     stream()
  :: proposing && !PEERS_IS(NONE) && !PEERS_IS(STREAMING) -> proposing = false; send()
  :: proposing && !PEERS_IS(NONE) && !PEERS_IS(STREAMING) && !PEERS_IS(READY) ->
     proposing = false;
     SET(signal[OUT], round, OFFERED);
     offering = true
  :: receiving && PEERS_IS(READY) -> ghost[me] = payload[IN]; receiving = false
  :: receiving &&
     (PEERS_IS(DELIVERED) || PEERS_IS(WITHDRAWN) && mutation == WITHOUT_WAIT_FOR_DELIVERY) ->
     receiving = false
  :: CLAIM(receiving && mutation != WITHOUT_TAKING, signal[IN], round, OFFERED, TAKING);
     d_step { assert(note[IN] == STAMP(PEER)); ghost[me] = site[PEER] }
     SET(signal[IN], round, TAKEN);
     receiving = false
  :: CLAIM(receiving && !gave_back, signal[IN], round, OFFERED, TAKING); /* the copy fails, once */
     gave_back = true;
     SET(signal[IN], round, OFFERED)
  :: !offering && !proposing && !inviting && !receiving -> break
  od
}

proctype Rank(bit me) {
  byte round, piece;
  bool offering, proposing, deferring, inviting, receiving;
  for (round : 1 .. ROUNDS) {
    begin();
    if
    :: atomic { !away && !proposing -> away = true }
       completed[PEER] >= round;
       away = false
    :: skip
    fi;
    complete();
    atomic {
      assert(ghost[me] == STAMP(PEER));
      site[me] = 0; ghost[me] = 0; in_flight[me] = false; completed[me] = round
    }
  }
}

init {
  read_mutation();
  atomic { run Rank(0); run Rank(1) }
}

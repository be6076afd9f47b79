/* Tagged messages one way on a node, as in lattice/transport/match.c, send.c and receive.c. Two tags
 * share two cells, and the receiver asks for the tags in any order. Each operation is finished by a
 * process of its own; one rank's may be held back until all of the other's have ended. MPI is a
 * queue for each tag. To bound the search, only the first message may be a rendezvous.
 *
 * An end whose buffer is a device's chooses MPI if it comes first, and takes the usual steps if it
 * comes second. Both messages of tag 0 may do so, which mixes devices and hosts under one tag. */
#include "message.inc"

#define WITHOUT_TAG_IN_CLAIM 1      /* an end takes another tag's message for its partner */
#define WITHOUT_OVERFLOWING_LATER 2   /* a cell is claimed while overflowed messages are under way */
#define WITHOUT_WAIT_FOR_FINISHED 3 /* a cell is claimed before its last message has been read */
#define WITHOUT_PULL_AT_START 4     /* a receiver into private memory leaves an offer standing */
#define WITHOUT_WAIT_FOR_PULL 5     /* the sender leaves while the receiver is copying */

#define MESSAGES 3
#define CELLS 2
#define TAG (message % 2)
#define STAMP (message + 1)
#define ANY_PROTOCOL (message == 0)
#define MAY_CHOOSE_MPI (TAG == 0)
#define SENDER 0
#define RECEIVER 1
#define IS(state) (word[cell] == WORD(serial, state))
#define SET(state) word[cell] = WORD(serial, state)
#define CLAIM(when, to) atomic { (when) -> SET(to) }
#define MAY_FINISH(rank) (away != (rank) || finished[1 - (rank)] == MESSAGES)

#define FIRST 0
#define SECOND 1
#define OVERFLOWED 2
mtype = { TO_SLOT, TO_BUFFER, TO_MPI };

byte parity[CELLS], claimed_tag[CELLS], overflowed[CELLS]; /* one word: the claim */
byte word[CELLS], slot[CELLS], source[CELLS], target[CELLS];
mtype destination[CELLS];
byte sent[MESSAGES], got[MESSAGES]; /* the users' buffers */
byte in_mpi[2 * MESSAGES], mpi_sends[2], mpi_receives[2];
byte away, finished[2];

inline match() {
  atomic {
    cell = (TAG + sequence[TAG]) % CELLS;
    serial = serials[cell] + 1
  }
  do
  :: atomic { seen = parity[cell] + 2 * claimed_tag[cell] + 4 * overflowed[cell] }
    if
    :: seen % 2 == serial % 2 && (seen / 2 % 2 == TAG || mutation == WITHOUT_TAG_IN_CLAIM) ->
      arrival = SECOND;
      break
    :: else
    fi;
    arrival = ((seen < 4 || mutation == WITHOUT_OVERFLOWING_LATER) && seen % 2 != serial % 2 &&
               (word[cell] >= WORD(serial, NOT_BEGUN) || mutation == WITHOUT_WAIT_FOR_FINISHED)
               -> FIRST : OVERFLOWED);
    atomic {
      if
      :: seen != parity[cell] + 2 * claimed_tag[cell] + 4 * overflowed[cell]
      :: else ->
        if
        :: arrival == FIRST -> parity[cell] = serial % 2; claimed_tag[cell] = TAG
        :: else -> overflowed[cell]++
        fi;
        break
      fi
    }
  od;
  atomic {
    seen = 0;
    sequence[TAG] = sequence[TAG] + (arrival == OVERFLOWED -> 2 : 1);
    serials[cell] = (arrival == OVERFLOWED -> serials[cell] : serial)
  }
  arrival != SECOND || word[cell] > WORD(serial, NOT_BEGUN)
}

inline send_by_mpi() {
  atomic { in_mpi[TAG * MESSAGES + mpi_sends[TAG]] = sent[message]; mpi_sends[TAG]++ }
}

inline receive_by_mpi() {
  atomic { mpi_receives[TAG]++; place_in_mpi = mpi_receives[TAG] }
}

inline push() {
  got[target[cell]] = sent[message];
  SET(DELIVERED)
}

inline pack() {
  slot[cell] = sent[message];
  SET(READY)
}

inline pull() {
  got[message] = sent[source[cell]];
  SET(FINISHED)
}

proctype FinishSend(byte message, cell, serial) {
  MAY_FINISH(SENDER);
  if
  :: word[cell] >= WORD(serial, FINISHED)
  :: IS(PULLING) && mutation == WITHOUT_WAIT_FOR_PULL
  :: CLAIM(IS(ACCEPTED), FILLING); push()
  fi;
  atomic { sent[message] = 0; finished[SENDER]++ }
}

proctype FinishReceive(byte message, cell, serial, place_in_mpi, arrival) {
  MAY_FINISH(RECEIVER);
  if
  :: place_in_mpi && mpi_sends[TAG] >= place_in_mpi ->
    got[message] = in_mpi[TAG * MESSAGES + place_in_mpi - 1];
    if
    :: arrival == OVERFLOWED -> overflowed[cell] = overflowed[cell] - 2
    :: arrival == FIRST -> assert(IS(IN_MPI)); SET(FINISHED)
    :: else
    fi
  :: !place_in_mpi && word[cell] >= WORD(serial, FINISHED) && got[message] /* pulled at its start */
  :: !place_in_mpi && IS(READY) -> got[message] = slot[cell]; SET(FINISHED)
  :: !place_in_mpi && IS(DELIVERED) -> SET(FINISHED)
  :: CLAIM(!place_in_mpi && (IS(OFFERED) || IS(ACCEPTED)), PULLING); pull()
  fi;
  atomic { assert(got[message] == STAMP); finished[RECEIVER]++ }
}

proctype Sender() {
  byte message, cell, serial, seen, sequence[2], serials[CELLS];
  byte arrival;
  bool offered;
  for (message : 0 .. MESSAGES - 1) {
    atomic { sent[message] = STAMP; offered = false }
    match();
    if
    :: arrival == OVERFLOWED -> send_by_mpi()
    :: arrival == FIRST -> pack()
    :: arrival == FIRST && ANY_PROTOCOL ->
      source[cell] = message;
      SET(OFFERED);
      offered = true
    :: arrival == FIRST && MAY_CHOOSE_MPI -> SET(IN_MPI); send_by_mpi()
    :: arrival == SECOND && destination[cell] == TO_MPI -> SET(IN_MPI); send_by_mpi()
    :: arrival == SECOND && destination[cell] == TO_SLOT -> pack()
    :: arrival == SECOND && destination[cell] == TO_BUFFER -> push()
    fi;
    atomic {
      if
      :: offered -> run FinishSend(message, cell, serial)
      :: else -> sent[message] = 0; finished[SENDER]++
      fi
    }
  }
}

proctype Receiver() {
  byte message, cell, serial, seen, sequence[2], serials[CELLS], next[2], place_in_mpi;
  byte arrival;
  next[1] = 1;
  do
  :: atomic {
      if
      :: next[0] < MESSAGES -> message = next[0]
      :: next[1] < MESSAGES -> message = next[1]
      :: else -> break
      fi;
      next[TAG] = message + 2;
      place_in_mpi = 0
    }
    match();
    if
    :: arrival == OVERFLOWED -> receive_by_mpi()
    :: arrival == FIRST -> destination[cell] = TO_SLOT; SET(POSTED)
    :: arrival == FIRST && ANY_PROTOCOL ->
      atomic { destination[cell] = TO_BUFFER; target[cell] = message }
      SET(POSTED)
    :: arrival == FIRST && MAY_CHOOSE_MPI ->
      destination[cell] = TO_MPI; SET(POSTED); receive_by_mpi()
    :: arrival == SECOND && IS(IN_MPI) -> SET(FINISHED); receive_by_mpi()
    :: arrival == SECOND && IS(OFFERED) ->
      target[cell] = message;
      if
      :: CLAIM(IS(OFFERED), ACCEPTED)
      :: CLAIM(IS(OFFERED), PULLING); pull()
      :: !IS(OFFERED) || mutation == WITHOUT_PULL_AT_START
      fi
    :: else
    fi;
    run FinishReceive(message, cell, serial, place_in_mpi, arrival)
  od
}

init {
  read_mutation();
  if :: away = SENDER :: away = RECEIVER :: away = 2 fi;
  atomic { run Sender(); run Receiver() }
}

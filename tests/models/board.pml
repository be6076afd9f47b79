/* The board of shm/sync/board.h under any sequence of flat reductions, tree reductions and
 * broadcasts (lattice/collective/node_reduce.c and broadcast.c). A reduction in shares and an
 * all-to-all are rounds like the flat one. The tree here is a chain, so that it has a middle.
 * models/mismatch has the calls that differ. */
#include "common.inc"

#define WITHOUT_WAIT_FOR_PAYLOAD 1 /* lat_board_inbox does not wait */
#define WITHOUT_PROOF 2            /* a root that runs ahead does not wait for its readers */
#define WITHOUT_LAST_OF_PROOF 3    /* it waits for one round too few */
#define WITHOUT_EMPTY_PUBLISH 4    /* the readers of a broadcast do not publish */

#define MEMBERS 3
#define DEPTH 2
#define ROUNDS 5
#define SLOT(member, number) ((member) * DEPTH + (number) % DEPTH)
#define HAS(member, number) (signal[SLOT(member, number)] >= number)

mtype = { FLAT, TREE, FROM_FIRST, FROM_LAST };

byte signal[MEMBERS * DEPTH], payload[MEMBERS * DEPTH];
mtype call[ROUNDS + 1]; /* chosen by the first member to get there */
byte callers[ROUNDS + 1];

inline prove() {
  d_step {
    needed = round - DEPTH + (mutation == WITHOUT_LAST_OF_PROOF -> 0 : 1);
    proven = needed + DEPTH / 2
  }
  for (member : 0 .. MEMBERS - 1) {
    if
    :: member == me || proven > needed && HAS(member, proven)
    :: else -> atomic { HAS(member, needed); proven = needed }
    fi
  }
  atomic { member = 0; needed = 0 }
}

inline outbox() {
  if
  :: round >= proven + DEPTH && mutation != WITHOUT_PROOF -> prove()
  :: else
  fi
}

inline write_and_publish() {
  payload[SLOT(me, round)] = round;
  signal[SLOT(me, round)] = round
}

inline read(from) {
  HAS(from, round) || mutation == WITHOUT_WAIT_FOR_PAYLOAD;
  assert(payload[SLOT(from, round)] == round)
}

inline broadcast(root) {
  if
  :: me == root -> outbox(); write_and_publish()
  :: else ->
     if
     :: mutation != WITHOUT_EMPTY_PUBLISH -> signal[SLOT(me, round)] = round
     :: else
     fi;
     read(root)
  fi
}

inline learn_call() {
  atomic {
    if
    :: call[round]
    :: else ->
       if
       :: call[round] = FLAT
       :: call[round] = TREE
       :: call[round] = FROM_FIRST
       :: call[round] = FROM_LAST
       fi
    fi;
    mine = call[round];
    callers[round]++;
    call[round] = (callers[round] == MEMBERS -> 0 : mine) /* forgotten, to merge states */
  }
}

proctype Member(byte me) {
  byte round, proven, needed, member;
  mtype mine;
  for (round : 1 .. ROUNDS) {
    learn_call();
    if
    :: mine == FLAT ->
       outbox();
       write_and_publish();
       read((me + 1) % MEMBERS);
       read((me + 2) % MEMBERS);
       proven = round
    :: mine == TREE ->
       outbox();
       if
       :: me + 1 < MEMBERS -> read(me + 1)
       :: else
       fi;
       write_and_publish();
       read(0);
       proven = round
    :: mine == FROM_FIRST -> broadcast(0)
    :: mine == FROM_LAST -> broadcast(MEMBERS - 1)
    fi
  }
}

init {
  read_mutation();
  atomic { run Member(0); run Member(1); run Member(2) }
}

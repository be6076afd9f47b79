/* The mailbox of shm/sync/mailbox.h under any sequence of flat reductions, tree reductions and
 * broadcasts (lattice/collective/intranode). Shares, scans, gathers and all-to-alls are rounds like
 * these, with other readers. The tree here is a chain, so that it has a middle, which forwards.
 * models/mismatch has the calls that differ. */
#include "common.inc"

#define WITHOUT_WAIT_FOR_PAYLOAD 1 /* lat_mailbox_inbox does not wait */
#define WITHOUT_RECLAIM 2          /* a writer that runs ahead does not wait for its readers */
#define WITHOUT_LAST_OF_RECLAIM 3  /* it waits for one round too few */
#define WITHOUT_EMPTY_PUBLISH 4    /* the last reader of a broadcast does not publish */
#define WITHOUT_SLOTS_READERS 5    /* it asks this round's readers, not the old payload's */

#define MEMBERS 3
#define DEPTH 2
#define CALLS 4
#define SLOT(member, number) ((member) * DEPTH + (number) % DEPTH)
#define HAS(member, number) (signal[SLOT(member, number)] >= number)

/* Sets of members, as bits. */
#define EVERYONE 7
#define NEIGHBOURS (me == 1 -> 5 : 2)

mtype = { FLAT, TREE, FROM_FIRST, FROM_LAST };

byte signal[MEMBERS * DEPTH], payload[MEMBERS * DEPTH], readers[MEMBERS * DEPTH];
mtype call[CALLS + 1]; /* chosen by the first member to get there */
byte callers[CALLS + 1];

#define OLD_ROUND payload[SLOT(me, round)]
#define NEEDED (OLD_ROUND + (mutation == WITHOUT_LAST_OF_RECLAIM -> 0 : 1))
#define ASKED(set) (mutation == WITHOUT_SLOTS_READERS -> set : readers[SLOT(me, round)])
#define IS_DONE(member, set) (member == me || !(ASKED(set) >> member & 1) || HAS(member, NEEDED))

inline publish(set) {
  OLD_ROUND < proven || OLD_ROUND == 0 || mutation == WITHOUT_RECLAIM ||
    IS_DONE(0, set) && IS_DONE(1, set) && IS_DONE(2, set);
  d_step { OLD_ROUND = round; readers[SLOT(me, round)] = set }
  signal[SLOT(me, round)] = round
}

inline pass() {
  if
  :: mutation != WITHOUT_EMPTY_PUBLISH -> signal[SLOT(me, round)] = round
  :: else
  fi
}

inline read(from) {
  HAS(from, round) || mutation == WITHOUT_WAIT_FOR_PAYLOAD;
  assert(payload[SLOT(from, round)] == round)
}

inline broadcast(root) {
  if
  :: me == root -> publish(NEIGHBOURS)
  :: me == 1 -> read(root); publish(NEIGHBOURS)
  :: else -> pass(); read(1)
  fi
}

inline learn_call() {
  atomic {
    if
    :: call[number]
    :: else ->
       if
       :: call[number] = FLAT
       :: call[number] = TREE
       :: call[number] = FROM_FIRST
       :: call[number] = FROM_LAST
       fi
    fi;
    mine = call[number];
    callers[number]++;
    call[number] = (callers[number] == MEMBERS -> 0 : mine); /* forgotten, to merge states */
    round++
  }
}

proctype Member(byte me) {
  byte number, round, proven;
  mtype mine;
  for (number : 1 .. CALLS) {
    learn_call();
    if
    :: mine == FLAT ->
       publish(EVERYONE);
       read((me + 1) % MEMBERS);
       read((me + 2) % MEMBERS);
       proven = round
    :: mine == TREE ->
       if
       :: me + 1 < MEMBERS -> read(me + 1)
       :: else
       fi;
       publish(NEIGHBOURS);
       round++;
       if
       :: me > 0 -> read(me - 1)
       :: else
       fi;
       proven = round - 1;
       if
       :: me + 1 < MEMBERS -> publish(NEIGHBOURS)
       :: else -> pass()
       fi
    :: mine == FROM_FIRST -> broadcast(0)
    :: mine == FROM_LAST -> broadcast(MEMBERS - 1)
    fi
  }
}

init {
  read_mutation();
  atomic { run Member(0); run Member(1); run Member(2) }
}

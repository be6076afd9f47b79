/* The mailbox (shm/sync/mailbox.h) and the call logs (shm/sync/call_log.h), where each rank chooses its
 * calls with no regard to the others. No rank may take a payload of a different call, or wait for
 * ever. A signature is exact here: it lists the rank's calls so far. models/mailbox has the reuse of
 * slots, so each round has its own here. */
#include "common.inc"

#define WITHOUT_SIGNATURE_IN_SLOT 1 /* a reader does not compare it */
#define WITHOUT_EARLIER_CALLS 2     /* a signature does not fold in the one before */
#define WITHOUT_SEEING_LATER_CALL 3 /* a wait goes on though the member has begun a later call */
#define WITHOUT_SEEING_OTHER_CALL 4 /* or a different one */
#define WITHOUT_SEEING_STOP 5       /* or has stopped */
#define WITHOUT_LAST_POLL 6         /* a wait gives up on the log's word alone */

#define MEMBERS 2
#define CALLS 2
#define ROUNDS (2 * CALLS + 1)
#define SLOT(member, number) ((member) * ROUNDS + (number))
#define OTHER (1 - me)

#define EMPTY 1      /* a count of 0, or a refusal */
#define SUM 2        /* of two rounds */
#define FROM_FIRST 3 /* broadcasts */
#define FROM_LAST 4
#define ELSEWHERE 5  /* in another mailbox, on which the other member never appears */
#define KINDS 6

bool published[MEMBERS * ROUNDS];
byte slot_signature[MEMBERS * ROUNDS], payload[MEMBERS * ROUNDS];
byte log_number[MEMBERS], log_signature[MEMBERS], history[MEMBERS];
bool stopped[MEMBERS];
byte first_call[MEMBERS], second_call[MEMBERS];

#define RULED_OUT (stopped[OTHER] && mutation != WITHOUT_SEEING_STOP || \
  log_number[OTHER] > number && mutation != WITHOUT_SEEING_LATER_CALL || \
  log_number[OTHER] == number && log_signature[OTHER] != signature && \
  mutation != WITHOUT_SEEING_OTHER_CALL)
#define PAYLOAD(step) (16 * number + 2 * kind + (step))

inline write(step) {
  round++;
  payload[SLOT(me, round)] = PAYLOAD(step);
  slot_signature[SLOT(me, round)] = signature;
  published[SLOT(me, round)] = true
}

inline read(step) {
  if
  :: published[SLOT(OTHER, round)]
  :: RULED_OUT ->
     if
     :: published[SLOT(OTHER, round)] && mutation != WITHOUT_LAST_POLL
     :: else -> goto stop
     fi
  fi;
  if
  :: slot_signature[SLOT(OTHER, round)] != signature && mutation != WITHOUT_SIGNATURE_IN_SLOT ->
     goto stop
  :: else -> assert(payload[SLOT(OTHER, round)] == PAYLOAD(step))
  fi
}

proctype Member(byte me) {
  byte number, round, kind, signature;
  for (number : 1 .. CALLS) {
    kind = (number == 1 -> first_call[me] : second_call[me]);
    history[me] = history[me] * KINDS + kind;
    signature = (mutation == WITHOUT_EARLIER_CALLS -> number * KINDS + kind : history[me]);
    log_signature[me] = signature;
    log_number[me] = number;
    if
    :: kind == EMPTY
    :: kind == SUM -> write(0); read(0); write(1); read(1)
    :: kind == FROM_FIRST + me -> write(0)
    :: kind == FROM_LAST - me -> round++; published[SLOT(me, round)] = true; read(0)
    :: kind == ELSEWHERE -> RULED_OUT; goto stop
    fi
  }
  goto done;
stop:
  assert(first_call[0] != first_call[1] || second_call[0] != second_call[1]);
  stopped[me] = true;
done:
  skip
}

init {
  byte choice;
  read_mutation();
  select (choice : EMPTY .. ELSEWHERE); first_call[0] = choice;
  select (choice : EMPTY .. ELSEWHERE); second_call[0] = choice;
  select (choice : EMPTY .. FROM_LAST); first_call[1] = choice;
  select (choice : EMPTY .. FROM_LAST); second_call[1] = choice;
  atomic { run Member(0); run Member(1) }
}

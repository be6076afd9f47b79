/* One direction of a mailbox, as in lattice/exchange/send.c and receive.c: records in a ring or, when
 * it is full, by MPI; payloads inline, pooled, spilled or offered. Two tags alternate, and the
 * receiver asks for them in any order. MPI is a queue for each communicator and tag. The extra MPI
 * message that comes with a payload above LAT_LARGE_BYTES is left out, as is the count that tells
 * the receiver when to look for an overflowed record. */
#include "common.inc"

#define WITHOUT_WAIT_FOR_VACANCY 1  /* the sender writes into a full ring */
#define WITHOUT_SECOND_LOOK 2       /* an overflowed record is taken without a look at the ring */
#define WITHOUT_SEQUENCE 3          /* the ring's front is taken whatever its number */
#define WITHOUT_WAIT_FOR_TICKET 4   /* a ticket is issued again before it is TAKEN */
#define WITHOUT_WAIT_FOR_TAKEN 5    /* the sender leaves while the receiver is copying */
#define WITHOUT_WAIT_FOR_DELIVERY 6 /* the receiver leaves while the sender is copying */
#define WITHOUT_TAKING 7            /* only the sender ever copies an accepted offer */
#define WITHOUT_WITHDRAWING 8       /* an offer stands until it is claimed */

#define MESSAGES 4 /* numbered from 1, which is also their payload and their ticket's serial */
#define CELLS 2
#define TICKETS 2
#define TAG(message) ((message) % 2)

mtype = { INLINE, POOLED, SPILLED };

typedef Record {
  byte sequence; /* 0: none */
  mtype place;
  byte ticket, body
}

Record cell[CELLS];
byte stamp[CELLS], consumed;
Handover ticket[TICKETS];
byte pool[TICKETS], reply[TICKETS];
chan overflow = [MESSAGES] of { Record };
chan spill[2] = [MESSAGES] of { byte };
chan withdrawn[TICKETS] = [MESSAGES] of { byte };

byte send_buffer, recv_buffer;
byte offer;  /* the message whose offer the sender has yet to complete */
byte wanted; /* the message that the receiver has begun to receive */
bool away;   /* an end sits in some other call until its peer has completed */

#define COPY(to, from) \
  to.sequence = from.sequence; to.place = from.place; to.ticket = from.ticket; to.body = from.body
#define CLEAR(record) record.sequence = 0; record.place = 0; record.ticket = 0; record.body = 0

inline perhaps_stay_away(until) {
  if
  :: atomic { !away && offer && offer == wanted -> away = true }
     until;
     away = false
  :: skip
  fi
}

inline complete_offer() {
  perhaps_stay_away(wanted != offer);
  if
  :: !offer
  :: offer && (GET(ticket[held], offer) == TAKEN ||
               GET(ticket[held], offer) == TAKING && mutation == WITHOUT_WAIT_FOR_TAKEN)
  :: CLAIM(offer, ticket[held], offer, ACCEPTED, WITHDRAWN);
     d_step { assert(reply[held] == offer && wanted == offer); recv_buffer = send_buffer }
     SET(ticket[held], offer, DELIVERED)
  :: CLAIM(offer && mutation != WITHOUT_WITHDRAWING, ticket[held], offer, OFFERED, WITHDRAWN);
     withdrawn[held] ! send_buffer
  fi;
  d_step { offer = 0; send_buffer = 0; held = 0 }
}

#define IS_FREE(t) (!issued[t] || !(offer && held == t) && \
  (GET(ticket[t], issued[t]) == TAKEN || mutation == WITHOUT_WAIT_FOR_TICKET))

inline issue_ticket() {
  atomic {
    if
    :: IS_FREE(0) -> record.ticket = 0
    :: !IS_FREE(0) && IS_FREE(1) -> record.ticket = 1
    fi;
    issued[record.ticket] = message
  }
}

inline place_payload() {
  if
  :: d_step { record.place = INLINE; record.body = message }
  :: issue_ticket();
     d_step { record.place = POOLED; pool[record.ticket] = message }
  :: atomic { !IS_FREE(0) && !IS_FREE(1) -> record.place = SPILLED; spill[TAG(message)] ! message }
  :: !offer && (IS_FREE(0) || IS_FREE(1)) ->
     issue_ticket();
     d_step { record.place = OFFERED; offer = message; send_buffer = message; held = record.ticket }
     SET(ticket[held], message, OFFERED)
  fi
}

proctype Sender() {
  byte message, position, held, issued[TICKETS];
  Record record;
  for (message : 1 .. MESSAGES) {
    record.sequence = message;
    place_payload();
    if
    :: position - consumed < CELLS || mutation == WITHOUT_WAIT_FOR_VACANCY ->
       d_step { COPY(cell[position % CELLS], record); CLEAR(record) }
       d_step { stamp[position % CELLS] = position + 1; position++ }
    :: else -> atomic { overflow ! record; CLEAR(record) }
    fi;
    if
    :: offer -> complete_offer()
    :: message < MESSAGES || !offer
    fi
  }
}

#define NEXT_IN_RING (stamp[position % CELLS] == position + 1 && \
  (cell[position % CELLS].sequence == taken + 1 || mutation == WITHOUT_SEQUENCE))

inline park() {
  assert(record.sequence == taken + 1);
  COPY(parked[record.sequence], record);
  CLEAR(record);
  taken++
}

inline take_record() {
  if
  :: NEXT_IN_RING ->
     d_step { COPY(record, cell[position % CELLS]); park() }
     d_step { position++; consumed = position }
  :: else ->
     len(overflow) > 0 || NEXT_IN_RING;
     if
     :: len(overflow) > 0 && (!NEXT_IN_RING || mutation == WITHOUT_SECOND_LOOK) ->
        atomic { overflow ? record; park() }
     :: else
     fi
  fi
}

#define ITS_TICKET ticket[parked[wanted].ticket]

inline fetch_offer() {
  reply[parked[wanted].ticket] = wanted;
  if
  :: CLAIM(true, ITS_TICKET, wanted, OFFERED, ACCEPTED); /* the buffer is shared */
     perhaps_stay_away(offer != wanted);
     if
     :: GET(ITS_TICKET, wanted) == DELIVERED ||
        GET(ITS_TICKET, wanted) == WITHDRAWN && mutation == WITHOUT_WAIT_FOR_DELIVERY
     :: CLAIM(mutation != WITHOUT_TAKING, ITS_TICKET, wanted, ACCEPTED, TAKING);
        recv_buffer = send_buffer
     fi;
     SET(ITS_TICKET, wanted, TAKEN)
  :: CLAIM(true, ITS_TICKET, wanted, OFFERED, TAKING);
     recv_buffer = send_buffer;
     SET(ITS_TICKET, wanted, TAKEN)
  :: GET(ITS_TICKET, wanted) != OFFERED ->
     SET(ITS_TICKET, wanted, TAKEN);
     withdrawn[parked[wanted].ticket] ? recv_buffer
  fi
}

proctype Receiver() {
  byte position, taken, odd = 1, even = 2;
  Record record, parked[MESSAGES + 1];
  do
  :: odd > MESSAGES && even > MESSAGES -> break
  :: if
     :: d_step { odd <= MESSAGES -> wanted = odd; odd = odd + 2 }
     :: d_step { even <= MESSAGES -> wanted = even; even = even + 2 }
     fi;
     do
     :: parked[wanted].sequence -> break
     :: else -> take_record()
     od;
     if
     :: parked[wanted].place == INLINE -> recv_buffer = parked[wanted].body
     :: parked[wanted].place == SPILLED -> spill[TAG(wanted)] ? recv_buffer
     :: parked[wanted].place == OFFERED -> fetch_offer()
     :: parked[wanted].place == POOLED ->
        recv_buffer = pool[parked[wanted].ticket];
        SET(ITS_TICKET, wanted, TAKEN)
     fi;
     d_step { assert(recv_buffer == wanted); CLEAR(parked[wanted]); recv_buffer = 0; wanted = 0 }
  od
}

init {
  read_mutation();
  atomic { run Sender(); run Receiver() }
}

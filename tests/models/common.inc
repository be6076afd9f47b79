/* What all models share. Memory is sequentially consistent here: tests/threads checks the orders.
 * A polling loop is a guard that blocks, so that a deadlock is an invalid end state. */

byte mutation; /* one of a model's WITHOUT_ numbers, or 0 */

inline read_mutation() {
  c_code { now.mutation = atoi(getenv("MUTATION")); }
}

/* shm/sync/handover.h */
mtype = { NONE, READY, OFFERED, ACCEPTED, WITHDRAWN, DELIVERED, TAKING, TAKEN, STREAMING,
          INVITING };

typedef Handover {
  byte serial;
  mtype state = NONE
}

#define GET(signal, number) (signal.serial == number -> signal.state : NONE)
#define SET(signal, number, to) d_step { signal.serial = number; signal.state = to }
#define CLAIM(when, signal, number, from, to) \
  atomic { (when) && GET(signal, number) == from -> signal.state = to }

/* Two slots that the ends trade after each round, with offers, in the steps that plans take. */
#include "shm/sync/handover.h"
#include "shm/sync/slot.h"
#include "tests/threads/threads.h"

#include <string.h>

enum { ROUNDS = 30000, BYTES = 64 };

typedef struct {
  char *sites, *ghosts; /* NULL where they are private */
  char packed[BYTES];
} message;

static _Alignas(LAT_LINE_PAIR) char slots[2][2 * LAT_LINE_PAIR];
static _Alignas(LAT_LINE) char sites[2][BYTES], ghosts[2][BYTES];
static long endings[2][1 << LAT_HANDOVER_BITS], withdrawals[2];

typedef struct {
  actor *a;
  uint64_t round;
  lat_slot *out, *in;
} end;

static message *message_in(lat_slot *slot) {
  return (message *)lat_slot_payload(slot, sizeof(message));
}

static void pack(const end *e) {
  memcpy(message_in(e->out)->packed, sites[e->a->me], BYTES);
  lat_handover_set(&e->out->signal, e->round, LAT_HANDOVER_READY);
}

static bool settle_offer(const end *e) {
  if (lat_handover_get(&e->in->signal, e->round) == LAT_HANDOVER_NONE) return false;
  lat_handover state = lat_handover_get(&e->out->signal, e->round);
  if (state == LAT_HANDOVER_TAKEN || state == LAT_HANDOVER_NONE) return true;
  if (!lat_handover_claim(&e->out->signal, e->round, LAT_HANDOVER_OFFERED, LAT_HANDOVER_WITHDRAWN))
    return false;
  if (message_in(e->in)->ghosts) {
    memcpy(message_in(e->in)->ghosts, sites[e->a->me], BYTES);
    lat_handover_set(&e->out->signal, e->round, LAT_HANDOVER_DELIVERED);
  } else {
    withdrawals[e->a->me]++;
    pack(e);
  }
  return true;
}

static bool receive(const end *e) {
  lat_handover state = lat_handover_get(&e->in->signal, e->round);
  if (state == LAT_HANDOVER_READY) {
    memcpy(ghosts[e->a->me], message_in(e->in)->packed, BYTES);
  } else if (state == LAT_HANDOVER_OFFERED && one_in(e->a, 4) &&
             lat_handover_claim(&e->in->signal, e->round, state, LAT_HANDOVER_TAKING)) {
    memcpy(ghosts[e->a->me], message_in(e->in)->sites, BYTES);
    lat_handover_set(&e->in->signal, e->round, LAT_HANDOVER_TAKEN);
  } else if (state != LAT_HANDOVER_DELIVERED) {
    return false;
  }
  endings[e->a->me][state]++;
  return true;
}

static void trade(actor *a) {
  uint64_t me = (uint64_t)a->me;
  for (uint64_t round = 1; round <= ROUNDS; round++) {
    end e = {a, round, (lat_slot *)slots[(round + me) % 2],
             (lat_slot *)slots[(round + me + 1) % 2]};
    stamp(sites[me], BYTES, 2 * round + me);
    stamp(ghosts[me], BYTES, 0);
    bool offering = !one_in(a, 3), receiving = true;
    message_in(e.out)->sites = offering ? sites[me] : NULL;
    message_in(e.out)->ghosts = one_in(a, 2) ? ghosts[me] : NULL;
    if (offering)
      lat_handover_set(&e.out->signal, round, LAT_HANDOVER_OFFERED);
    else
      pack(&e);
    for (dawdle(a); offering || receiving; lat_relax(&a->waiter)) {
      if (offering) offering = !settle_offer(&e);
      if (receiving) receiving = !receive(&e);
    }
    REQUIRE(is_stamped(ghosts[me], BYTES, 2 * round + 1 - me));
  }
}

void test_link(void) {
  run_actors(2, trade);
  for (int me = 0; me < 2; me++)
    REQUIRE(endings[me][LAT_HANDOVER_READY] && endings[me][LAT_HANDOVER_DELIVERED] &&
            endings[me][LAT_HANDOVER_OFFERED] && withdrawals[me]);
}

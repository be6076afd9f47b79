/* Pooled payloads and offers under tickets, announced in a ring, in the steps that exchanges take.
 */
#include "shm/sync/pool.h"
#include "shm/sync/ring.h"
#include "tests/threads/threads.h"

#include <string.h>

enum { MESSAGES = 20000, PAYLOAD_BYTES = 128 << 10, OFFERED_BYTES = 64 };

typedef struct {
  lat_ticket ticket;
  size_t bytes; /* 0: an offer */
} announcement;

static _Alignas(LAT_LINE_PAIR) char memory[LAT_POOL_HEADER_BYTES + PAYLOAD_BYTES];
static lat_ring ring;
static _Alignas(LAT_LINE) char source[OFFERED_BYTES], targets[2][OFFERED_BYTES];
static long times_full, fates[1 << LAT_HANDOVER_BITS];

static void follow_offer(actor *a, const lat_ticket *offer) {
  for (dawdle(a);; lat_relax(&a->waiter)) {
    lat_handover state = lat_handover_get(offer->signal, offer->serial);
    bool claims =
        state == LAT_HANDOVER_ACCEPTED || (state == LAT_HANDOVER_OFFERED && one_in(a, 300));
    if (claims ? !lat_handover_claim(offer->signal, offer->serial, state, LAT_HANDOVER_WITHDRAWN)
               : state != LAT_HANDOVER_TAKEN)
      continue;
    fates[state]++;
    if (state != LAT_HANDOVER_ACCEPTED) return;
    memcpy(targets[*lat_ticket_reply(offer->signal)], source, OFFERED_BYTES);
    lat_handover_set(offer->signal, offer->serial, LAT_HANDOVER_DELIVERED);
    return;
  }
}

static void send_all(actor *a) {
  lat_pool pool;
  lat_pool_init(&pool, memory, PAYLOAD_BYTES);
  lat_ring_end out = {.ring = &ring};
  for (uint64_t message = 1; message <= MESSAGES; message++) {
    announcement next = {.bytes = one_in(a, 8) ? 0 : 8 << message % 14};
    for (; !lat_pool_issue(&pool, next.bytes, &next.ticket); times_full++) lat_relax(&a->waiter);
    stamp(next.bytes ? next.ticket.payload : source, next.bytes ? next.bytes : OFFERED_BYTES,
          message);
    if (!next.bytes) lat_handover_set(next.ticket.signal, next.ticket.serial, LAT_HANDOVER_OFFERED);
    while (!lat_ring_vacancy(&out)) lat_relax(&a->waiter);
    memcpy(lat_ring_vacancy(&out), &next, sizeof next);
    lat_ring_push(&out);
    if (next.bytes) continue;
    follow_offer(a, &next.ticket);
    lat_pool_let_go(&pool, &next.ticket);
  }
  lat_pool_release(&pool);
}

/* False if the offer was withdrawn, and would come by MPI. */
static bool fetch_offer(actor *a, const lat_ticket *offer, uint64_t target) {
  stamp(targets[target], OFFERED_BYTES, 0);
  *lat_ticket_reply(offer->signal) = target;
  lat_handover from = LAT_HANDOVER_OFFERED;
  if (!one_in(a, 4) &&
      lat_handover_claim(offer->signal, offer->serial, from, LAT_HANDOVER_ACCEPTED))
    from = LAT_HANDOVER_ACCEPTED;
  for (dawdle(a); !lat_handover_claim(offer->signal, offer->serial, from, LAT_HANDOVER_TAKING);) {
    if (from == LAT_HANDOVER_OFFERED) return false;
    if (lat_handover_get(offer->signal, offer->serial) == LAT_HANDOVER_DELIVERED) return true;
    lat_relax(&a->waiter);
  }
  memcpy(targets[target], source, OFFERED_BYTES);
  return true;
}

static void receive_all(actor *a) {
  lat_ring_end in = {.ring = &ring};
  for (uint64_t message = 1; message <= MESSAGES; message++) {
    while (!lat_ring_front(&in)) lat_relax(&a->waiter);
    announcement next;
    memcpy(&next, lat_ring_front(&in), sizeof next);
    lat_ring_pop(&in);
    dawdle(a);
    if (next.bytes)
      REQUIRE(is_stamped(next.ticket.payload, next.bytes, message));
    else if (fetch_offer(a, &next.ticket, message % 2))
      REQUIRE(is_stamped(targets[message % 2], OFFERED_BYTES, message));
    lat_handover_set(next.ticket.signal, next.ticket.serial, LAT_HANDOVER_TAKEN);
  }
}

static void send_or_receive(actor *a) { (a->me ? receive_all : send_all)(a); }

void test_pool(void) {
  run_actors(2, send_or_receive);
  REQUIRE(times_full && fates[LAT_HANDOVER_OFFERED] && fates[LAT_HANDOVER_ACCEPTED] &&
          fates[LAT_HANDOVER_TAKEN]);
}

/* Rounds in which all read all, between runs of broadcasts whose root gets far ahead. In the end
 * one member makes a different call from the others. */
#include "shm/sync/mailbox.h"
#include "tests/threads/threads.h"

#include <stdlib.h>

enum { MEMBERS = 4, CAPACITY = 256, LONG_RUN = 20000, SHORT_RUNS = 150 };

static lat_mailbox_member members[MEMBERS];
static uint64_t odd_call; /* its number */

static void begin_call(lat_mailbox *mailbox, uint64_t number, bool odd) {
  mailbox->call = (lat_call_id){number, (2 * number + odd) << 8};
  lat_call_log_add(members[mailbox->me].log, mailbox->call, (lat_call_words){number, odd});
}

/* To all members from all, if `root` is negative. */
static bool run_round(actor *a, lat_mailbox *mailbox, int root) {
  lat_mailbox_advance(mailbox);
  uint64_t round = mailbox->round;
  size_t bytes = round % 3 ? LAT_SLOT_INLINE_BYTES : CAPACITY;
  if (root < 0 || a->me == root) {
    char *outbox = lat_mailbox_outbox(mailbox, bytes, lat_all_members(mailbox));
    if (!outbox) return false;
    stamp(outbox, bytes, round);
    lat_mailbox_publish(mailbox, (uint8_t)round);
  } else {
    lat_mailbox_pass(mailbox);
  }
  dawdle(a);
  for (int member = 0; member < MEMBERS; member++) {
    if (root >= 0 && member != root) continue;
    const char *inbox = lat_mailbox_inbox(mailbox, member, bytes);
    if (!inbox) return false;
    REQUIRE(is_stamped(inbox, bytes, round) &&
            lat_mailbox_status(mailbox, member) == (uint8_t)round);
  }
  if (root < 0) lat_mailbox_all_published(mailbox, round);
  return true;
}

/* It publishes a payload, or waits for another member's, or goes on through its log. */
static void make_odd_call(actor *a, lat_mailbox *mailbox) {
  begin_call(mailbox, odd_call, true);
  if (odd_call % 3 < 2) REQUIRE(!run_round(a, mailbox, odd_call % 3 ? -1 : 1));
  for (uint64_t later = 1; odd_call % 3 == 2 && later < 3 * (uint64_t)LAT_CALL_LOG_DEPTH; later++)
    begin_call(mailbox, odd_call + later, false);
}

static void take_part(actor *a) {
  lat_mailbox_member view[MEMBERS];
  for (int i = 0; i < MEMBERS; i++) view[i] = members[i];
  lat_mailbox mailbox = {
      .members = view, .me = a->me, .size = MEMBERS, .slot_size = lat_slot_size(CAPACITY)};
  mailbox.waiter = a->waiter;
  for (uint64_t number = 1; number < odd_call; number++) {
    begin_call(&mailbox, number, false);
    REQUIRE(run_round(a, &mailbox, number % 50 < 10 ? -1 : (int)(number / 25 % MEMBERS)));
  }
  if (a->me == 0) {
    make_odd_call(a, &mailbox);
    return;
  }
  begin_call(&mailbox, odd_call, false);
  REQUIRE(!run_round(a, &mailbox, -1));
  lat_call_words words;
  if (lat_call_log_read(members[0].log, odd_call, &words))
    REQUIRE(words.count == odd_call && words.others);
  lat_signal_set(&members[a->me].log->stopped, true);
}

static void run_until(uint64_t number) {
  odd_call = number;
  for (int i = 0; i < MEMBERS; i++)
    members[i] = (lat_mailbox_member){calloc(1, lat_mailbox_region_size(CAPACITY)),
                                      .log = calloc(1, sizeof(lat_call_log))};
  run_actors(MEMBERS, take_part);
  for (int i = 0; i < MEMBERS; i++) {
    free(members[i].slots);
    free(members[i].log);
  }
}

void test_mailbox(void) {
  run_until(LONG_RUN);
  for (uint64_t number = 1; number <= SHORT_RUNS; number++) run_until(number);
}

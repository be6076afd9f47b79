/* A mailbox for collectives: in each round every member publishes its own slot, with or without a
 * payload, and reads the slots of those whose data it needs. A member publishes a round only when
 * it has finished reading the round before, which tells the writers that they may reuse their
 * slots. A writer names its readers, so that it has to ask only them.
 *
 * Members may be in calls that differ, by the program's mistake. So a payload is published with the
 * signature of its call, and a long wait consults the awaited member's call log. A wait that fails
 * leaves that member in `odd_member`; the caller must then stop using all its mailboxes, and say so
 * in its own log. */
#ifndef LAT_SHM_MAILBOX_H
#define LAT_SHM_MAILBOX_H

#include "shm/sync/call_log.h"
#include "shm/sync/slot.h"
#include "shm/sync/tree.h"
#include "shm/sync/wait.h"

#define LAT_MAILBOX_DEPTH 8

typedef struct {
  char *slots; /* LAT_MAILBOX_DEPTH of them, zeroed */
  lat_call_log *log;
  uint64_t seen; /* a round that the member is known to have published */
} lat_mailbox_member;

/** One member's view. */
typedef struct {
  lat_mailbox_member *members;
  int me, size;
  size_t slot_size;
  const lat_tree *trees; /* one for each lat_tree_order */
  lat_call_id call;
  uint64_t round;
  uint64_t proven; /* every member is known to have published this round */
  struct {
    uint64_t round;
    lat_member_set readers;
  } payloads[LAT_MAILBOX_DEPTH]; /* the last in each of this member's slots */
  lat_waiter waiter;             /* each wait starts as a copy of it */
  int odd_member;
} lat_mailbox;

static inline size_t lat_mailbox_region_size(size_t capacity) {
  return LAT_MAILBOX_DEPTH * lat_slot_size(capacity);
}

static inline lat_member_set lat_one_member(int member) {
  return (lat_member_set){.count = 1, .first = member};
}

static inline lat_member_set lat_all_members(const lat_mailbox *mailbox) {
  return (lat_member_set){.count = mailbox->size, .step = 1};
}

static inline lat_slot *lat_mailbox_slot(const lat_mailbox *mailbox, int member, uint64_t round) {
  return (lat_slot *)(mailbox->members[member].slots +
                      round % LAT_MAILBOX_DEPTH * mailbox->slot_size);
}

static inline bool lat_mailbox_has(const lat_mailbox *mailbox, int member, uint64_t round) {
  return lat_signal_get(&lat_mailbox_slot(mailbox, member, round)->signal) >= round;
}

/** Whether the member, as its log shows, will never publish that round of that call. */
bool lat_mailbox_is_missing(const lat_mailbox *mailbox, int member, uint64_t round,
                            lat_call_id call);

/** Waits until the member has published that round. */
bool lat_mailbox_await(lat_mailbox *mailbox, int member, uint64_t round);

/** Waits until the readers of the last payload in this round's slot have finished with it. */
bool lat_mailbox_reclaim(lat_mailbox *mailbox);

/** Starts the next round. */
static inline void lat_mailbox_advance(lat_mailbox *mailbox) { mailbox->round++; }

/** Where to write this round's payload, which only `readers` may read. NULL if the wait for the
 *  slot fails. */
static inline char *lat_mailbox_outbox(lat_mailbox *mailbox, size_t bytes, lat_member_set readers) {
  uint64_t round = mailbox->round, index = round % LAT_MAILBOX_DEPTH;
  if (mailbox->payloads[index].round >= mailbox->proven && !lat_mailbox_reclaim(mailbox))
    return NULL;
  mailbox->payloads[index].round = round;
  mailbox->payloads[index].readers = readers;
  return lat_slot_payload(lat_mailbox_slot(mailbox, mailbox->me, round), bytes);
}

/** `status` is 0 unless the writer has failed. */
static inline void lat_mailbox_slot_publish(lat_slot *slot, uint64_t round, lat_call_id call,
                                            uint8_t status) {
  slot->digest = (int64_t)(call.signature | status);
  lat_signal_set(&slot->signal, round);
}

/** Publishes the outbox. */
static inline void lat_mailbox_publish(lat_mailbox *mailbox, uint8_t status) {
  lat_mailbox_slot_publish(lat_mailbox_slot(mailbox, mailbox->me, mailbox->round), mailbox->round,
                           mailbox->call, status);
}

/** Publishes a round in which nobody reads this member. It needs no outbox, since it leaves all of
 *  the slot but its signal as it is, for those who may still be reading an earlier round. */
static inline void lat_mailbox_pass(lat_mailbox *mailbox) {
  lat_signal_set(&lat_mailbox_slot(mailbox, mailbox->me, mailbox->round)->signal, mailbox->round);
}

/** Between publishing and reading, where the members who are read do the same. This rank's next
 *  slot is fetched during the wait, so that the next round starts without a cache miss. */
static inline void lat_mailbox_settle(const lat_mailbox *mailbox) {
  lat_settle();
  lat_prefetch_to_write((char *)lat_mailbox_slot(mailbox, mailbox->me, mailbox->round + 1));
}

/** After publishing, where this member may run ahead of its readers. Stores land one at a time, so
 *  each round would otherwise take as long as winning a cache line back from a reader. */
static inline void lat_mailbox_prefetch_own_slots(const lat_mailbox *mailbox) {
  for (uint64_t ahead = 1; ahead <= 2; ahead++)
    lat_prefetch_to_write((char *)lat_mailbox_slot(mailbox, mailbox->me, mailbox->round + ahead));
}

/** Whether a slot that has been published belongs to that call. */
static inline bool lat_mailbox_slot_matches(const lat_slot *slot, lat_call_id call) {
  return ((uint64_t)slot->digest ^ call.signature) <= UINT8_MAX;
}

/** Waits for a member's payload of this round. NULL if the member is in a different call. */
static inline const char *lat_mailbox_inbox(lat_mailbox *mailbox, int member, size_t bytes) {
  uint64_t round = mailbox->round;
  lat_slot *slot = lat_mailbox_slot(mailbox, member, round);
  if (lat_signal_get(&slot->signal) < round && !lat_mailbox_await(mailbox, member, round))
    return NULL;
  mailbox->members[member].seen = round;
  if (lat_mailbox_slot_matches(slot, mailbox->call)) return lat_slot_payload(slot, bytes);
  mailbox->odd_member = member;
  return NULL;
}

/** What lat_mailbox_inbox gave in the round before. It stays until this member publishes again. */
static inline const char *lat_mailbox_last_inbox(const lat_mailbox *mailbox, int member,
                                                 size_t bytes) {
  return lat_slot_payload(lat_mailbox_slot(mailbox, member, mailbox->round - 1), bytes);
}

/** What the member published with the payload that lat_mailbox_inbox has given. */
static inline uint8_t lat_mailbox_status(const lat_mailbox *mailbox, int member) {
  return (uint8_t)lat_mailbox_slot(mailbox, member, mailbox->round)->digest;
}

/** Notes that every member has published that round, which saves asking the readers of earlier
 *  ones. */
static inline void lat_mailbox_all_published(lat_mailbox *mailbox, uint64_t round) {
  mailbox->proven = round;
}

#endif

/* A board for collectives: in each round every member publishes its own slot, with or without a
 * payload, and reads the slots of those whose data it needs. A member publishes a round only when
 * it has finished reading the round before, which tells the others that they may reuse those slots.
 *
 * Members may be in calls that differ, by the program's mistake. So a payload is published with the
 * signature of its call, and a long wait consults the awaited member's call log. A wait that fails
 * leaves that member in `odd_member`; the caller must then stop using all its boards, and say
 * so in its own log. */
#ifndef LAT_SHM_BOARD_H
#define LAT_SHM_BOARD_H

#include "shm/sync/call_log.h"
#include "shm/sync/slot.h"
#include "shm/sync/wait.h"

#define LAT_BOARD_DEPTH 8

typedef struct {
  char *slots; /* LAT_BOARD_DEPTH of them, zeroed */
  lat_call_log *log;
} lat_board_member;

typedef struct {
  lat_board_member *members;
  int me, size;
  size_t slot_size;
  lat_call_id call;
  uint64_t round;
  uint64_t proven;   /* every member is known to have published this round */
  lat_waiter waiter; /* each wait starts as a copy of it */
  int odd_member;
} lat_board;

static inline size_t lat_board_region_size(size_t capacity) {
  return LAT_BOARD_DEPTH * lat_slot_size(capacity);
}

static inline lat_slot *lat_board_slot(const lat_board *board, int member, uint64_t round) {
  return (lat_slot *)(board->members[member].slots + round % LAT_BOARD_DEPTH * board->slot_size);
}

static inline bool lat_board_has(const lat_board *board, int member, uint64_t round) {
  return lat_signal_get(&lat_board_slot(board, member, round)->signal) >= round;
}

/** Whether the member, as its log shows, will never publish that round of that call. */
bool lat_board_is_missing(const lat_board *board, int member, uint64_t round, lat_call_id call);

/** Waits until the member has published that round. */
bool lat_board_await(lat_board *board, int member, uint64_t round);

/** Waits until every member has published `round`. */
bool lat_board_prove(lat_board *board, uint64_t round);

/** Starts the next round. */
static inline void lat_board_advance(lat_board *board) { board->round++; }

/** Where to write this round's payload, once nobody can still be reading that slot. NULL if the
 *  wait fails. */
static inline char *lat_board_outbox(lat_board *board, size_t bytes) {
  if (board->round >= board->proven + LAT_BOARD_DEPTH &&
      !lat_board_prove(board, board->round - LAT_BOARD_DEPTH + 1))
    return NULL;
  return lat_slot_payload(lat_board_slot(board, board->me, board->round), bytes);
}

/** Publishes the outbox. `status` is 0 unless the writer has failed. */
static inline void lat_board_publish(lat_board *board, uint8_t status) {
  lat_slot *slot = lat_board_slot(board, board->me, board->round);
  slot->digest = (int64_t)(board->call.signature | status);
  lat_signal_set(&slot->signal, board->round);
}

/** Publishes a round in which nobody reads this member. It needs no outbox, since it leaves all of
 *  the slot but its signal as it is, for those who may still be reading an earlier round. */
static inline void lat_board_pass(lat_board *board) {
  lat_signal_set(&lat_board_slot(board, board->me, board->round)->signal, board->round);
}

/** Between publishing and reading, where the members who are read do the same. This rank's next
 *  slot is fetched during the wait, so that the next round starts without a cache miss. */
static inline void lat_board_settle(const lat_board *board) {
  lat_settle();
  lat_prefetch_to_write((char *)lat_board_slot(board, board->me, board->round + 1));
}

/** Whether a slot that has been published belongs to that call. */
static inline bool lat_board_slot_matches(const lat_slot *slot, lat_call_id call) {
  return ((uint64_t)slot->digest ^ call.signature) <= UINT8_MAX;
}

/** Waits for a member's payload of this round. NULL if the member is in a different call. */
static inline const char *lat_board_inbox(lat_board *board, int member, size_t bytes) {
  lat_slot *slot = lat_board_slot(board, member, board->round);
  if (lat_signal_get(&slot->signal) < board->round && !lat_board_await(board, member, board->round))
    return NULL;
  if (lat_board_slot_matches(slot, board->call)) return lat_slot_payload(slot, bytes);
  board->odd_member = member;
  return NULL;
}

/** What the member published with the payload that lat_board_inbox has given. */
static inline uint8_t lat_board_status(const lat_board *board, int member) {
  return (uint8_t)lat_board_slot(board, member, board->round)->digest;
}

/** Notes that every member has published this round, which saves lat_board_prove the check. */
static inline void lat_board_all_arrived(lat_board *board) { board->proven = board->round; }

#endif

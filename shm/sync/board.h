/* A board for collectives: in each round every member publishes its own slot, with or without a
 * payload, and reads the slots of whom it needs. A member publishes a round only when it has done
 * reading the round before; that is what shows a slot to be free again. */
#ifndef LAT_SHM_BOARD_H
#define LAT_SHM_BOARD_H

#include "shm/sync/slot.h"
#include "shm/sync/wait.h"

#define LAT_BOARD_DEPTH 8

typedef struct {
  char **regions; /* one for each member: LAT_BOARD_DEPTH zeroed slots */
  int me, size;
  size_t capacity; /* of a slot */
  uint64_t round;
  uint64_t proven; /* every member is known to have published this round */
} lat_board;

static inline size_t lat_board_region_size(size_t capacity) {
  return LAT_BOARD_DEPTH * lat_slot_size(capacity);
}

static inline lat_slot *lat_board_slot(const lat_board *board, int member, uint64_t round) {
  return (lat_slot *)(board->regions[member] +
                      round % LAT_BOARD_DEPTH * lat_slot_size(board->capacity));
}

static inline bool lat_board_has(const lat_board *board, int member, uint64_t round) {
  return lat_signal_get(&lat_board_slot(board, member, round)->signal) >= round;
}

static inline void lat_board_await(const lat_board *board, int member, uint64_t round,
                                   lat_waiter *waiter) {
  waiter->member = member;
  while (!lat_board_has(board, member, round)) lat_relax(waiter);
}

/** Waits until every member has published `round`. */
void lat_board_prove(lat_board *board, uint64_t round, lat_waiter *waiter);

/** Starts the next round. */
static inline void lat_board_advance(lat_board *board) { board->round++; }

/** Where to write this round's payload, once nobody can still be reading that slot. */
static inline char *lat_board_outbox(lat_board *board, size_t bytes, lat_waiter *waiter) {
  if (board->round >= board->proven + LAT_BOARD_DEPTH)
    lat_board_prove(board, board->round - LAT_BOARD_DEPTH + 1, waiter);
  return lat_slot_payload(lat_board_slot(board, board->me, board->round), bytes);
}

static inline void lat_board_publish(lat_board *board) {
  lat_signal_set(&lat_board_slot(board, board->me, board->round)->signal, board->round);
}

/** Waits for a member's payload of this round. */
static inline const char *lat_board_inbox(const lat_board *board, int member, size_t bytes,
                                          lat_waiter *waiter) {
  lat_board_await(board, member, board->round, waiter);
  return lat_slot_payload(lat_board_slot(board, member, board->round), bytes);
}

/** Notes that every member has published this round, which spares a later look. */
static inline void lat_board_all_arrived(lat_board *board) { board->proven = board->round; }

#endif

#include "lattice/transport/match.h"

/* A claim holds, from its lowest bit: the parity of the last message's serial, that message's tag,
 * and the count of ends that have overflowed. One bit can tell successive uses of a cell apart,
 * because a cell is reused only after both its sender and its receiver have finished. */
enum { TAG_SHIFT = 1, OVERFLOWED_SHIFT = 17 };
#define ONE_OVERFLOWED (UINT64_C(1) << OVERFLOWED_SHIFT)

/* After an overflow a tag skips some cells, so that two tags used in step do not keep colliding. */
enum { STEP_AFTER_OVERFLOW = 3 };

enum { MOST_QUEUED_FOR_A_CELL = 32 };

bool lat_finds_long_queue(const lat_operation *send) {
  return lat_signal_get(&send->cell->claim) >> OVERFLOWED_SHIFT > MOST_QUEUED_FOR_A_CELL;
}

void lat_end_overflow(lat_cell *cell) { lat_signal_fetch_add(&cell->claim, -2 * ONE_OVERFLOWED); }

static lat_arrival arrive(lat_cell *cell, uint64_t serial, int tag, bool claims, bool overflows) {
  uint64_t mine = (uint64_t)tag << TAG_SHIFT | serial % 2;
  for (;;) {
    uint64_t claim = lat_signal_get(&cell->claim);
    if (claim % ONE_OVERFLOWED == mine) return LAT_SECOND;
    bool has_overflowed = claim >= ONE_OVERFLOWED;
    bool is_free = !has_overflowed && claim % 2 != serial % 2 &&
                   lat_signal_get(&cell->state) >= lat_state_word(serial, LAT_NOT_BEGUN);
    if (is_free ? !claims : !overflows && !has_overflowed) return LAT_NOT_YET;
    if (lat_signal_compare_swap(&cell->claim, claim, is_free ? mine : claim + ONE_OVERFLOWED))
      return is_free ? LAT_FIRST : LAT_OVERFLOWED;
  }
}

lat_arrival lat_match(lat_operation *operation, bool claims, bool overflows) {
  lat_table *table = operation->table;
  unsigned index = lat_next_index(operation);
  lat_cell *cell = operation->cell = &table->cells[index];
  uint64_t serial = table->serials[index] + 1;
  if (claims) lat_prefetch_next_cell(operation, true); /* for writing, or the lines move twice */
  lat_arrival arrival = arrive(cell, serial, operation->tag, claims, overflows);
  if (arrival == LAT_NOT_YET) return arrival;

  operation->overflowed = arrival == LAT_OVERFLOWED;
  *operation->sequence += operation->overflowed ? STEP_AFTER_OVERFLOW : 1;
  if (operation->overflowed) return arrival;
  table->serials[index] = serial;
  operation->message =
      (lat_message){&cell->state, serial, &operation->buffer.payload, LAT_EAGER, 0};
  /* The first end sets the state in the call that claims, before it copies anything large. */
  if (arrival == LAT_SECOND)
    for (lat_waiter waiter = {.pace = &operation->buffer.grid->pace};
         lat_get_state(&operation->message) == LAT_NOT_BEGUN;)
      lat_relax(&waiter);
  return arrival;
}

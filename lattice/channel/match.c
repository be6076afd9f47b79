#include "lattice/channel/match.h"

#include "lattice/core/cache.h"

/* A claim holds, from its lowest bit: the parity of the last message's serial, that message's tag,
 * and the count of diverted ends. One bit serves, since no message ends without both its ends. */
enum { TAG_SHIFT = 1, DIVERTED_SHIFT = 17 };
#define ONE_DIVERTED (UINT64_C(1) << DIVERTED_SHIFT)

/* Consecutive tags lie this many cells apart, so that a sender may be a few steps ahead. After a
 * diversion a tag skips some cells, lest two tags that go in step keep colliding. */
enum { TAG_SPACING = 5, STEP_AFTER_DIVERSION = 3 };

uint64_t lat_diverted_ends(lat_cell *cell) {
  return lat_signal_get(&cell->claim) >> DIVERTED_SHIFT;
}

void lat_end_diversion(lat_cell *cell) { lat_signal_fetch_add(&cell->claim, -2 * ONE_DIVERTED); }

static lat_arrival arrive(lat_cell *cell, uint64_t serial, int tag, bool claims, bool diverts) {
  uint64_t mine = (uint64_t)tag << TAG_SHIFT | serial % 2;
  for (;;) {
    uint64_t claim = lat_signal_get(&cell->claim);
    if (claim % ONE_DIVERTED == mine) return LAT_SECOND;
    bool has_diverted = claim >= ONE_DIVERTED;
    bool is_free = !has_diverted && claim % 2 != serial % 2 &&
                   lat_signal_get(&cell->state) >= lat_state_word(serial, LAT_NOT_BEGUN);
    if (is_free ? !claims : !diverts && !has_diverted) return LAT_NOT_YET;
    if (lat_signal_compare_swap(&cell->claim, claim, is_free ? mine : claim + ONE_DIVERTED))
      return is_free ? LAT_FIRST : LAT_DIVERTED;
  }
}

lat_arrival lat_match(lat_operation *operation, bool claims, bool diverts) {
  lat_table *table = operation->table;
  unsigned index = ((unsigned)operation->tag * TAG_SPACING + *operation->turn) % LAT_CELLS;
  lat_cell *cell = operation->cell = &table->cells[index];
  uint64_t serial = table->serials[index] + 1;
  if (claims) lat_prefetch_to_write((char *)cell); /* or the line would cross twice */
  lat_arrival arrival = arrive(cell, serial, operation->tag, claims, diverts);
  if (arrival == LAT_NOT_YET) return arrival;

  operation->diverted = arrival == LAT_DIVERTED;
  *operation->turn += operation->diverted ? STEP_AFTER_DIVERSION : 1;
  if (operation->diverted) return arrival;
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

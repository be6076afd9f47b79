#include "lattice/transport/match.h"

/* A claim holds, from its lowest bit: the parity of the last message's serial, that message's tag,
 * and the count of diverted ends. One bit serves, since no message ends without both its ends. */
enum { TAG_SHIFT = 1, DIVERTED_SHIFT = 17 };
#define ONE_DIVERTED (UINT64_C(1) << DIVERTED_SHIFT)

/* After a diversion a tag skips some cells, lest two tags that go in step keep colliding. */
enum { STEP_AFTER_DIVERSION = 3 };

enum { MOST_QUEUED_FOR_A_CELL = 32 };

bool lat_defer_match(lat_operation *receive) {
  lat_shared_table *shared = receive->table->shared;
  unsigned index = lat_next_index(receive);
  receive->table->deferred[index] = receive;
  lat_signal_set(&shared->deferred_tags[index], (uint64_t)receive->tag + 1);
  lat_fence();
  return !lat_signal_get(&shared->demands);
}

bool lat_finds_receive_deferred(const lat_operation *send) {
  lat_shared_table *shared = send->table->shared;
  return lat_signal_get(&shared->deferred_tags[send->cell - shared->cells]) ==
         (uint64_t)send->tag + 1;
}

bool lat_finds_long_queue(const lat_operation *send) {
  return lat_signal_get(&send->cell->claim) >> DIVERTED_SHIFT > MOST_QUEUED_FOR_A_CELL;
}

bool lat_demand_receive(lat_operation *send) {
  lat_signal_fetch_add(&send->table->shared->demands, 1);
  lat_fence();
  send->demands = true;
  if (lat_finds_receive_deferred(send)) lat_end_demand(send);
  return send->demands;
}

void lat_end_demand(lat_operation *send) {
  if (send->demands) lat_signal_fetch_add(&send->table->shared->demands, UINT64_MAX);
  send->demands = false;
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
  unsigned index = lat_next_index(operation);
  lat_cell *cell = operation->cell = &table->shared->cells[index];
  uint64_t serial = table->serials[index] + 1;
  if (claims) lat_prefetch_next_cell(operation, true); /* or its lines would cross twice */
  lat_arrival arrival = arrive(cell, serial, operation->tag, claims, diverts);
  if (arrival == LAT_NOT_YET) return arrival;
  if (table->deferred[index]) lat_signal_set(&table->shared->deferred_tags[index], 0);
  table->deferred[index] = NULL;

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

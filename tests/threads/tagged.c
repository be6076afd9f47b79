/* Tagged messages from one thread to another: alone, and in bursts that overflow the table. */
#include "tests/threads/node.h"

enum { BURSTS = 1500, LONGEST_BURST = 48, TAGS = 3, MOST_BYTES = LAT_LEAST_LARGE_BYTES };

static _Alignas(LAT_LINE) char private[2][LONGEST_BURST * MOST_BYTES];
static char *shared[2];
static long first_arrivals[2], overflows;

static size_t size_of(uint64_t message) {
  return message % 11 ? (size_t[]){8, 600, 2000}[message % 3] : MOST_BYTES;
}

static void start(actor *a, lat_operation *operation, char *data, uint64_t message, bool waits) {
  *operation = (lat_operation){.peer = 1 - a->me, .tag = (int)(message / 2 % TAGS), .waits = waits};
  lat_buffer_init(&operation->buffer, grid_of(a), data, size_of(message));
  stamp(data, size_of(message), a->me ? 0 : message);
  operation->buffer.grid->protocols->avoided[LAT_EAGER] =
      one_in(a, 5); /* as if the pool were full */
  REQUIRE(lat_choose_route(operation, a->me == 0) == LAT_OK);
  dawdle(a);
  (a->me ? lat_start_receive : lat_start_send)(operation);
  first_arrivals[a->me] += operation->stage == LAT_IN_CELL;
}

static void finish(actor *a, lat_operation *operation, uint64_t message) {
  for (; operation->stage != LAT_DONE; lat_relax(&a->waiter))
    (a->me ? lat_advance_receive : lat_advance_send)(operation);
  REQUIRE(operation->status == LAT_OK);
  if (a->me) REQUIRE(is_stamped(operation->buffer.data, size_of(message), message));
  if (a->me) overflows += operation->overflowed;
  stamp(operation->buffer.data, size_of(message), 0);
}

static void send_or_receive(actor *a) {
  lat_operation operations[LONGEST_BURST];
  for (uint64_t burst = 0, first = 1; burst < BURSTS; burst++) {
    uint64_t count = burst % 100 == 50 ? LONGEST_BURST : 1 + burst % 2;
    for (uint64_t i = 0; i < count; i++)
      start(a, &operations[i], (one_in(a, 3) ? private[a->me] : shared[a->me]) + i * MOST_BYTES,
            first + i, count == 1 && one_in(a, 2));
    dawdle(a);
    for (uint64_t i = 0; i < count; i++) finish(a, &operations[i], first + i);
    first += count;
  }
}

void test_tagged(void) {
  open_node();
  for (int me = 0; me < 2; me++) shared[me] = take_shared(sizeof *private);
  run_actors(2, send_or_receive);
  REQUIRE(sent_by(LAT_EAGER) && sent_by(LAT_RENDEZVOUS) && sent_by(LAT_BY_MPI));
  REQUIRE(first_arrivals[0] && first_arrivals[1] && overflows);
}

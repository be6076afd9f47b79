/* A duplex between two threads, whose ends choose anew in each round what they have to offer. */
#include "lattice/transport/duplex.h"
#include "tests/threads/node.h"

enum { ROUNDS = 20000, PIECES = 3, PIECE_BYTES = 64, BYTES = PIECES * PIECE_BYTES };

typedef struct {
  lat_duplex_payload payload;
  lat_grid *grid;
  char *array;
  long direct_copies;
} face;

static lat_duplex ends[2];
static face sites[2], ghosts[2];

static void pack(lat_payload *payload, size_t piece, char *slot) {
  bool whole = piece == LAT_WHOLE;
  memcpy(slot, ((face *)payload)->array + (whole ? 0 : piece * PIECE_BYTES),
         whole ? BYTES : PIECE_BYTES);
}

static void unpack(lat_payload *payload, size_t piece, const char *slot) {
  bool whole = piece == LAT_WHOLE;
  memcpy(((face *)payload)->array + (whole ? 0 : piece * PIECE_BYTES), slot,
         whole ? BYTES : PIECE_BYTES);
}

static void push(lat_payload *payload, const lat_ref arrays[]) {
  pack(payload, LAT_WHOLE, lat_duplex_array_at(((face *)payload)->grid, *arrays));
  ((face *)payload)->direct_copies++;
}

static void pull(lat_payload *payload, const lat_ref arrays[]) {
  unpack(payload, LAT_WHOLE, lat_duplex_array_at(((face *)payload)->grid, *arrays));
  ((face *)payload)->direct_copies++;
}

static void copy_directly(lat_payload *payload, const lat_ref arrays[], bool pushes) {
  (pushes ? push : pull)(payload, arrays);
}

static void prepare(actor *a, face *f, const lat_ref *ref) {
  static const lat_copier copier = {pack, unpack, copy_directly};
  f->payload = (lat_duplex_payload){
      {BYTES, &copier}, one_in(a, 4) ? NULL : ref, .offers = one_in(a, 2), .pieces = PIECES};
}

static void trade(actor *a) {
  uint64_t me = (uint64_t)a->me;
  lat_duplex *end = &ends[me];
  face *out = &sites[me], *in = &ghosts[me];
  lat_ref from = lat_duplex_ref(end->grid, out->array, BYTES),
          to = lat_duplex_ref(end->grid, in->array, BYTES);
  lat_status status = LAT_OK;
  for (uint64_t round = 1; round <= ROUNDS; round++) {
    stamp(out->array, BYTES, 2 * round + me);
    stamp(in->array, BYTES, 0);
    prepare(a, out, &from);
    prepare(a, in, &to);
    lat_duplex_begin(end, &out->payload, &in->payload);
    REQUIRE(lat_duplex_receive(end) == LAT_OK);
    REQUIRE(lat_duplex_send(end, !one_in(a, 3)) == LAT_OK);
    for (dawdle(a); end->out.busy || end->in.busy; lat_relax(&a->waiter)) {
      if (end->out.busy) lat_duplex_advance_send(end, &status);
      if (end->in.busy) lat_duplex_advance_receive(end, &status);
    }
    REQUIRE(status == LAT_OK && is_stamped(in->array, BYTES, 2 * round + 1 - me));
  }
}

void test_duplex(void) {
  open_node();
  for (int me = 0; me < 2; me++) {
    lat_grid *grid = grid_of(&(actor){me, .waiter.pace = &(lat_pace){0}});
    ends[me] = (lat_duplex){grid, 1 - me, .on_node = true, .out.capacity = LAT_LEAST_LARGE_BYTES,
                            .in.capacity = LAT_LEAST_LARGE_BYTES};
    lat_duplex_choose_route(&ends[me], true, 1);
    lat_duplex_lay_out(&ends[me], take_shared(lat_duplex_lay_out(&ends[me], NULL)));
    sites[me] = (face){.grid = grid, .array = take_shared(BYTES)};
    ghosts[me] = (face){.grid = grid, .array = take_shared(BYTES)};
  }
  for (int me = 0; me < 2; me++) lat_duplex_join(&ends[me], ends[1 - me].out.slots[0]);
  run_actors(2, trade);
  REQUIRE(sent_by(LAT_EAGER) && sent_by(LAT_PIPELINE) && sent_by(LAT_RENDEZVOUS));
  REQUIRE(sites[0].direct_copies && ghosts[1].direct_copies);
}

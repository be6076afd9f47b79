/* A duplex on a node: its slots, and how its ends settle on a protocol for a large message. */
#include "lattice/transport/duplex.h"

static lat_route route_to(const lat_grid *grid, int peer, bool shares) {
  if (peer == MPI_PROC_NULL) return LAT_ROUTE_NONE;
  if (peer == grid->rank) return LAT_ROUTE_SELF;
  bool wanted = lat_may_use(grid, LAT_EAGER) || lat_may_use(grid, LAT_PIPELINE) ||
                lat_may_use(grid, LAT_RENDEZVOUS);
  return shares && wanted ? LAT_ROUTE_SHARED : LAT_ROUTE_MPI;
}

void lat_duplex_choose_route(lat_duplex *duplex, bool has_slots, int array_count) {
  duplex->route =
      route_to(duplex->grid, duplex->peer, has_slots && duplex->on_node && !duplex->is_for_devices);
  bool is_large =
      duplex->out.capacity >= LAT_LEAST_LARGE_BYTES || duplex->in.capacity >= LAT_LEAST_LARGE_BYTES;
  duplex->array_count =
      duplex->route == LAT_ROUTE_SHARED && is_large && !duplex->checked ? array_count : 0;
  lat_duplex_list_ways(duplex, &duplex->out, array_count > 0);
  lat_duplex_list_ways(duplex, &duplex->in, array_count > 0);
}

/* A large slot's payload follows the lists of arrays, and a line for the signal of a pipeline. */
static size_t place_payload(const lat_duplex *duplex, lat_duplex_half *half) {
  size_t lists = lat_round_up(2 * (size_t)duplex->array_count * sizeof(lat_ref), LAT_LINE);
  half->offset = lists                                   ? LAT_LINE + lists + LAT_LINE
                 : half->capacity <= LAT_SLOT_LINE_BYTES ? sizeof(lat_slot_head)
                                                         : LAT_LINE;
  return lat_round_up(half->offset + (duplex->borrows ? 0 : half->capacity), LAT_LINE_PAIR);
}

size_t lat_duplex_lay_out(lat_duplex *duplex, char *memory) {
  size_t out = place_payload(duplex, &duplex->out), in = place_payload(duplex, &duplex->in);
  if (duplex->route == LAT_ROUTE_MPI) {
    out = lat_duplex_lay_out_for_mpi(&duplex->out, out, memory);
    return out + lat_duplex_lay_out_for_mpi(&duplex->in, in, memory ? memory + out : NULL);
  }
  duplex->out.slots[0] = duplex->out.slots[1] = (lat_slot_head *)memory;
  duplex->in.slots[0] = duplex->in.slots[1] = (lat_slot_head *)memory;
  return out > in ? out : in;
}

static void list_arrays(lat_ref *list, const lat_duplex_half *half, int count) {
  const lat_ref *arrays = lat_payload_of(half)->arrays;
  if (arrays)
    memcpy(list, arrays, (size_t)count * sizeof *list);
  else
    list[0] = 0;
}

static bool announce(lat_duplex *duplex, lat_state state) {
  lat_set_state(&duplex->out.message, duplex->sending = state);
  return true;
}

static bool can_offer(const lat_duplex *duplex) {
  return lat_payload_of(&duplex->out)->arrays && lat_may_use(duplex->grid, LAT_RENDEZVOUS);
}

/* Proposes a direct copy or a pipeline to the peer. Returns false if eager is better. */
bool lat_duplex_propose(lat_duplex *duplex, bool waits) {
  const lat_duplex_payload *payload = lat_payload_of(&duplex->out);
  lat_ref *lists = lat_duplex_arrays(duplex, &duplex->out);
  list_arrays(lists, &duplex->out, duplex->array_count);
  list_arrays(lists + duplex->array_count, &duplex->in, duplex->array_count);
  duplex->piece = LAT_WHOLE;
  if ((payload->offers || !lat_may_use(duplex->grid, LAT_EAGER)) && can_offer(duplex))
    return announce(duplex, LAT_OFFERED);
  return waits && payload->pieces && lat_may_use(duplex->grid, LAT_PIPELINE) &&
         announce(duplex, LAT_PIPELINING);
}

static bool advance(lat_duplex *duplex) {
  lat_message *out = &duplex->out.message;
  lat_state theirs = lat_duplex_peer_state(duplex);
  if (theirs == LAT_NOT_BEGUN) return false;
  char *slot = lat_duplex_data(duplex, &duplex->out);
  if (duplex->sending == LAT_PIPELINING) {
    if (theirs == LAT_PIPELINING || duplex->piece != LAT_WHOLE) return lat_advance_pipeline(duplex);
    if (theirs == LAT_READY || !can_offer(duplex)) {
      lat_send_eagerly(out, slot);
      return true;
    }
    /* The peer has offered a direct copy, so the two tuners disagree. Following the peer is faster
     * than packing the whole message. */
    announce(duplex, LAT_OFFERED);
  }
  const lat_ref *targets = lat_duplex_arrays(duplex, &duplex->in) + duplex->array_count;
  return lat_advance_offer(out, lat_get_state(out), targets[0] ? targets : NULL, slot);
}

bool lat_duplex_negotiate(lat_duplex *duplex) {
  const lat_message *out = &duplex->out.message;
  if (!advance(duplex)) return false;
  lat_count_sent(duplex->grid, out->protocol, out->payload->bytes);
  return true;
}

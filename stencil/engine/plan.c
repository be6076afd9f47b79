/* Making a plan: each rank sends its moves to their owners, and both ends compile them. */
#include "lattice/core/bulk.h"
#include "shm/vote.h"
#include "stencil/engine/legs.h"

#include <stdlib.h>
#include <string.h>

enum { NO_MESSAGE = -1 }; /* as a move's peer */

/* What is needed only while the plan is made. */
typedef struct {
  const lat_plan_desc *desc;
  lat_plan *plan;
  lat_moves local;
  lat_parcel *outgoing;
  size_t outgoing_count;
  lat_parcels requests, cards;
  lat_dealings *dealings; /* by message */
  lat_link *specs;
  lat_card *card;
  bool barred; /* from the private memory of a peer with a large message */
} builder;

static size_t card_bytes(const lat_plan *plan) {
  return sizeof(lat_card) + 2 * (size_t)plan->field_count * sizeof(lat_strides);
}

/* The receiver's fastest axis goes first, so that unpacking reads and writes in order. */
static void choose_wire_order(lat_move *move, const lat_strides *to) {
  for (int axis = 0; axis < LAT_MOVE_AXES; axis++) {
    int at = axis;
    for (; at > 0 && labs(to->stride[move->wire_order[at - 1]]) > labs(to->stride[axis]); at--)
      move->wire_order[at] = move->wire_order[at - 1];
    move->wire_order[at] = (uint8_t)axis;
  }
}

/* No two moves start at one site of one field, so the order is the same on every run. */
static int by_peer(const void *left, const void *right) {
  const lat_move *a = left, *b = right;
  if (a->peer != b->peer) return a->peer < b->peer ? -1 : 1;
  if (a->field != b->field) return a->field < b->field ? -1 : 1;
  for (int axis = LAT_MOVE_AXES - 1; axis >= 0; axis--)
    if (a->to.start[axis] != b->to.start[axis])
      return a->to.start[axis] < b->to.start[axis] ? -1 : 1;
  return 0;
}

static lat_status address_requests(builder *b) {
  lat_moves *moves = b->desc->moves;
  b->outgoing = calloc(moves->count + 1, sizeof *b->outgoing);
  if (!b->outgoing) return LAT_OUT_OF_MEMORY("a plan");
  /* A checked plan sends itself messages too, so that it behaves on one rank as on many. */
  bool mails_itself = b->desc->in_place || b->desc->grid->observer.checking;
  for (lat_move *move = moves->items; move < moves->items + moves->count; move++) {
    choose_wire_order(move, &b->desc->to[move->field].strides);
    if (move->source == LAT_FROM_CONSTANT || (move->peer == b->desc->grid->rank && !mails_itself))
      move->peer = NO_MESSAGE;
  }
  if (moves->count) qsort(moves->items, moves->count, sizeof *moves->items, by_peer);

  for (size_t first = 0, end = 0; first < moves->count; first = end) {
    int peer = moves->items[first].peer;
    while (end < moves->count && moves->items[end].peer == peer) end++;
    if (peer == NO_MESSAGE)
      b->local = (lat_moves){&moves->items[first], end - first};
    else
      b->outgoing[b->outgoing_count++] =
          (lat_parcel){peer, (end - first) * sizeof(lat_move), &moves->items[first]};
  }
  return LAT_OK;
}

static lat_moves moves_in(const lat_parcel *parcel) {
  return (lat_moves){parcel->data, parcel->bytes / sizeof(lat_move)};
}

/* Merges the two lists, which ascend by rank. */
static void list_peers(builder *b) {
  for (size_t sent = 0, got = 0; sent < b->outgoing_count || got < b->requests.count;) {
    int needed_from = sent < b->outgoing_count ? b->outgoing[sent].rank : INT_MAX;
    int asked_by = got < b->requests.count ? b->requests.items[got].rank : INT_MAX;
    lat_dealings *dealings = &b->dealings[b->plan->message_count++];
    dealings->peer = needed_from < asked_by ? needed_from : asked_by;
    if (needed_from == dealings->peer) dealings->needed = moves_in(&b->outgoing[sent++]);
    if (asked_by == dealings->peer) dealings->asked = moves_in(&b->requests.items[got++]);
  }
}

static size_t larger_leg(const lat_leg legs[2]) {
  return legs[0].bytes > legs[1].bytes ? legs[0].bytes : legs[1].bytes;
}

static lat_status make_scratch(const builder *b) {
  size_t most = 1;
  for (int i = 0; i < b->plan->message_count; i++)
    if (b->specs[i].send_bytes > most) most = b->specs[i].send_bytes;
  b->plan->scratch = calloc(most, 1);
  return b->plan->scratch ? LAT_OK : LAT_OUT_OF_MEMORY("a plan");
}

static lat_status compile(builder *b) {
  lat_plan *plan = b->plan;
  size_t most = b->outgoing_count + b->requests.count + 1, fields = (size_t)plan->field_count;
  b->dealings = calloc(most, sizeof *b->dealings);
  b->specs = calloc(most, sizeof *b->specs);
  b->card = calloc(1, card_bytes(plan));
  plan->messages = calloc(most, sizeof *plan->messages);
  plan->to = calloc(3 * fields, sizeof *plan->to);
  plan->note = calloc(LAT_NOTE_ROWS * fields, sizeof *plan->note);
  if (!b->dealings || !b->specs || !b->card || !plan->messages || !plan->to || !plan->note)
    return LAT_OUT_OF_MEMORY("a plan");
  plan->from = plan->to + fields;
  plan->peer_arrays = plan->from + fields;
  for (int field = 0; field < plan->field_count; field++) {
    b->card->strides[field] = b->desc->from[field].strides;
    b->card->strides[plan->field_count + field] = b->desc->to[field].strides;
    lat_plan_bind(plan, field, &b->desc->to[field], &b->desc->from[field]);
  }
  lat_plan_rebound(plan, true);
  lat_process_introduce(&b->card->process);

  list_peers(b);
  for (int i = 0; i < plan->message_count; i++) {
    lat_message *message = &plan->messages[i];
    LAT_TRY(lat_compile_message(b->desc, &b->dealings[i], message));
    b->specs[i] = (lat_link){b->dealings[i].peer, message->note_bytes + larger_leg(message->out),
                             message->note_bytes + larger_leg(message->in), 0, 0};
  }
  LAT_TRY(lat_compile_local(b->desc, &b->local, plan));
  return plan->grid->observer.checking ? make_scratch(b) : LAT_OK;
}

static lat_status address_cards(builder *b) {
  free(b->outgoing);
  b->outgoing = calloc((size_t)b->plan->message_count + 1, sizeof *b->outgoing);
  b->outgoing_count = 0;
  if (!b->outgoing) return LAT_OUT_OF_MEMORY("a plan");
  for (int i = 0; i < b->plan->message_count; i++) {
    lat_message *message = &b->plan->messages[i];
    message->end = &b->plan->links->ends[i];
    b->plan->shares |= message->end->route == LAT_ROUTE_SHARED;
    if (message->end->route != LAT_ROUTE_SHARED) message->note_bytes = 0;
    if (message->end->route == LAT_ROUTE_MPI)
      LAT_TRY(lat_compile_sections(b->desc, &b->dealings[i], message));
    b->plan->has_choice[LAT_TRIAL_OF_DATATYPES] |=
        message->out[LAT_FORWARD].typed || message->in[LAT_FORWARD].typed;
    if (message->note_bytes)
      b->outgoing[b->outgoing_count++] =
          (lat_parcel){b->dealings[i].peer, card_bytes(b->plan), b->card};
  }
  return LAT_OK;
}

static lat_status compile_shared_routes(builder *b) {
  for (size_t got = 0, i = 0; got < b->cards.count; got++) {
    while (b->dealings[i].peer != b->cards.items[got].rank) i++;
    LAT_TRY(lat_compile_stream(b->desc, &b->dealings[i], &b->plan->messages[i]));
    LAT_TRY(lat_compile_direct(b->desc, &b->dealings[i], b->cards.items[got].data,
                               &b->plan->messages[i]));
    b->plan->has_choice[LAT_TRIAL_OF_DIRECT_COPIES] |=
        b->plan->messages[i].may_push || b->plan->messages[i].may_defer;
    b->barred |= lat_is_barred(&b->plan->messages[i], b->cards.items[got].data);
  }
  for (int i = 0; i < b->plan->message_count; i++)
    if (b->plan->messages[i].end->route == LAT_ROUTE_SHARED)
      lat_buffer_one_way_legs(&b->plan->messages[i]);
  return LAT_OK;
}

/* Collective. A rank may defer a message only if the receiver could fetch it alone. */
static void check_reach(const builder *b) {
  bool reaches = lat_all(lat_control(b->plan->grid), !b->barred);
  for (int i = 0; i < b->plan->message_count; i++) b->plan->messages[i].may_defer &= reaches;
}

static int slowest_route_first(const void *left, const void *right) {
  const lat_link_end *a = ((const lat_message *)left)->end, *b = ((const lat_message *)right)->end;
  if (a->route != b->route && (a->route == LAT_ROUTE_SELF || b->route == LAT_ROUTE_SELF))
    return a->route == LAT_ROUTE_SELF ? -1 : 1; /* where local copies come in a sum */
  if (a->route != b->route) return a->route > b->route ? -1 : 1;
  return (a->spec.peer > b->spec.peer) - (a->spec.peer < b->spec.peer);
}

static lat_status send_outgoing(const builder *b, lat_parcels *received) {
  lat_parcels parcels = {0};
  lat_status status = lat_sparse_exchange(b->plan->grid, b->outgoing, b->outgoing_count, &parcels);
  *received = parcels;
  return status;
}

static lat_status build(builder *b) {
  lat_plan *plan = b->plan;
  lat_grid *grid = plan->grid;
  LAT_TRY(lat_grid_agree(grid, address_requests(b)));
  LAT_TRY(send_outgoing(b, &b->requests));
  LAT_TRY(lat_grid_agree(grid, compile(b)));
  lat_links_desc links = {
      .links = b->specs, .link_count = plan->message_count, .name = b->desc->name};
  LAT_TRY(lat_links_make(grid, &links, plan->kind, &plan->links));
  plan->links->tally->count++; /* the local copies */
  LAT_TRY(lat_grid_agree(grid, address_cards(b)));
  LAT_TRY(send_outgoing(b, &b->cards));
  LAT_TRY(lat_grid_agree(grid, compile_shared_routes(b)));
  if (grid->everyone.leader_count < grid->size) { /* some ranks share memory */
    check_reach(b);
    plan->trials[LAT_TRIAL_OF_DATATYPES].round = -LAT_TRIAL_ROUNDS; /* a step times one choice */
  }
  qsort(plan->messages, (size_t)plan->message_count, sizeof *plan->messages, slowest_route_first);
  return LAT_OK;
}

static void release(lat_plan *plan) {
  if (plan->links) lat_links_release(plan->links);
  for (int i = 0; i < plan->message_count; i++) lat_message_release(&plan->messages[i]);
  free(plan->messages);
  free(plan->local[LAT_FORWARD].items);
  free(plan->local[LAT_REVERSE].items);
  free(plan->late_echoes.items);
  free(plan->to);
  free(plan->note);
  free(plan->scratch);
}

lat_status lat_plan_make(const lat_plan_desc *desc, lat_plan *plan) {
  *plan = (lat_plan){.grid = desc->grid,
                     .field_count = desc->field_count,
                     .in_place = desc->in_place,
                     .kind = desc->kind,
                     .options.threads = desc->threads};
  builder b = {.desc = desc, .plan = plan};
  lat_status status = build(&b);
  free(b.outgoing);
  lat_parcels_release(&b.requests);
  lat_parcels_release(&b.cards);
  free(b.dealings);
  free(b.specs);
  free(b.card);
  if (status != LAT_OK) release(plan);
  return status;
}

lat_status lat_plan_destroy(lat_plan *plan) {
  LAT_TRY(lat_grid_agree(plan->grid, lat_plan_check_idle(plan)));
  LAT_TRY(lat_same_object(plan->grid, plan->kind, plan->links->serial));
  release(plan);
  return LAT_OK;
}

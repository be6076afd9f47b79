/* Making a plan. Only the receiver of a move knows of it at first, so there are four steps:
 * 1. Each rank sends its moves, as requests, to the ranks that own their sources.
 * 2. Both ends compile the moves into pack lists, which gives the size of each message.
 * 3. The ranks make links of those sizes. Each link goes through MPI or through shared memory.
 * 4. Each rank compiles the other ways to send that its links allow, such as direct copies. */
#include "lattice/context/context.h"
#include "lattice/core/large_count.h"
#include "lattice/sparse/sparse.h"
#include "stencil/engine/compile.h"
#include "stencil/engine/device_steps.h"

#include <stdlib.h>
#include <string.h>

enum { NO_MESSAGE = -1 }; /* the peer of a move that this rank makes without a message */

/* What is needed only while the plan is made. */
typedef struct {
  const lat_plan_desc *desc;
  lat_plan *plan;
  lat_moves local;
  lat_parcel *outgoing;
  size_t outgoing_count;
  lat_parcels requests, layouts;
  lat_peer_moves *moves; /* by peer */
  lat_link *specs;
  lat_peer_layout *layout;
} builder;

static size_t layout_bytes(const lat_plan *plan) {
  return sizeof(lat_peer_layout) + 2 * (size_t)plan->field_count * sizeof(lat_strides);
}

/* Orders the axes of a move within its message. The receiver's fastest axis goes first, so that
 * unpacking both reads and writes in order. */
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

/* Sorts the moves by peer, and makes one request to each peer for the moves that come from it. */
static lat_status address_requests(builder *b) {
  lat_moves *moves = b->desc->moves;
  b->outgoing = calloc(moves->count + 1, sizeof *b->outgoing);
  if (!b->outgoing) return LAT_OUT_OF_MEMORY("a plan");
  /* In the checking mode a rank sends messages to itself too, so that a plan behaves on one rank as
   * it does on many. It also does if the source and the target are not on the same device. */
  bool sends_to_itself =
      b->desc->grid->observer.checking || b->desc->from->device != b->desc->to->device;
  for (lat_move *move = moves->items; move < moves->items + moves->count; move++) {
    choose_wire_order(move, &b->desc->to[move->field].strides);
    if (move->source == LAT_FROM_CONSTANT ||
        (move->peer == b->desc->grid->rank && !sends_to_itself))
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

/* The peers are the ranks that this one has asked for moves, and those that have asked it. Both
 * lists ascend by rank, so one pass merges them. */
static void list_peers(builder *b) {
  for (size_t sent = 0, got = 0; sent < b->outgoing_count || got < b->requests.count;) {
    int needed_from = sent < b->outgoing_count ? b->outgoing[sent].rank : INT_MAX;
    int asked_by = got < b->requests.count ? b->requests.items[got].rank : INT_MAX;
    lat_peer_moves *moves = &b->moves[b->plan->peer_count++];
    moves->peer = needed_from < asked_by ? needed_from : asked_by;
    if (needed_from == moves->peer) moves->needed = moves_in(&b->outgoing[sent++]);
    if (asked_by == moves->peer) moves->asked = moves_in(&b->requests.items[got++]);
  }
}

static size_t most_bytes(const lat_pack_list lists[2]) {
  return lat_list_bytes(&lists[lat_list_bytes(&lists[1]) > lat_list_bytes(&lists[0])]);
}

/* The checking mode packs each message a second time, into this buffer, to see if it has
 * changed. */
static lat_status make_scratch(const builder *b) {
  size_t most = 1;
  for (int i = 0; i < b->plan->peer_count; i++)
    if (b->specs[i].send_bytes > most) most = b->specs[i].send_bytes;
  b->plan->scratch = calloc(most, 1);
  return b->plan->scratch ? LAT_OK : LAT_OUT_OF_MEMORY("a plan");
}

static lat_status compile(builder *b) {
  lat_plan *plan = b->plan;
  size_t most = b->outgoing_count + b->requests.count + 1, fields = (size_t)plan->field_count;
  b->moves = calloc(most, sizeof *b->moves);
  b->specs = calloc(most, sizeof *b->specs);
  b->layout = calloc(1, layout_bytes(plan));
  plan->peers = calloc(most, sizeof *plan->peers);
  plan->to = calloc(3 * fields, sizeof *plan->to);
  plan->shared_to = calloc(2 * fields, sizeof *plan->shared_to);
  if (!b->moves || !b->specs || !b->layout || !plan->peers || !plan->to || !plan->shared_to)
    return LAT_OUT_OF_MEMORY("a plan");
  const lat_device *device = lat_device_of(b->desc);
  if (device) {
    plan->device_steps = device->steps;
    plan->team.size = 1;
  }
  b->layout->threads = plan->team.size;
  plan->from = plan->to + fields;
  plan->peer_arrays = plan->from + fields;
  plan->shared_from = plan->shared_to + fields;
  for (int field = 0; field < plan->field_count; field++) {
    b->layout->arrays[field] = b->desc->from[field].strides;
    b->layout->arrays[plan->field_count + field] = b->desc->to[field].strides;
    lat_plan_bind(plan, field, &b->desc->to[field], &b->desc->from[field]);
  }
  lat_plan_rebound(plan, true, false);

  list_peers(b);
  for (int i = 0; i < plan->peer_count; i++) {
    lat_plan_peer *peer = &plan->peers[i];
    LAT_TRY(lat_compile_peer(b->desc, &b->moves[i], peer));
    b->specs[i] = (lat_link){b->moves[i].peer, most_bytes(peer->out), most_bytes(peer->in), 0, 0};
  }
  LAT_TRY(lat_compile_local(b->desc, &b->local, plan));
  return plan->grid->observer.checking ? make_scratch(b) : LAT_OK;
}

static int by_link_peer(const void *peer, const void *end) {
  return *(const int *)peer - ((const lat_link_end *)end)->spec.peer;
}

static lat_link_end *find_end(lat_links *links, int peer) {
  return bsearch(&peer, links->ends, (size_t)links->count, sizeof *links->ends, by_link_peer);
}

/* Whether existing links reach all of this plan's peers, and have room for its messages. */
static bool fits(const builder *b, lat_links *links) {
  for (const lat_link *spec = b->specs; spec < b->specs + b->plan->peer_count; spec++) {
    const lat_link_end *end = find_end(links, spec->peer);
    if (!end || end->spec.send_bytes < spec->send_bytes || end->spec.recv_bytes < spec->recv_bytes)
      return false;
  }
  return true;
}

static lat_packing packing_on(const lat_device *device, const lat_grid *grid) {
  if (!device) return LAT_PACKED_ON_HOST;
  return device->steps->mpi_takes_device(grid, device) ? LAT_PACKED_FOR_MPI : LAT_PACKED_AND_STAGED;
}

/* Borrowing a buffer takes time, which only a large message of a halo can spare. A transpose on a
 * node of many ranks has many shorter messages, which together are as large as its array. */
static size_t least_pooled_bytes(const lat_plan_desc *desc) {
  size_t share = 2 * LAT_LEAST_LARGE_BYTES / (size_t)lat_max(desc->grid->node.size, 2);
  return desc->is_halo ? LAT_LEAST_LARGE_BYTES : (size_t)lat_max((int64_t)share, 4096);
}

/* Collective. Shares the sibling's links if they are large enough on every rank, and otherwise
 * makes new ones. Fails as lat_links_make does. */
static lat_status find_links(builder *b, lat_status status) {
  lat_plan *plan = b->plan;
  if (b->desc->sibling) {
    lat_links *shared = b->desc->sibling->links;
    lat_arguments arguments = {.polled = status == LAT_OK && fits(b, shared)};
    LAT_TRY(lat_grid_agree(plan->grid, status, &arguments));
    if (arguments.least) {
      (plan->links = shared)->plans++;
      return LAT_OK;
    }
    /* Leave room, so that later siblings with larger messages can share these links. */
    for (int i = 0; i < plan->peer_count; i++) {
      b->specs[i].send_bytes *= 2;
      b->specs[i].recv_bytes *= 2;
    }
  }
  lat_links_desc links = {.links = b->specs, .link_count = plan->peer_count, .name = b->desc->name};
  lat_links_use use = {plan->kind, plan->field_count, least_pooled_bytes(b->desc),
                       LAT_PACKED_ON_HOST};
  if (plan->device_steps)
    use.packing = (lat_packing)lat_max(packing_on(b->desc->from->device, plan->grid),
                                       packing_on(b->desc->to->device, plan->grid));
  status = lat_links_make(plan->grid, &links, &use, status, &plan->links);
  if (!plan->links) return status;
  plan->links->plans = 1;
  plan->links->statistics->count++; /* one more entry, for the local copies */
  return status;
}

/* A message of many short runs takes long enough to pack that its receiver is likely to wait. */
static bool is_slow_to_pack(const lat_pack_list *list) {
  return lat_list_bytes(list) >= LAT_ROUGHLY((size_t)2 << 10) &&
         !lat_runs_reach(&list->copies, LAT_ROUGHLY((size_t)20));
}

static void attach(lat_pack_list lists[2], lat_plan *plan, lat_link_end *end) {
  for (int direction = LAT_FORWARD; direction <= LAT_REVERSE; direction++) {
    lists[direction].payload.base.copier = &lat_pack_list_copier;
    lists[direction].payload.may_be_polled_early = is_slow_to_pack(&lists[direction]);
    lists[direction].plan = plan;
    lists[direction].end = end;
  }
}

/* The grid remembers which way of sending won the last trial for each size of message, so that a
 * new plan can skip its first trial. This points the tuner at the entry for the plan's largest
 * message. The table is in order of size, so that is the entry with the highest address. */
static void share_verdicts(const lat_pack_list *list, lat_tuner *tuner) {
  size_t bytes = lat_list_bytes(list);
  if (!bytes) return;
  uint8_t *remembered =
      lat_remembered_way(list->plan->grid, lat_link_route(list->end) == LAT_ROUTE_MPI, bytes,
                         bytes / lat_count_runs(&list->copies));
  if (!tuner->remembered || remembered > tuner->remembered) tuner->remembered = remembered;
}

/* Attaches each pack list to its link, and compiles the datatypes for peers that MPI reaches. For
 * peers that may copy straight to or from this rank's arrays, it queues a message with the
 * strides. */
static lat_status follow_routes(builder *b) {
  lat_plan *plan = b->plan;
  free(b->outgoing);
  b->outgoing = calloc((size_t)plan->peer_count + 1, sizeof *b->outgoing);
  b->outgoing_count = 0;
  if (!b->outgoing) return LAT_OUT_OF_MEMORY("a plan");
  for (int i = 0; i < plan->peer_count; i++) {
    lat_plan_peer *peer = &plan->peers[i];
    peer->end = find_end(plan->links, b->specs[i].peer);
    attach(peer->out, plan, peer->end);
    attach(peer->in, plan, peer->end);
    plan->shares |= lat_link_route(peer->end) == LAT_ROUTE_SHARED;
    if (lat_link_shares_arrays(peer->end))
      b->outgoing[b->outgoing_count++] =
          (lat_parcel){b->specs[i].peer, layout_bytes(plan), b->layout};
    if (lat_link_route(peer->end) != LAT_ROUTE_MPI || plan->device_steps) continue;
    LAT_TRY(lat_compile_sections(b->desc, &b->moves[i], peer));
    share_verdicts(&peer->out[LAT_FORWARD], &plan->links->tuner);
  }
  return LAT_OK;
}

/* Compiles the pipelines and direct copies, now that the peers on the node have sent their
 * strides. */
static lat_status compile_shared_routes(builder *b) {
  lat_plan_peer *peers = b->plan->peers;
  for (size_t got = 0, i = 0; got < b->layouts.count; got++) {
    while (b->moves[i].peer != b->layouts.items[got].rank) i++;
    const lat_peer_layout *theirs = b->layouts.items[got].data;
    LAT_TRY(lat_compile_pipeline(b->desc, &b->moves[i],
                                 (int)lat_max(theirs->threads, b->layout->threads), &peers[i]));
    LAT_TRY(lat_compile_direct(b->desc, &b->moves[i], theirs->arrays, &peers[i]));
    if (!peers[i].out[LAT_FORWARD].may_push || b->plan->grid->desc.tune == LAT_OFF) continue;
    b->plan->tuner.ways = LAT_TWO_WAYS;
    share_verdicts(&peers[i].out[LAT_FORWARD], &b->plan->tuner);
  }
  for (int i = 0; i < b->plan->peer_count; i++)
    if (lat_link_route(peers[i].end) == LAT_ROUTE_SHARED) lat_buffer_one_way_lists(&peers[i]);
  return LAT_OK;
}

/* Each rank sends first to the next rank above it. If all sent first to the lowest rank, their
 * messages would queue there. */
static int distance_up(const lat_plan_peer *peer) {
  const lat_grid *grid = peer->out[LAT_FORWARD].plan->grid;
  int distance = peer->end->spec.peer - grid->rank;
  return distance < 0 ? distance + grid->size : distance;
}

/* A reverse halo adds its terms in this order too. So the order depends only on where the ranks
 * are, and not on whether MPI or shared memory carries a message. */
static int other_nodes_first(const void *left, const void *right) {
  const lat_plan_peer *a = left, *b = right;
  bool first = a->end->duplex.on_node, second = b->end->duplex.on_node;
  /* This rank itself comes first, as its local copies do in a reverse halo's sum. */
  bool has_self = !distance_up(a) || !distance_up(b);
  if (first != second && !has_self) return first ? 1 : -1;
  return distance_up(a) - distance_up(b);
}

static bool should_send_first(const builder *b) {
  size_t bytes = 0;
  bool uses_mpi = false;
  for (int i = 0; i < b->plan->peer_count; i++) {
    bytes += b->specs[i].send_bytes + b->specs[i].recv_bytes;
    uses_mpi |= lat_link_route(b->plan->peers[i].end) == LAT_ROUTE_MPI;
  }
  return uses_mpi && bytes <= LAT_ROUGHLY((size_t)8 << 10);
}

static bool packs_all_sections(const lat_plan *plan) {
  for (const lat_plan_peer *peer = plan->peers; peer < plan->peers + plan->peer_count; peer++) {
    const lat_pack_list *out = &peer->out[LAT_FORWARD];
    if (out->typed && (!out->sections[0].has_gaps || lat_link_may_try_gaps(peer->end)))
      return false;
  }
  return true;
}

static lat_status finish_compiling(builder *b) {
  lat_plan *plan = b->plan;
  if (packs_all_sections(plan)) lat_links_prefer_one_message(plan->links);
  plan->sends_first = should_send_first(b);
  LAT_TRY(compile_shared_routes(b));
  qsort(plan->peers, (size_t)plan->peer_count, sizeof *plan->peers, other_nodes_first);
  return plan->device_steps ? plan->device_steps->compile(b->desc, plan) : LAT_OK;
}

/* The bytes of a pack list that threads would share. They leave a short one to the caller. */
static size_t shared_bytes(size_t bytes) { return bytes >= LAT_LEAST_SHARED_BYTES ? bytes : 0; }

/* Decides whether the begin and the completion each copy enough to pay for a parallel region. */
static void choose_where_threads_join(lat_plan *plan) {
  if (plan->team.size == 1) return;
  size_t late = lat_copied_bytes(&plan->late_periodic_copies), messages = 0;
  for (const lat_plan_peer *peer = plan->peers; peer < plan->peers + plan->peer_count; peer++)
    messages += shared_bytes(lat_list_bytes(&peer->out[LAT_FORWARD])) / 2 +
                shared_bytes(lat_list_bytes(&peer->in[LAT_FORWARD])) / 2;
  plan->begins_with_threads =
      messages + plan->local_bytes[LAT_FORWARD] - late >= LAT_LEAST_THREADED_BYTES;
  plan->completes_with_threads = messages + late >= LAT_LEAST_THREADED_BYTES;
}

/* In an array this large, the program's own work has most likely pushed the faces out of the cache
 * by the next round. */
static bool has_cold_runs(const lat_plan *plan) {
  size_t span = lat_sparse_span(&plan->local[LAT_FORWARD]);
  for (const lat_plan_peer *peer = plan->peers; peer < plan->peers + plan->peer_count; peer++)
    span += lat_sparse_span(&peer->out[LAT_FORWARD].copies) / 2 +
            lat_sparse_span(&peer->in[LAT_FORWARD].copies) / 2;
  return !plan->device_steps && span >= LAT_ROUGHLY((size_t)4 << 20);
}

static void list_copy_ways(lat_plan *plan) {
  lat_tuner *tuner = &plan->copy_tuner;
  tuner->preferred = has_cold_runs(plan) ? LAT_PREFETCHES : LAT_DOES_NOT_PREFETCH;
  lat_plan_set_copy_way(plan, tuner->preferred);
  unsigned others = (tuner->preferred == LAT_PREFETCHES ? 1 << LAT_PREFETCHES : 0) |
                    (plan->options.team ? 1 << LAT_COPIES_ALONE : 0);
  if (others && plan->grid->desc.tune == LAT_ON) tuner->ways = others | 1 << LAT_DOES_NOT_PREFETCH;
}

/* A plan has up to three tuners: for MPI messages, for messages on the node, and for copies. Each
 * times whole steps, so their trials must not overlap, and they are delayed to run in that order.
 * The delays depend only on the grid, so that they are the same on every rank. */
static void order_trials(lat_plan *plan) {
  const lat_grid *grid = plan->grid;
  plan->tuner.way_count = 2;
  plan->copy_tuner.way_count = LAT_COPY_WAYS;
  plan->tuner.round = grid->node_count > 1 ? -LAT_TRIAL_ROUNDS(LAT_MOST_WAYS) : 0;
  plan->copy_tuner.round =
      plan->tuner.round - (grid->node_count < grid->size ? LAT_TRIAL_ROUNDS(2) : 0);
}

/* Collective. A rank that has already failed still takes part, but sends nothing. */
static lat_status send_outgoing(const builder *b, lat_status so_far, lat_parcels *received) {
  lat_parcels parcels = {0};
  lat_status status = lat_sparse_exchange(b->plan->grid, b->outgoing,
                                          so_far == LAT_OK ? b->outgoing_count : 0, &parcels);
  *received = parcels;
  return lat_first_failure(so_far, status);
}

static lat_status build(builder *b, lat_status status) {
  lat_plan *plan = b->plan;
  lat_grid *grid = plan->grid;
  status = send_outgoing(b, status == LAT_OK ? address_requests(b) : status, &b->requests);
  lat_status compiled = status == LAT_OK ? compile(b) : status;
  status = find_links(b, compiled);
  if (!plan->links || compiled != LAT_OK) return status;
  status = send_outgoing(b, status == LAT_OK ? follow_routes(b) : status, &b->layouts);
  LAT_TRY(lat_links_agree(grid, status == LAT_OK ? finish_compiling(b) : status));
  order_trials(plan);
  choose_where_threads_join(plan);
  list_copy_ways(plan);
  lat_plan_adopt_request(plan);
  return LAT_OK;
}

void lat_plan_release(lat_plan *plan) {
  if (plan->on_device) plan->device_steps->release(plan);
  if (plan->links && !--plan->links->plans) lat_links_release(plan->links);
  for (int i = 0; i < plan->peer_count; i++) lat_plan_peer_release(&plan->peers[i]);
  free(plan->peers);
  free(plan->local[LAT_FORWARD].items);
  free(plan->local[LAT_REVERSE].items);
  free(plan->late_periodic_copies.items);
  free(plan->detour.out.items);
  free(plan->detour.in.items);
  lat_leave_pool(plan->detour.pool);
  free(plan->to);
  free(plan->shared_to);
  free(plan->scratch);
}

lat_status lat_plan_make(const lat_plan_desc *desc, lat_status so_far, lat_plan *plan) {
  *plan = (lat_plan){.grid = desc->grid,
                     .field_count = desc->field_count,
                     .kind = desc->kind,
                     .team.size = lat_usable_threads(desc->threads)};
  builder b = {.desc = desc, .plan = plan};
  lat_status status = build(&b, so_far);
  free(b.outgoing);
  lat_parcels_release(&b.requests);
  lat_parcels_release(&b.layouts);
  free(b.moves);
  free(b.specs);
  free(b.layout);
  if (status != LAT_OK) lat_plan_release(plan);
  return status;
}

lat_status lat_plan_agree_to_destroy(lat_plan *plan) {
  return lat_grid_agree(plan->grid, lat_plan_check_idle(plan),
                        LAT_OBJECT(plan->kind, plan->links->serial));
}

#include "peers/exchange.h"

#include <stdlib.h>

const exchange_style exchange_styles[EXCHANGE_STYLES] = {
    {.name = "packed"},
    {.name = "merged", .merged = true},
    {.name = "persistent", .persistent = true},
    {.name = "subarray", .datatypes = true},
    {.name = "neighbor", .merged = true, .datatypes = true, .collective = true}};

typedef struct {
  int peer, tag, count;
  void *address;
  MPI_Datatype type;
  move_list packing; /* or unpacking */
} message;

/* MPICH 4.0's calls with int counts lose messages at a rank that receives more than it sends. */
#if MPI_VERSION >= 4
typedef MPI_Count collective_count;
#define NEIGHBOR_ALLTOALLW MPI_Neighbor_alltoallw_c
#define INEIGHBOR_ALLTOALLW MPI_Ineighbor_alltoallw_c
#else
typedef int collective_count;
#define NEIGHBOR_ALLTOALLW MPI_Neighbor_alltoallw
#define INEIGHBOR_ALLTOALLW MPI_Ineighbor_alltoallw
#endif

/* The messages of one direction, and the same again as a neighbour collective takes them. */
typedef struct {
  message *messages;
  int count;
  int *peers, *weights;
  collective_count *counts;
  MPI_Aint *addresses;
  MPI_Datatype *types;
} half;

struct exchange {
  exchange_style style;
  MPI_Comm comm;
  half sends, recvs;
  const move_list *local;
  MPI_Request *requests; /* the receives, then the sends */
  int request_count, threads;
};

static move copy_in_place(const region *box) { return move_between(box, box, MOVE_COPY); }

MPI_Datatype region_type(const region *box) {
  move loop = copy_in_place(box);
  MPI_Datatype type, outer;
  MPI_Type_create_hvector((int)loop.count[0], (int)loop.run, loop.to_step[0], MPI_DOUBLE, &type);
  for (int a = 1; a < loop.axes && loop.count[a] > 1; a++, type = outer) {
    MPI_Type_create_hvector((int)loop.count[a], 1, loop.to_step[a], type, &outer);
    MPI_Type_free(&type);
  }
  return type;
}

static void release_type(void *type) { MPI_Type_free(type); }

static void describe_by_type(workload *work, message *out, const piece *pieces, int count) {
  MPI_Datatype *types = allocate((size_t)count, sizeof(MPI_Datatype));
  MPI_Aint *offsets = allocate((size_t)count, sizeof *offsets);
  int *ones = allocate((size_t)count, sizeof *ones);
  for (int i = 0; i < count; i++) {
    types[i] = region_type(&pieces[i].box);
    offsets[i] = (MPI_Aint)pieces[i].box.base - (MPI_Aint)pieces[0].box.base;
    ones[i] = 1;
  }
  MPI_Type_create_struct(count, ones, offsets, types, &out->type);
  MPI_Type_commit(&out->type);
  workload_defer(work, release_type, &out->type);
  out->count = 1;
  for (int i = 0; i < count; i++) MPI_Type_free(&types[i]);
  free(types);
  free(offsets);
  free(ones);
}

static void describe_packed(workload *work, message *out, const piece *pieces, int count,
                            bool sending) {
  bool floats = pieces[0].op == MOVE_NARROW || pieces[0].op == MOVE_WIDEN;
  size_t element_bytes = floats ? sizeof(float) : sizeof(double);
  char *at = workload_malloc(work, (size_t)out->count * element_bytes);
  out->address = at;
  if (pieces[0].in_pairs)
    out->count /= 2;
  else if (floats)
    out->type = MPI_FLOAT;
  for (int i = 0; i < count; i++) {
    const region *box = &pieces[i].box, wire = region_packed(box, at, element_bytes);
    moves_add(&out->packing, sending ? move_between(&wire, box, pieces[i].op)
                                     : move_between(box, &wire, pieces[i].op));
    at += (size_t)region_elements(box) * element_bytes;
  }
  workload_defer(work, free, out->packing.items);
}

static void describe(workload *work, message *out, const piece *pieces, int count,
                     const exchange_style *style, bool sending) {
  *out = (message){.peer = pieces[0].peer,
                   .tag = style->merged ? 0 : pieces[0].tag,
                   .address = pieces[0].box.base,
                   .type = MPI_DOUBLE};
  bool only_copied = true;
  for (int i = 0; i < count; i++) {
    out->count += (int)region_elements(&pieces[i].box);
    only_copied &= pieces[i].op == MOVE_COPY;
  }
  move first = copy_in_place(&pieces[0].box);
  if (only_copied && count == 1 && move_is_one_run(&first)) return;
  if (only_copied && style->datatypes)
    describe_by_type(work, out, pieces, count);
  else
    describe_packed(work, out, pieces, count, sending);
}

/* MPI keeps the parts of a message in order. The first one packs or unpacks for all. */
static half split_messages(workload *work, const half *whole, int most_bytes) {
  half split = {0};
  for (int i = 0; i < whole->count; i++) {
    message rest = whole->messages[i];
    int element_bytes = 0;
    MPI_Type_size(rest.type, &element_bytes);
    for (int most = most_bytes / element_bytes; rest.count > 0; rest.count -= most) {
      split.messages = reallocate(split.messages, (size_t)split.count + 1, sizeof rest);
      message *part = &split.messages[split.count++];
      *part = rest;
      if (part->count > most) part->count = most;
      rest.address = (char *)rest.address + (size_t)part->count * (size_t)element_bytes;
      rest.packing = (move_list){0};
    }
  }
  workload_defer(work, free, split.messages);
  return split;
}

static half make_half(workload *work, const piece_list *list, const exchange_style *style,
                      bool sending) {
  size_t most = (size_t)list->count;
  half made = {.messages = workload_malloc(work, most * sizeof(message))};
  piece *together = allocate(most, sizeof *together);
  bool *taken = allocate(most, sizeof *taken);
  for (int first = 0; first < list->count; first++) {
    if (taken[first]) continue;
    int count = 0;
    for (int i = first; i < list->count; i++) {
      const piece *a = &list->items[first], *b = &list->items[i];
      if (a->peer != b->peer || (!style->merged && a->tag != b->tag)) continue;
      together[count++] = *b;
      taken[i] = true;
    }
    describe(work, &made.messages[made.count++], together, count, style, sending);
  }
  free(together);
  free(taken);
  return style->most_bytes ? split_messages(work, &made, style->most_bytes) : made;
}

static void list_for_collective(workload *work, half *side) {
  size_t count = (size_t)side->count;
  side->peers = workload_malloc(work, count * sizeof(int));
  side->weights = workload_malloc(work, count * sizeof(int));
  side->counts = workload_malloc(work, count * sizeof(collective_count));
  side->addresses = workload_malloc(work, count * sizeof(MPI_Aint));
  side->types = workload_malloc(work, count * sizeof(MPI_Datatype));
  for (int i = 0; i < side->count; i++) {
    side->peers[i] = side->messages[i].peer;
    side->counts[i] = side->weights[i] = side->messages[i].count;
    side->types[i] = side->messages[i].type;
    MPI_Get_address(side->messages[i].address, &side->addresses[i]);
  }
}

/* A graph with one edge for each peer. On a Cartesian communicator, some MPIs swap the two faces
 * of a periodic axis that has one or two ranks. */
static void make_graph(workload *work, exchange *peer) {
  list_for_collective(work, &peer->sends);
  list_for_collective(work, &peer->recvs);
  /* Open MPI 5 takes a graph for Cartesian if the communicator that it was made from is. */
  MPI_Comm plain = MPI_COMM_NULL;
  MPI_Comm_split(peer->comm, 0, 0, &plain);
  MPI_Dist_graph_create_adjacent(plain, peer->recvs.count, peer->recvs.peers, peer->recvs.weights,
                                 peer->sends.count, peer->sends.peers, peer->sends.weights,
                                 MPI_INFO_NULL, 0, &peer->comm);
  MPI_Comm_free(&plain);
}

static void make_requests(exchange *peer) {
  MPI_Request *request = peer->requests;
  for (int i = 0; i < peer->recvs.count; i++) {
    const message *m = &peer->recvs.messages[i];
    MPI_Recv_init(m->address, m->count, m->type, m->peer, m->tag, peer->comm, request++);
  }
  for (int i = 0; i < peer->sends.count; i++) {
    const message *m = &peer->sends.messages[i];
    MPI_Send_init(m->address, m->count, m->type, m->peer, m->tag, peer->comm, request++);
  }
}

static void release_exchange(void *object) {
  exchange *peer = object;
  if (peer->style.collective) MPI_Comm_free(&peer->comm);
  for (int i = 0; peer->style.persistent && i < peer->request_count; i++)
    MPI_Request_free(&peer->requests[i]);
}

exchange *exchange_create(workload *work, const pattern *plan, MPI_Comm comm,
                          const exchange_style *style, int threads) {
  exchange *peer = workload_malloc(work, sizeof *peer);
  *peer = (exchange){.style = *style, .comm = comm, .local = &plan->local, .threads = threads};
  peer->sends = make_half(work, &plan->sends, style, true);
  peer->recvs = make_half(work, &plan->recvs, style, false);
  peer->request_count = style->collective ? 1 : peer->sends.count + peer->recvs.count;
  peer->requests = workload_malloc(work, (size_t)peer->request_count * sizeof(MPI_Request));
  if (style->collective) make_graph(work, peer);
  if (style->persistent) make_requests(peer);
  workload_defer(work, release_exchange, peer);
  return peer;
}

static void run_packing(const exchange *peer, const half *side) {
  for (int i = 0; i < side->count; i++) moves_run(&side->messages[i].packing, peer->threads);
}

static void start_messages(exchange *peer) {
  MPI_Request *request = peer->requests;
  for (int i = 0; i < peer->recvs.count; i++, request++) {
    const message *m = &peer->recvs.messages[i];
    if (peer->style.persistent)
      MPI_Start(request);
    else
      MPI_Irecv(m->address, m->count, m->type, m->peer, m->tag, peer->comm, request);
  }
  for (int i = 0; i < peer->sends.count; i++, request++) {
    const message *m = &peer->sends.messages[i];
    moves_run(&m->packing, peer->threads);
    if (peer->style.persistent)
      MPI_Start(request);
    else
      MPI_Isend(m->address, m->count, m->type, m->peer, m->tag, peer->comm, request);
  }
}

void exchange_begin(exchange *peer) {
  const half *out = &peer->sends, *in = &peer->recvs;
  if (peer->style.collective) {
    run_packing(peer, out);
    INEIGHBOR_ALLTOALLW(MPI_BOTTOM, out->counts, out->addresses, out->types, MPI_BOTTOM, in->counts,
                        in->addresses, in->types, peer->comm, peer->requests);
  } else {
    start_messages(peer);
  }
  moves_run(peer->local, peer->threads);
}

void exchange_test(exchange *peer) {
  int done = 0;
  MPI_Testall(peer->request_count, peer->requests, &done, MPI_STATUSES_IGNORE);
}

void exchange_complete(exchange *peer) {
  MPI_Waitall(peer->request_count, peer->requests, MPI_STATUSES_IGNORE);
  run_packing(peer, &peer->recvs);
}

void exchange_run(void *plan) {
  exchange *peer = plan;
  if (!peer->style.collective) {
    exchange_begin(peer);
    exchange_complete(peer);
    return;
  }
  const half *out = &peer->sends, *in = &peer->recvs;
  run_packing(peer, out);
  NEIGHBOR_ALLTOALLW(MPI_BOTTOM, out->counts, out->addresses, out->types, MPI_BOTTOM, in->counts,
                     in->addresses, in->types, peer->comm);
  moves_run(peer->local, peer->threads);
  run_packing(peer, in);
}

void exchange_add_peers(workload *work, const pattern *plan, MPI_Comm comm, const payload *data) {
  for (int s = 0; s < EXCHANGE_STYLES; s++)
    workload_add(work, exchange_styles[s].name, ROLE_PEER, data, exchange_run,
                 exchange_create(work, plan, comm, &exchange_styles[s], 1));
}

/* One halo row: the library's plan beside every hand-written exchange. */
#include "core/buffers.h"
#include "peers/exchange.h"
#include "peers/petsc.h"
#include "stencil/halo_oracle.h"
#include "stencil/halo_patterns.h"

#include <time.h>

enum { MAX_TURNS = 2, OVERLAP_STEPS = 4 };

/* The arrays of the library, or of the peers. Swapped arrays take turns. */
typedef struct {
  const halo_case *shape;
  halo_case now; /* with the shift of this exchange */
  lat_grid *grid;
  array blocks[MAX_TURNS][MAX_FIELDS];
  pattern *direct[MAX_TURNS];
  int field_count, turns, turn;
  bool strict;
  double *chore; /* a step of the work that overlaps the exchange */
  size_t chore_count;
  payload data;
} halo_data;

static int64_t shear_period(const halo_data *side) {
  return side->blocks[0][0].extent[halo_joined_axis(side->shape)];
}

static void next_turn(halo_data *side) {
  if (++side->turn == side->turns) side->turn = 0;
  if (side->shape->feature == HALO_SHEAR)
    side->now.shift = (side->now.shift + 1) % shear_period(side);
}

static void fill_arrays(void *state, int salt) {
  halo_data *side = state;
  next_turn(side);
  for (int f = 0; f < side->field_count; f++)
    halo_oracle_fill(&side->now, &side->blocks[side->turn][f], salt * MAX_FIELDS + f);
}

static bool check_arrays(void *state, int salt) {
  const halo_data *side = state;
  bool right = true;
  for (int f = 0; f < side->field_count; f++)
    right &= halo_oracle_check(&side->now, &side->blocks[side->turn][f], salt * MAX_FIELDS + f,
                               side->strict);
  return right;
}

static void touch_arrays(void *state) {
  halo_data *side = state;
  moves_run(&side->direct[side->turn]->reads, side->shape->threads);
  next_turn(side);
  moves_run(&side->direct[side->turn]->rewrites, side->shape->threads);
}

static void do_chore(const halo_data *side) { rewrite_all(side->chore, side->chore_count); }

static void do_all_chores(void *state) {
  for (int step = 0; step < OVERLAP_STEPS; step++) do_chore(state);
}

/* Not MPI_Wtime: the work must give MPI no chance to make progress. */
static double clock_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void keep_busy(void *state) {
  const halo_data *side = state;
  double end = clock_seconds() + side->shape->work_seconds;
  while (clock_seconds() < end) continue;
}

static halo_arrays arrays_of(const halo_data *side, int turn) {
  return (halo_arrays){side->shape, side->grid, side->blocks[turn], side->field_count};
}

/* Once the arrays are in place. */
static void finish_data(workload *work, halo_data *side) {
  for (int turn = 0; turn < side->turns; turn++) {
    halo_arrays on = arrays_of(side, turn);
    side->direct[turn] = halo_direct_pattern(work, &on);
  }
  side->data = (payload){side, fill_arrays, check_arrays, touch_arrays, NULL};
  if (side->shape->work_seconds > 0) side->data.inner_work = keep_busy;
  if (side->shape->feature != HALO_OVERLAP) return;
  side->chore_count = side->direct[0]->bytes / sizeof(double) / OVERLAP_STEPS;
  side->chore = workload_malloc(work, side->chore_count * sizeof(double));
  side->data.inner_work = do_all_chores;
}

typedef struct {
  halo_data side;
  lat_field *fields[MAX_TURNS][MAX_FIELDS];
  lat_halo *halo;
  workload renewed; /* holds the latest fresh grid and plan */
} library_halo;

static void run_library(void *plan) { LAT_CHECK(lat_halo_exchange(((library_halo *)plan)->halo)); }

static void run_library_reverse(void *plan) {
  LAT_CHECK(lat_halo_reverse(((library_halo *)plan)->halo, LAT_SUM));
}

static void run_library_split(void *plan) {
  library_halo *ours = plan;
  LAT_CHECK(lat_halo_begin(ours->halo));
  LAT_CHECK(lat_halo_complete(ours->halo));
}

static void run_library_busy(void *plan) {
  library_halo *ours = plan;
  LAT_CHECK(lat_halo_begin(ours->halo));
  keep_busy(&ours->side);
  LAT_CHECK(lat_halo_complete(ours->halo));
}

static void run_library_swapped(void *plan) {
  library_halo *ours = plan;
  LAT_CHECK(lat_halo_begin_with(ours->halo, ours->fields[ours->side.turn]));
  LAT_CHECK(lat_halo_complete(ours->halo));
}

static void run_library_bare(void *plan) {
  library_halo *ours = plan;
  LAT_CHECK(
      lat_halo_exchange_on(ours->halo, (void *[]){ours->side.blocks[ours->side.turn][0].data}));
}

static void run_library_sheared(void *plan) {
  library_halo *ours = plan;
  const halo_case *now = &ours->side.now;
  LAT_CHECK(lat_halo_shear(ours->halo, RULED_AXIS, halo_joined_axis(now), now->shift));
  LAT_CHECK(lat_halo_exchange(ours->halo));
}

static void run_library_overlapped(void *plan) {
  library_halo *ours = plan;
  bool done = false;
  LAT_CHECK(lat_halo_begin(ours->halo));
  for (int step = 0; step < OVERLAP_STEPS; step++) {
    do_chore(&ours->side);
    LAT_CHECK(lat_halo_test(ours->halo, &done));
  }
  LAT_CHECK(lat_halo_complete(ours->halo));
}

static void release_halo(void *handle) { cli_check(lat_halo_destroy(handle)); }

static void make_plan(workload *work, lat_domain *domain, library_halo *ours) {
  halo_data *side = &ours->side;
  const halo_case *shape = side->shape;
  lat_field_desc field = halo_field_desc(shape);
  for (int turn = 0; turn < side->turns; turn++)
    for (int f = 0; f < side->field_count; f++)
      ours->fields[turn][f] =
          make_field(work, domain, &field, &side->blocks[turn][f], shape->user_arrays);

  lat_part parts[MAX_FIELDS];
  for (int f = 0; f < side->field_count; f++) parts[f] = halo_part(work, shape);
  lat_halo_desc desc = {.fields = ours->fields[0],
                        .field_count = side->field_count,
                        .shape = shape->star && shape->feature != HALO_OFFSETS ? LAT_STAR : LAT_BOX,
                        .parts = parts,
                        .threads = shape->threads};
  cli_check(lat_halo_create(&desc, &ours->halo));
  workload_defer(work, release_halo, &ours->halo);
}

static void renew_plan(void *plan) {
  library_halo *ours = plan;
  workload_release(&ours->renewed);
  make_plan(&ours->renewed, halo_domain(&ours->renewed, ours->side.shape), ours);
}

static void release_renewed(void *renewed) { workload_release(renewed); }

static void add_library(workload *work, lat_domain *domain, const halo_data *peers,
                        const halo_case *shape) {
  library_halo *ours = workload_malloc(work, sizeof *ours);
  halo_data *side = &ours->side;
  *side = *peers;
  side->shape = shape;
  side->strict = true;
  if (shape->fresh) {
    work->renew = renew_plan;
    workload_defer(work, release_renewed, &ours->renewed);
    renew_plan(ours);
  } else {
    make_plan(work, domain, ours);
  }
  finish_data(work, side);
  void (*run)(void *) = run_library;
  if (shape->feature == HALO_REVERSE) run = run_library_reverse;
  if (shape->feature == HALO_SPLIT)
    run = shape->work_seconds > 0 ? run_library_busy : run_library_split;
  if (shape->feature == HALO_SWAPPED) run = run_library_swapped;
  if (shape->feature == HALO_BARE) run = run_library_bare;
  if (shape->feature == HALO_SHEAR) run = run_library_sheared;
  if (shape->feature == HALO_OVERLAP) run = run_library_overlapped;
  bool is_peer = shape != peers->shape;
  workload_add(work, is_peer ? "one-thread" : "latcomm", is_peer ? ROLE_PEER : ROLE_LIBRARY,
               &side->data, run, ours);
}

static void add_library_on_one_thread(workload *work, lat_domain *domain, const halo_data *peers) {
  halo_case *serial = workload_malloc(work, sizeof *serial);
  *serial = *peers->shape;
  serial->threads = 1;
  add_library(work, domain, peers, serial);
}

typedef struct {
  halo_data *side;
  exchange *stages[MAX_TURNS][LAT_MAX_DIMS];
  int stage_count;
} peer_halo;

static void run_peer(void *plan) {
  const peer_halo *peer = plan;
  for (int s = 0; s < peer->stage_count; s++) exchange_run(peer->stages[peer->side->turn][s]);
}

/* Only the last stage can travel during the work. */
static exchange *begin_last_stage(const peer_halo *peer) {
  int last = peer->stage_count - 1;
  for (int s = 0; s < last; s++) exchange_run(peer->stages[0][s]);
  exchange_begin(peer->stages[0][last]);
  return peer->stages[0][last];
}

static void run_peer_overlapped(void *plan) {
  const peer_halo *peer = plan;
  exchange *last = begin_last_stage(peer);
  for (int step = 0; step < OVERLAP_STEPS; step++) {
    do_chore(peer->side);
    exchange_test(last);
  }
  exchange_complete(last);
}

static void run_peer_busy(void *plan) {
  const peer_halo *peer = plan;
  exchange *last = begin_last_stage(peer);
  keep_busy(peer->side);
  exchange_complete(last);
}

static void add_peer(workload *work, halo_data *side, const exchange_style *style, bool by_axis) {
  const halo_case *shape = side->shape;
  peer_halo *peer = workload_malloc(work, sizeof *peer);
  peer->side = side;
  for (int a = 0; a < (by_axis ? shape->ndims : 1); a++) {
    if (by_axis && !shape->periodic[a]) continue;
    for (int turn = 0; turn < side->turns; turn++) {
      halo_arrays on = arrays_of(side, turn);
      const pattern *plan = by_axis ? halo_axis_pattern(work, &on, a) : side->direct[turn];
      peer->stages[turn][peer->stage_count] =
          exchange_create(work, plan, lat_grid_comm(side->grid), style, shape->threads);
    }
    peer->stage_count++;
  }
  void (*run)(void *) = shape->work_seconds > 0 ? run_peer_busy : run_peer;
  if (shape->feature == HALO_OVERLAP) run = run_peer_overlapped;
  workload_add(work, style->name, ROLE_PEER, &side->data, run, peer);
}

/* Packs the pieces of whichever shift is due, through one pair of buffers. */
typedef struct {
  const halo_data *side;
  const pattern **by_shift;
  double *outbox, *inbox;
} shearing_peer;

static void copy_region(const region *to, const region *from) {
  move loop = move_between(to, from, MOVE_COPY);
  moves_run(&(move_list){&loop, 1}, 1);
}

static void run_shearing_peer(void *state) {
  enum { MOST_PIECES = 6 }; /* two faces, and two that come in two parts */
  const shearing_peer *peer = state;
  const pattern *plan = peer->by_shift[peer->side->now.shift];
  MPI_Comm comm = lat_grid_comm(peer->side->grid);
  MPI_Request requests[2 * MOST_PIECES];
  region arrived[MOST_PIECES];
  double *in = peer->inbox, *out = peer->outbox;
  int count = plan->recvs.count; /* as many are sent */
  for (int i = 0; i < count; i++) {
    const piece *p = &plan->recvs.items[i];
    arrived[i] = region_packed(&p->box, in, sizeof(double));
    MPI_Irecv(in, (int)region_elements(&p->box), MPI_DOUBLE, p->peer, p->tag, comm, &requests[i]);
    in += region_elements(&p->box);
  }
  for (int i = 0; i < count; i++) {
    const piece *p = &plan->sends.items[i];
    region wire = region_packed(&p->box, out, sizeof(double));
    copy_region(&wire, &p->box);
    MPI_Isend(out, (int)region_elements(&wire), MPI_DOUBLE, p->peer, p->tag, comm,
              &requests[count + i]);
    out += region_elements(&wire);
  }
  moves_run(&plan->local, 1);
  MPI_Waitall(2 * count, requests, MPI_STATUSES_IGNORE);
  for (int i = 0; i < count; i++) copy_region(&plan->recvs.items[i].box, &arrived[i]);
}

static void add_shearing_peer(workload *work, const halo_data *side) {
  shearing_peer *peer = workload_malloc(work, sizeof *peer);
  size_t bytes = side->direct[0]->bytes;
  *peer =
      (shearing_peer){side, workload_malloc(work, (size_t)shear_period(side) * sizeof(pattern *)),
                      workload_malloc(work, bytes), workload_malloc(work, bytes)};
  for (halo_case shape = *side->shape; shape.shift < shear_period(side); shape.shift++)
    peer->by_shift[shape.shift] =
        halo_direct_pattern(work, &(halo_arrays){&shape, side->grid, side->blocks[0], 1});
  workload_add(work, "packed", ROLE_PEER, &side->data, run_shearing_peer, peer);
}

static void add_peers(workload *work, halo_data *side) {
  static const exchange_style axis_styles[] = {{.name = "axis-packed"},
                                               {.name = "axis-types", .datatypes = true}};
  for (int s = 0; s < EXCHANGE_STYLES; s++) add_peer(work, side, &exchange_styles[s], false);
  for (int s = 0; halo_suits_axes(side->shape) && s < COUNT_OF(axis_styles); s++)
    add_peer(work, side, &axis_styles[s], true);
  if (side->shape->feature == HALO_PLAIN)
    petsc_add_peer(work, side->shape, side->grid, &side->blocks[0][0], &side->data);
}

/* Just under the common eager limits of 64, 16 and 8 KiB. */
static void add_peers_in_pieces(workload *work, halo_data *side) {
  static const exchange_style styles[] = {{.name = "pieces-61440", .most_bytes = 61440},
                                          {.name = "pieces-32512", .most_bytes = 32512},
                                          {.name = "pieces-16128", .most_bytes = 16128},
                                          {.name = "pieces-7936", .most_bytes = 7936}};
  for (int s = 0; s < COUNT_OF(styles); s++) add_peer(work, side, &styles[s], false);
}

size_t halo_add_methods(workload *work, lat_domain *domain, const halo_case *shape,
                        const exchange_style *only_peer) {
  halo_data *peers = workload_malloc(work, sizeof *peers);
  *peers = (halo_data){
      .shape = shape,
      .now = *shape,
      .grid = lat_domain_grid(domain),
      .field_count = shape->feature == HALO_FIELDS ? MAX_FIELDS : 1,
      .turns = shape->feature == HALO_SWAPPED || shape->feature == HALO_BARE ? MAX_TURNS : 1};
  lat_field_desc field = halo_field_desc(shape);
  for (int turn = 0; turn < peers->turns; turn++)
    for (int f = 0; f < peers->field_count; f++)
      peers->blocks[turn][f] = malloc_array(work, domain, &field);
  add_library(work, domain, peers, shape);
  finish_data(work, peers);
  if (only_peer)
    add_peer(work, peers, only_peer, false);
  else if (shape->feature == HALO_SHEAR)
    add_shearing_peer(work, peers);
  else if (shape->beside_one_thread)
    add_library_on_one_thread(work, domain, peers);
  else if (shape->peers_in_pieces)
    add_peers_in_pieces(work, peers);
  else
    add_peers(work, peers);
  work->clocked_seconds = shape->work_seconds;
  work->bytes = peers->direct[0]->bytes;
  return peers->direct[0]->remote_bytes;
}

void halo_named_row(bench *run, const halo_case *shape, workload *work) {
  if (!bench_wants(run, work)) return;
  uint64_t remote_bytes = halo_add_methods(work, halo_domain(work, shape), shape, NULL);
  MPI_Bcast(&remote_bytes, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);
  machine_add_limit(&run->host, work, remote_bytes);
  bench_measure(run, work);
}

void halo_row(bench *run, const halo_case *shape) {
  workload work = {0};
  halo_name(shape, &work);
  halo_named_row(run, shape, &work);
}

/* Gathers. Receivers first move their own part into place, so that `in` may lie anywhere. */
#include "lattice/collective/intranode/gather.h"
#include "lattice/collective/call_order.h"
#include "lattice/context/context.h"
#include "lattice/core/large_count.h"
#include "lattice/observe/call.h"

#include <latcomm/collective.h>
#include <latcomm/gather.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(sizeof(size_t) == sizeof(uint64_t), "counts travel as MPI_UINT64_T");

/* Through MPI, the one-step gather serves only grids whose messages all fit on the stack. */
enum { MOST_ONE_STEP_RANKS = 32, LEAST_ROOM = 64, MOST_ROOM_IN_ALL = 16 << 10 };

typedef struct {
  lat_grid *grid;
  lat_gathering args;
  size_t total; /* of the elements */
  int *lengths; /* on receivers, where counts vary: the bytes of each rank, then their offsets */
} gather;

static MPI_Comm comm_of(const gather *g) { return g->grid->comms[LAT_COMM_MESSAGES]; }

static size_t bytes_of(const gather *g, int rank) {
  return (g->args.counts ? g->args.counts[rank] : g->args.count) * lat_element_bytes(g->args.type);
}

static lat_status check_own(const gather *g) {
  size_t size = (size_t)g->grid->size, bytes = 0;
  LAT_TRY(lat_check_type(g->args.type));
  LAT_TRY(lat_check_rank(g->grid, "root", g->args.root));
  LAT_TRY(lat_multiply_sizes(g->args.count, lat_element_bytes(g->args.type), "count", &bytes));
  if (!g->args.varies) LAT_TRY(lat_multiply_sizes(size, bytes, "count", &bytes));
  LAT_REQUIRE(g->args.in || !g->args.count, "in is NULL");
  return LAT_OK;
}

static lat_status prepare(gather *g) {
  size_t size = (size_t)g->grid->size, bytes = 0;
  LAT_TRY(check_own(g));
  LAT_TRY(lat_multiply_sizes(g->total, lat_element_bytes(g->args.type), "the sum of the counts",
                             &bytes));
  if (!g->args.receives) return LAT_OK;
  LAT_REQUIRE(g->args.out || !g->total, "out is NULL");
  if (!g->args.varies) return LAT_OK;
  LAT_REQUIRE(g->total <= g->args.capacity, "capacity is %zu, but the ranks give %zu elements",
              g->args.capacity, g->total);
  g->args.counts = calloc(size, sizeof(size_t));
  g->lengths = calloc(2 * size, sizeof(int));
  return g->args.counts && g->lengths ? LAT_OK : LAT_OUT_OF_MEMORY("the counts of a gather");
}

static lat_status agree(const gather *g, lat_status status) {
  lat_arguments arguments = {0};
  lat_add_argument(&arguments, "count", -1, g->args.varies ? 0 : (int64_t)g->args.count);
  lat_add_argument(&arguments, "type", -1, g->args.type);
  lat_add_argument(&arguments, "root", -1, g->args.root);
  return lat_grid_agree(g->grid, status, &arguments);
}

static lat_status move_at_once(const gather *g) {
  const void *in = g->args.receives ? MPI_IN_PLACE : g->args.in;
  int bytes = (int)(g->args.count * lat_element_bytes(g->args.type)), size = g->grid->size;
  MPI_Comm comm = comm_of(g);
  if (!g->args.varies)
    return g->args.to_all
               ? LAT_MPI(MPI_Allgather(in, bytes, MPI_BYTE, g->args.out, bytes, MPI_BYTE, comm))
               : LAT_MPI(MPI_Gather(in, bytes, MPI_BYTE, g->args.out, bytes, MPI_BYTE, g->args.root,
                                    comm));

  int *offsets = g->lengths ? g->lengths + size : NULL;
  for (int rank = 0, offset = 0; offsets && rank < size; offset += g->lengths[rank++]) {
    g->lengths[rank] = (int)bytes_of(g, rank);
    offsets[rank] = offset;
  }
  if (g->args.to_all)
    return LAT_MPI(
        MPI_Allgatherv(in, bytes, MPI_BYTE, g->args.out, g->lengths, offsets, MPI_BYTE, comm));
  return LAT_MPI(MPI_Gatherv(in, bytes, MPI_BYTE, g->args.out, g->lengths, offsets, MPI_BYTE,
                             g->args.root, comm));
}

static lat_status move_to_root(const gather *g, int rank, char *place) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Comm comm = lat_control(g->grid);
  size_t bytes = bytes_of(g, rank);
  LAT_TRY(g->args.receives
              ? lat_irecv_bytes(place, bytes, rank, LAT_TAG_GATHER, comm, &request)
              : lat_isend_bytes(g->args.in, bytes, g->args.root, LAT_TAG_GATHER, comm, &request));
  return lat_wait_for_mpi(&request, 1, &(lat_waiter){.pace = &g->grid->pace});
}

/* For totals that MPI's int offsets cannot reach. */
static lat_status move_rank_by_rank(const gather *g) {
  if (!g->args.receives) return move_to_root(g, g->grid->rank, NULL);
  char *place = g->args.out;
  for (int rank = 0; rank < g->grid->size; place += bytes_of(g, rank++)) {
    if (g->args.to_all)
      LAT_TRY(lat_bcast_bytes(place, bytes_of(g, rank), rank, comm_of(g)));
    else if (rank != g->args.root)
      LAT_TRY(move_to_root(g, rank, place));
  }
  return LAT_OK;
}

static lat_status share_counts(const gather *g) {
  if (g->args.to_all)
    return LAT_MPI(MPI_Allgather(&g->args.count, 1, MPI_UINT64_T, g->args.counts, 1, MPI_UINT64_T,
                                 comm_of(g)));
  return LAT_MPI(MPI_Gather(&g->args.count, 1, MPI_UINT64_T, g->args.counts, 1, MPI_UINT64_T,
                            g->args.root, comm_of(g)));
}

static lat_status move(const gather *g) {
  if (!g->total) return LAT_OK;
  if (g->args.receives && g->args.count) {
    size_t offset = 0;
    for (int rank = 0; rank < g->grid->rank; rank++) offset += bytes_of(g, rank);
    memmove(g->args.out + offset, g->args.in, g->args.count * lat_element_bytes(g->args.type));
  }
  return g->total * lat_element_bytes(g->args.type) <= INT_MAX ? move_at_once(g)
                                                               : move_rank_by_rank(g);
}

/* The general gather, in which ranks first agree on the arguments. It serves large grids. It also
 * runs after a faster gather has found a fault, to produce the error message. */
static lat_status run_in_steps(gather g, size_t counts[]) {
  g.total = g.args.varies ? g.args.count : g.args.count * (size_t)g.grid->size;
  if (g.args.varies) LAT_TRY(lat_sum_one(g.grid, &g.total));
  lat_status status = agree(&g, prepare(&g));
  if (status == LAT_OK && g.args.varies && g.total) status = share_counts(&g);
  if (status == LAT_OK) status = move(&g);
  if (status == LAT_OK && counts && g.args.counts)
    memcpy(counts, g.args.counts, (size_t)g.grid->size * sizeof *counts);
  free(g.args.counts);
  free(g.lengths);
  return status;
}

/* Sizes the messages of the next one-step gather for `bytes` from each rank, since a program
 * usually repeats its gathers. All ranks must choose the same size, so only gathers of equal counts
 * change it. */
static void keep_room_for(const gather *g, size_t bytes) {
  bool fits = bytes > LEAST_ROOM && bytes * (size_t)g->grid->size <= MOST_ROOM_IN_ALL;
  if (!g->args.varies) g->grid->collectives->extra_gather_room = fits ? bytes - LEAST_ROOM : 0;
}

/* Each rank sends all others its header and, if there is room, its elements. `*agreed` is the same
 * on all ranks; unless it is true, nothing has changed. */
static lat_status run_in_one_step(gather g, bool valid, bool *agreed) {
  enum { HEADER = sizeof(lat_gather_header) };
  char all[MOST_ROOM_IN_ALL + MOST_ONE_STEP_RANKS * HEADER];
  size_t room = LEAST_ROOM + g.grid->collectives->extra_gather_room;
  size_t size = lat_element_bytes(g.args.type), bytes = valid ? g.args.count * size : 0;
  size_t part = HEADER + room;
  lat_gather_header headers[MOST_ONE_STEP_RANKS], own = lat_gather_header_of(&g.args, valid);
  char *mine = memset(all + (size_t)g.grid->rank * part, 0, part);
  memcpy(mine, &own, HEADER);
  if (bytes && bytes <= room) memcpy(mine + HEADER, g.args.in, bytes);
  lat_status status =
      LAT_MPI(MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, all, (int)part, MPI_BYTE, comm_of(&g)));
  if (status != LAT_OK) keep_room_for(&g, bytes); /* as the others will */
  LAT_TRY(status);
  for (int rank = 0; rank < g.grid->size; rank++)
    memcpy(&headers[rank], all + (size_t)rank * part, HEADER);
  lat_gather_summary summary = lat_gather_summary_of(headers[0]);
  for (int rank = 1; rank < g.grid->size; rank++)
    lat_gather_merge(&summary, lat_gather_summary_of(headers[rank]));
  *agreed = lat_gather_is_agreed(&summary);
  if (!*agreed) return LAT_OK;
  keep_room_for(&g, bytes);

  size_t counts[MOST_ONE_STEP_RANKS] = {0}, offset = 0;
  int lengths[2 * MOST_ONE_STEP_RANKS];
  if (g.args.varies && g.args.receives) {
    if (!g.args.counts) g.args.counts = counts;
    g.lengths = lengths;
    for (int rank = 0; rank < g.grid->size; rank++) g.args.counts[rank] = headers[rank].count;
  }
  g.total = summary.total;
  if (summary.all.count * size > room) return move(&g);
  for (int rank = 0; g.args.receives && rank < g.grid->size; offset += bytes_of(&g, rank++))
    if (bytes_of(&g, rank))
      memcpy(g.args.out + offset, all + (size_t)rank * part + HEADER, bytes_of(&g, rank));
  return LAT_OK;
}

static lat_status run_in_mailbox(const gather *g, bool valid, bool *agreed) {
  lat_team *team = &g->grid->collectives->everyone;
  LAT_TRY(lat_mailbox_outcome(team, lat_intranode_gather(&team->mailbox, &g->args, valid, agreed)));
  if (*agreed && (g->args.to_all || !g->args.receives))
    g->grid->traffic.shared_bytes += g->args.count * lat_element_bytes(g->args.type);
  return LAT_OK;
}

static lat_status run(gather *g, size_t counts[]) {
  static const lat_call_kind kinds[2][2] = {{LAT_CALL_GATHER, LAT_CALL_GATHERV},
                                            {LAT_CALL_ALLGATHER, LAT_CALL_ALLGATHERV}};
  LAT_REQUIRE(g->grid, "grid is NULL");
  lat_team *team = &g->grid->collectives->everyone;
  /* A gather compares its other arguments itself, so that all ranks fail and the grid goes on. */
  lat_signature call = {.kind = kinds[g->args.to_all][g->args.varies]};
  LAT_TRY(lat_begin_collective(team, call, LAT_OK));
  g->args.receives = g->args.to_all || g->args.root == team->rank;
  g->args.counts = g->args.receives ? counts : NULL;
  bool valid = check_own(g) == LAT_OK, agreed = false;
  if (lat_team_is_one_mailbox(team))
    LAT_TRY(run_in_mailbox(g, valid, &agreed));
  else if (team->size <= MOST_ONE_STEP_RANKS)
    LAT_TRY(run_in_one_step(*g, valid, &agreed));
  g->args.counts = NULL;
  return agreed ? LAT_OK : run_in_steps(*g, counts);
}

lat_status lat_gather(lat_grid *grid, const void *in, size_t count, lat_type type, void *out,
                      int root) {
  LAT_CALL(grid);
  return run(&(gather){grid, .args = {in, count, type, out, .root = root}}, NULL);
}

lat_status lat_allgather(lat_grid *grid, const void *in, size_t count, lat_type type, void *out) {
  LAT_CALL(grid);
  return run(&(gather){grid, .args = {in, count, type, out, .to_all = true}}, NULL);
}

lat_status lat_gatherv(lat_grid *grid, const void *in, size_t count, lat_type type, void *out,
                       size_t capacity, size_t counts[], int root) {
  LAT_CALL(grid);
  gather g = {grid, .args = {in, count, type, out, root, .varies = true, .capacity = capacity}};
  return run(&g, counts);
}

lat_status lat_allgatherv(lat_grid *grid, const void *in, size_t count, lat_type type, void *out,
                          size_t capacity, size_t counts[]) {
  LAT_CALL(grid);
  gather g = {grid,
              .args = {in, count, type, out, .to_all = true, .varies = true, .capacity = capacity}};
  return run(&g, counts);
}

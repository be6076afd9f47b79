/* Gathers. Receivers first move their own part into place, so that `in` may lie anywhere. */
#include "lattice/collective/gather.h"

#include "lattice/collective/agree.h"
#include "lattice/collective/call_order.h"
#include "lattice/core/bulk.h"
#include "lattice/observe/call.h"

#include <latcomm/collective.h>
#include <latcomm/gather.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(sizeof(size_t) == sizeof(uint64_t), "counts travel as MPI_UINT64_T");

typedef lat_gathering gather;

static MPI_Comm comm_of(const gather *g) { return g->grid->comms[LAT_COMM_MESSAGES]; }

static size_t bytes_of(const gather *g, int rank) {
  return (g->counts ? g->counts[rank] : g->count) * lat_element_bytes(g->type);
}

static lat_status check_own(const gather *g) {
  size_t size = (size_t)g->grid->size, bytes = 0;
  LAT_TRY(lat_check_type(g->type));
  LAT_TRY(lat_check_rank(g->grid, "root", g->root));
  LAT_TRY(lat_multiply_sizes(g->count, lat_element_bytes(g->type), "count", &bytes));
  if (!g->varies) LAT_TRY(lat_multiply_sizes(size, bytes, "count", &bytes));
  LAT_REQUIRE(g->in || !g->count, "in is NULL");
  return LAT_OK;
}

static lat_status prepare(gather *g) {
  size_t size = (size_t)g->grid->size, bytes = 0;
  LAT_TRY(check_own(g));
  LAT_TRY(
      lat_multiply_sizes(g->total, lat_element_bytes(g->type), "the sum of the counts", &bytes));
  if (!lat_gather_receives(g)) return LAT_OK;
  LAT_REQUIRE(g->out || !g->total, "out is NULL");
  if (!g->varies) return LAT_OK;
  LAT_REQUIRE(g->total <= g->capacity, "capacity is %zu, but the ranks give %zu elements",
              g->capacity, g->total);
  g->counts = calloc(size, sizeof(size_t));
  g->lengths = calloc(2 * size, sizeof(int));
  return g->counts && g->lengths ? LAT_OK : LAT_OUT_OF_MEMORY("the counts of a gather");
}

static lat_status agree(const gather *g, lat_status status) {
  lat_arguments arguments = {0};
  lat_add_argument(&arguments, "count", -1, g->varies ? 0 : (int64_t)g->count);
  lat_add_argument(&arguments, "type", -1, g->type);
  lat_add_argument(&arguments, "root", -1, g->root);
  return lat_grid_agree_on(g->grid, status, &arguments);
}

static lat_status move_at_once(const gather *g) {
  const void *in = lat_gather_receives(g) ? MPI_IN_PLACE : g->in;
  int bytes = (int)(g->count * lat_element_bytes(g->type)), size = g->grid->size;
  MPI_Comm comm = comm_of(g);
  if (!g->varies)
    return g->to_all
               ? LAT_MPI(MPI_Allgather(in, bytes, MPI_BYTE, g->out, bytes, MPI_BYTE, comm))
               : LAT_MPI(MPI_Gather(in, bytes, MPI_BYTE, g->out, bytes, MPI_BYTE, g->root, comm));

  int *offsets = g->lengths ? g->lengths + size : NULL;
  for (int rank = 0, offset = 0; offsets && rank < size; offset += g->lengths[rank++]) {
    g->lengths[rank] = (int)bytes_of(g, rank);
    offsets[rank] = offset;
  }
  if (g->to_all)
    return LAT_MPI(
        MPI_Allgatherv(in, bytes, MPI_BYTE, g->out, g->lengths, offsets, MPI_BYTE, comm));
  return LAT_MPI(
      MPI_Gatherv(in, bytes, MPI_BYTE, g->out, g->lengths, offsets, MPI_BYTE, g->root, comm));
}

static lat_status move_to_root(const gather *g, int rank, char *place) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Comm comm = lat_control(g->grid);
  size_t bytes = bytes_of(g, rank);
  LAT_TRY(lat_gather_receives(g)
              ? lat_irecv_bytes(place, bytes, rank, LAT_TAG_GATHER, comm, &request)
              : lat_isend_bytes(g->in, bytes, g->root, LAT_TAG_GATHER, comm, &request));
  return lat_wait_for_mpi(&request, 1, &(lat_waiter){.pace = &g->grid->pace});
}

/* For totals that MPI's int offsets cannot reach. */
static lat_status move_rank_by_rank(const gather *g) {
  if (!lat_gather_receives(g)) return move_to_root(g, g->grid->rank, NULL);
  char *place = g->out;
  for (int rank = 0; rank < g->grid->size; place += bytes_of(g, rank++)) {
    if (g->to_all)
      LAT_TRY(lat_bcast_bytes(place, bytes_of(g, rank), rank, comm_of(g)));
    else if (rank != g->root)
      LAT_TRY(move_to_root(g, rank, place));
  }
  return LAT_OK;
}

static lat_status share_counts(const gather *g) {
  if (g->to_all)
    return LAT_MPI(
        MPI_Allgather(&g->count, 1, MPI_UINT64_T, g->counts, 1, MPI_UINT64_T, comm_of(g)));
  return LAT_MPI(
      MPI_Gather(&g->count, 1, MPI_UINT64_T, g->counts, 1, MPI_UINT64_T, g->root, comm_of(g)));
}

static lat_status move(const gather *g) {
  if (!g->total) return LAT_OK;
  if (lat_gather_receives(g) && g->count) {
    size_t offset = 0;
    for (int rank = 0; rank < g->grid->rank; rank++) offset += bytes_of(g, rank);
    memmove(g->out + offset, g->in, g->count * lat_element_bytes(g->type));
  }
  return g->total * lat_element_bytes(g->type) <= INT_MAX ? move_at_once(g) : move_rank_by_rank(g);
}

/* For large grids, and to put into words what the one-step gather has refused. */
static lat_status run_in_steps(gather g, size_t counts[]) {
  g.total = g.varies ? g.count : g.count * (size_t)g.grid->size;
  if (g.varies) LAT_TRY(lat_sum_one(g.grid, &g.total));
  lat_status status = agree(&g, prepare(&g));
  if (status == LAT_OK && g.varies && g.total) status = share_counts(&g);
  if (status == LAT_OK) status = move(&g);
  if (status == LAT_OK && counts && g.counts)
    memcpy(counts, g.counts, (size_t)g.grid->size * sizeof *counts);
  free(g.counts);
  free(g.lengths);
  return status;
}

static lat_status run(gather g, size_t counts[]) {
  static const lat_call_kind kinds[2][2] = {{LAT_CALL_GATHER, LAT_CALL_GATHERV},
                                            {LAT_CALL_ALLGATHER, LAT_CALL_ALLGATHERV}};
  LAT_REQUIRE(g.grid, "grid is NULL");
  /* A gather compares its other arguments itself, so that all ranks fail and the grid goes on. */
  lat_signature call = {.kind = kinds[g.to_all][g.varies]};
  LAT_TRY(lat_begin_collective(&g.grid->everyone, call, LAT_OK));
  size_t own_counts[LAT_MOST_ONE_STEP_RANKS];
  int lengths[2 * LAT_MOST_ONE_STEP_RANKS];
  gather quick = g;
  if (g.varies && lat_gather_receives(&g)) {
    quick.counts = counts || g.grid->size > LAT_MOST_ONE_STEP_RANKS ? counts : own_counts;
    quick.lengths = lengths;
  }
  lat_gather_outcome outcome = LAT_GATHER_REFUSED;
  LAT_TRY(lat_gather_in_one_step(&quick, check_own(&g) == LAT_OK, &outcome));
  if (outcome == LAT_GATHER_REFUSED) return run_in_steps(g, counts);
  return outcome == LAT_GATHER_AGREED ? move(&quick) : LAT_OK;
}

lat_status lat_gather(lat_grid *grid, const void *in, size_t count, lat_type type, void *out,
                      int root) {
  LAT_CALL(grid);
  return run((gather){grid, in, count, type, out, .root = root}, NULL);
}

lat_status lat_allgather(lat_grid *grid, const void *in, size_t count, lat_type type, void *out) {
  LAT_CALL(grid);
  return run((gather){grid, in, count, type, out, .to_all = true}, NULL);
}

lat_status lat_gatherv(lat_grid *grid, const void *in, size_t count, lat_type type, void *out,
                       size_t capacity, size_t counts[], int root) {
  LAT_CALL(grid);
  return run((gather){grid, in, count, type, out, root, .varies = true, .capacity = capacity},
             counts);
}

lat_status lat_allgatherv(lat_grid *grid, const void *in, size_t count, lat_type type, void *out,
                          size_t capacity, size_t counts[]) {
  LAT_CALL(grid);
  return run(
      (gather){grid, in, count, type, out, .to_all = true, .varies = true, .capacity = capacity},
      counts);
}

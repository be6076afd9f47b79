/* What a grid measures about the network between its nodes: the latency and MPI's eager limit. Both
 * are alike on all ranks, and decide which messages go in pieces. */
#include "lattice/transport/endpoints.h"

/* Each is a little under a likely limit, which MPI's header may count towards. */
static const size_t probe_bytes[] = {3840, 7936, 12032, 16128, 24320, 32512, 48896, 61440};

enum {
  PROBES = sizeof probe_bytes / sizeof *probe_bytes,
  MARKER = PROBES /* a tag and an index */
};

/* Rank 0 sends a message of each size to `target`, which posts no receive for them. A synchronous
 * send follows, so that all have had time to leave once it ends. */
static lat_status post_probes(const lat_grid *grid, int target, MPI_Request requests[]) {
  static char zeros[64 << 10];
  lat_mpi_message m = {zeros, 0, MPI_BYTE, 0, MARKER, grid->comms[LAT_COMM_LINKS]};
  if (grid->rank == target) return lat_mpi_post(&m, LAT_MPI_RECEIVE, &requests[MARKER]);
  m.peer = target;
  for (m.tag = 0; grid->rank == 0 && m.tag <= MARKER; m.tag++) {
    m.bytes = m.tag < PROBES ? probe_bytes[m.tag] : 0;
    LAT_TRY(lat_mpi_post(&m, m.bytes ? LAT_MPI_SEND : LAT_MPI_SYNCHRONOUS_SEND, &requests[m.tag]));
  }
  return LAT_OK;
}

/* The sends that have ended with no receive were eager. */
static lat_status find_eager_limit(lat_grid *grid, int target, MPI_Request requests[]) {
  lat_waiter waiter = {.pace = &grid->pace};
  lat_status status = lat_wait_for_mpi(&requests[MARKER], 1, &waiter);
  lat_arguments limit = {.polled = 0};
  for (int i = 0; grid->rank == 0 && i < PROBES && lat_mpi_is_done(&requests[i], &status); i++)
    limit.polled = (int64_t)probe_bytes[i];
  LAT_TRY(lat_grid_agree(grid, status, &limit));
  grid->protocols->piece_bytes = (size_t)limit.most;
  for (int64_t left = grid->rank == target ? PROBES : 0; left > 0 && status == LAT_OK;
       lat_relax_after_progress(&waiter))
    status = lat_drop_messages(grid->comms[LAT_COMM_LINKS], &grid->pace, &left);
  LAT_TRY(lat_grid_agree(grid, status, NULL));
  return lat_grid_agree(grid, lat_wait_for_mpi(requests, PROBES, &waiter), NULL);
}

static void abandon_probes(lat_grid *grid, MPI_Request requests[]) {
  if (grid->rank != 0 && requests[MARKER] != MPI_REQUEST_NULL) MPI_Cancel(&requests[MARKER]);
  for (int i = 0; i <= MARKER; i++)
    if (requests[i] != MPI_REQUEST_NULL) MPI_Request_free(&requests[i]);
  lat_endpoints_drain(grid);
}

/* The latency comes from two reductions in a row, which cost every rank a round trip for each level
 * of MPI's tree. The least time of any rank is used, since it includes the least waiting. */
lat_status lat_measure_network(lat_grid *grid) {
  lat_arguments far = {.polled = lat_grid_on_my_node(grid, 0) ? 0 : grid->rank};
  double start = lat_now();
  for (int i = 0; i < 2; i++) LAT_TRY(lat_grid_agree(grid, LAT_OK, &far));
  lat_arguments nanoseconds = {.polled = (int64_t)((lat_now() - start) * 1e9)};

  MPI_Request requests[PROBES + 1];
  for (int i = 0; i <= MARKER; i++) requests[i] = MPI_REQUEST_NULL;
  lat_status status =
      lat_grid_agree(grid, post_probes(grid, (int)far.most, requests), &nanoseconds);
  grid->protocols->latency =
      (double)nanoseconds.least * 1e-9 / (2 * lat_size_class((size_t)grid->node_count));
  if (status == LAT_OK) status = find_eager_limit(grid, (int)far.most, requests);
  if (status != LAT_OK) abandon_probes(grid, requests);
  return status;
}

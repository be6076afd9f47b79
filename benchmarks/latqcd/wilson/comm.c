#include "latqcd/wilson/comm.h"

#include "common/cli.h"

#include <limits.h>
#include <stdlib.h>

static size_t whole_lines(size_t bytes) { return (bytes + 63) / 64 * 64; }

wilson_comm comm_create(const lattice *space, const lat_link *faces, int face_count) {
  wilson_comm comm = {.grid = space->grid, .face_count = face_count};
  uint64_t bytes = 0;
  for (int face = 0; face < face_count; face++) bytes += 2 * whole_lines(faces[face].send_bytes);
  uint64_t most = bytes;
  cli_check(lat_reduce_one(space->grid, &most, LAT_MAX));
  if (most / sizeof(double) > INT_MAX) cli_fail("faces are too large for MPI: use more ranks");

  lat_links_desc links = {.links = faces, .link_count = face_count};
  cli_check(lat_links_create(space->grid, &links, &comm.links));
  char *next = comm.buffers = lattice_allocate(space, (int64_t)bytes, 1);
  for (int face = 0; face < face_count; face++) {
    size_t room = whole_lines(faces[face].send_bytes);
    comm.faces[face] = faces[face];
    comm.outbox[face] = next;
    comm.inbox[face] = next + room;
    next += 2 * room;
  }
  return comm;
}

void comm_destroy(wilson_comm *comm) {
  cli_check(lat_links_destroy(&comm->links));
  free(comm->buffers);
}

static int doubles_in(const lat_link *face) { return (int)(face->send_bytes / sizeof(double)); }

void comm_begin(wilson_comm *comm) {
  if (comm->method == COMM_LATCOMM) LAT_CHECK(lat_links_begin(comm->links));
  if (comm->method != COMM_MPI) return;
  for (int face = 0; face < comm->face_count; face++) {
    const lat_link *link = &comm->faces[face];
    MPI_Irecv(comm->inbox[face], doubles_in(link), MPI_DOUBLE, link->peer, link->recv_tag,
              lat_grid_comm(comm->grid), &comm->receives[face]);
  }
}

void *comm_outbox(const wilson_comm *comm, int face) {
  return comm->method == COMM_LATCOMM ? lat_links_send_buffer(comm->links, face)
                                      : comm->outbox[face];
}

void comm_post(wilson_comm *comm, int face) {
  const lat_link *link = &comm->faces[face];
  if (comm->method == COMM_LATCOMM) LAT_CHECK(lat_links_post(comm->links, face));
  if (comm->method == COMM_MPI)
    MPI_Isend(comm->outbox[face], doubles_in(link), MPI_DOUBLE, link->peer, link->send_tag,
              lat_grid_comm(comm->grid), &comm->sends[face]);
}

const void *comm_wait(wilson_comm *comm, int face) {
  const void *data = comm->inbox[face];
  if (comm->method == COMM_LATCOMM) LAT_CHECK(lat_links_wait(comm->links, face, &data));
  if (comm->method == COMM_MPI) MPI_Wait(&comm->receives[face], MPI_STATUS_IGNORE);
  return data;
}

void comm_complete(wilson_comm *comm) {
  if (comm->method == COMM_LATCOMM) LAT_CHECK(lat_links_complete(comm->links));
  if (comm->method == COMM_MPI) MPI_Waitall(comm->face_count, comm->sends, MPI_STATUSES_IGNORE);
}

void comm_sum(const wilson_comm *comm, double *values, int count) {
  if (comm->method == COMM_LATCOMM) LAT_CHECK(lat_global_sum(comm->grid, values, count, LAT_F64));
  if (comm->method == COMM_MPI)
    MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_SUM, lat_grid_comm(comm->grid));
}

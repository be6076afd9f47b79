#include "latqcd/wilson/comm.h"

#include "common/cli.h"

#include <limits.h>
#include <stdlib.h>

/* A face was last in the peer's cache. Prefetching moves its lines together, not one by one. */
enum { PREFETCH_BYTES = 4096 };
#ifdef __x86_64__
#define PREFETCHES_TO_WRITE __attribute__((target("prfchw")))
#else
#define PREFETCHES_TO_WRITE
#endif

static size_t whole_lines(size_t bytes) {
  return (bytes + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
}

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
    const lat_link *link = &faces[face];
    size_t room = whole_lines(link->send_bytes);
    int doubles = (int)(link->send_bytes / sizeof(double));
    comm.bytes[face] = link->send_bytes;
    comm.outbox[face] = next;
    comm.inbox[face] = next + room;
    next += 2 * room;
    MPI_Send_init(comm.outbox[face], doubles, MPI_DOUBLE, link->peer, link->send_tag,
                  lat_grid_comm(space->grid), &comm.sends[face]);
    MPI_Recv_init(comm.inbox[face], doubles, MPI_DOUBLE, link->peer, link->recv_tag,
                  lat_grid_comm(space->grid), &comm.receives[face]);
  }
  return comm;
}

void comm_destroy(wilson_comm *comm) {
  cli_check(lat_links_destroy(&comm->links));
  for (int face = 0; face < comm->face_count; face++) {
    MPI_Request_free(&comm->sends[face]);
    MPI_Request_free(&comm->receives[face]);
  }
  free(comm->buffers);
}

PREFETCHES_TO_WRITE void comm_begin(wilson_comm *comm) {
  if (comm->method == COMM_LATCOMM) LAT_CHECK(lat_links_begin(comm->links));
  if (comm->method == COMM_MPI) MPI_Startall(comm->face_count, comm->receives);
  for (int face = 0; face < comm->face_count; face++) {
    char *outbox = comm_outbox(comm, face);
    for (size_t at = 0; at < comm->bytes[face] && at < PREFETCH_BYTES; at += CACHE_LINE)
      __builtin_prefetch(outbox + at, 1);
  }
}

void *comm_outbox(const wilson_comm *comm, int face) {
  return comm->method == COMM_LATCOMM ? lat_links_send_buffer(comm->links, face)
                                      : comm->outbox[face];
}

void comm_post(wilson_comm *comm, int face) {
  if (comm->method == COMM_LATCOMM) LAT_CHECK(lat_links_post(comm->links, face));
  if (comm->method == COMM_MPI) MPI_Start(&comm->sends[face]);
}

const void *comm_wait(wilson_comm *comm, int face) {
  const void *data = comm->inbox[face];
  if (comm->method == COMM_LATCOMM) {
    LAT_CHECK(lat_links_wait(comm->links, face, &data));
    for (size_t at = 0; at < comm->bytes[face] && at < PREFETCH_BYTES; at += CACHE_LINE)
      __builtin_prefetch((const char *)data + at);
  }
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

/* The one place where messages are given to MPI: those of exchanges, channels, links and plans, and
 * the typed ones. */
#ifndef LAT_TRANSPORT_MPI_H
#define LAT_TRANSPORT_MPI_H

#include "lattice/core/simd.h"
#include "lattice/transport/overrun.h"
#include "shm/topology/host_memory.h"

/** Pass it by address. A copy would be read in wider loads than it was written with, and those wait
 *  until all earlier stores have landed, among them the last message's to another core. */
typedef struct {
  void *data;
  size_t bytes;
  MPI_Datatype type; /* MPI_BYTE, or a datatype of which one element covers the message */
  int peer, tag;
  MPI_Comm comm;
} lat_mpi_message;

/** A synchronous send ends only once it is matched, so that MPI's queue cannot grow without bound.
 */
typedef enum { LAT_MPI_RECEIVE, LAT_MPI_SEND, LAT_MPI_SYNCHRONOUS_SEND } lat_mpi_action;

/** The count to give MPI, for a message of up to INT_MAX bytes. */
static inline int lat_mpi_count(const lat_mpi_message *m) {
  return m->type == MPI_BYTE ? (int)m->bytes : 1;
}

/** Guards a send that may be longer than its receive (overrun.h). Release `*guard` once the send
 *  has ended. A device's buffer gets no guard, since the host would have to read its last byte. */
static inline lat_status lat_mpi_guard(lat_grid *grid, lat_mpi_message *m, lat_guard **guard) {
  *guard = NULL;
  if (!lat_needs_guard(grid, m->bytes, m->peer) || m->type != MPI_BYTE) return LAT_OK;
  if (lat_is_on_device(m->data, m->bytes)) return LAT_OK;
  return lat_guard_take(grid->guards, m->data, m->bytes, guard, &m->type);
}

/* Plain calls, not persistent ones: Open MPI sends small messages inline only for these. */
LAT_INLINE lat_status lat_mpi_post(const lat_mpi_message *m, lat_mpi_action action,
                                   MPI_Request *request) {
  MPI_Datatype type = m->type;
  bool is_long = m->bytes > INT_MAX && type == MPI_BYTE;
  if (is_long) LAT_TRY(lat_make_long_type(m->bytes, &type));
  int count = is_long ? 1 : lat_mpi_count(m);
  lat_status status =
      action == LAT_MPI_RECEIVE
          ? LAT_MPI(MPI_Irecv(m->data, count, type, m->peer, m->tag, m->comm, request))
      : action == LAT_MPI_SEND
          ? LAT_MPI(MPI_Isend(m->data, count, type, m->peer, m->tag, m->comm, request))
          : LAT_MPI(MPI_Issend(m->data, count, type, m->peer, m->tag, m->comm, request));
  if (is_long) MPI_Type_free(&type);
  return status;
}

/** Whether a blocking call may be MPI's own, which is quickest, but neither reports a stall nor
 *  shows in a check, a trace or the statistics. */
static inline bool lat_may_block_in_mpi(const lat_grid *grid, size_t bytes) {
  return bytes <= INT_MAX && !grid->observer.guards_collectives && !grid->observer.watching;
}

/** With default settings, every MPI sends this much at once. Through ob1's shared memory, a longer
 *  message needs its receiver to run, which may be waiting for this core. */
#define LAT_SURELY_EAGER_BYTES 256

/** Whether a send ends without its receiver, and may be waited for in MPI. */
static inline bool lat_mpi_is_eager(const lat_grid *grid, const lat_mpi_message *m) {
  return m->bytes <= LAT_SURELY_EAGER_BYTES && m->peer != grid->rank &&
         lat_may_block_in_mpi(grid, m->bytes);
}

/** The length of what a receive got, once MPI has returned `code` for it; or LAT_TOO_MANY_BYTES. */
#define LAT_TOO_MANY_BYTES SIZE_MAX
static inline lat_status lat_mpi_received(int code, const MPI_Status *status, size_t *bytes) {
  *bytes = code == MPI_SUCCESS ? lat_status_bytes(status) : LAT_TOO_MANY_BYTES;
  return lat_error_is(code, MPI_ERR_TRUNCATE) ? LAT_OK : lat_mpi_status(code, "a receive");
}

#endif

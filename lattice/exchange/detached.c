/* MPI messages that outlive the call that made them, on buffers of the library's own. */
#include "lattice/core/bulk.h"
#include "lattice/grid/grid.h"

#include <stdlib.h>
#include <string.h>

struct lat_detached {
  lat_detached *next;
  MPI_Request request;
  char data[];
};

static void append(lat_mailroom *room, lat_detached *message) {
  message->next = NULL;
  if (room->detached)
    room->last_detached->next = message; // NOLINT(clang-analyzer-unix.Malloc): still listed
  else
    room->detached = message;
  room->last_detached = message;
}

/* Frees finished messages. An unfinished one goes to the back, so that it hides no others. */
static void reap(lat_mailroom *room) {
  for (int unfinished = 0; room->detached && unfinished < 2;) {
    lat_detached *oldest = room->detached;
    room->detached = oldest->next;
    int done = 0;
    if (MPI_Test(&oldest->request, &done, MPI_STATUS_IGNORE) != MPI_SUCCESS || done) {
      free(oldest);
    } else {
      append(room, oldest);
      unfinished++;
    }
  }
}

/* Sends `data` or, without any, receives. */
static lat_status detach(lat_grid *grid, const void *data, size_t bytes, int peer, int tag,
                         MPI_Comm comm) {
  lat_mailroom *room = &grid->mailroom;
  reap(room);
  lat_detached *message = malloc(sizeof *message + bytes);
  if (!message) return LAT_OUT_OF_MEMORY("a copy of a message");
  if (data) memcpy(message->data, data, bytes);
  lat_status status =
      data ? lat_isend_bytes(message->data, bytes, peer, tag, comm, &message->request)
           : lat_irecv_bytes(message->data, bytes, peer, tag, comm, &message->request);
  if (status != LAT_OK) {
    free(message);
    return status;
  }
  append(room, message);
  return LAT_OK;
}

lat_status lat_send_detached(lat_grid *grid, const void *data, size_t bytes, int dest, int tag,
                             MPI_Comm comm) {
  return detach(grid, bytes ? data : "", bytes, dest, tag, comm);
}

lat_status lat_discard(lat_grid *grid, size_t bytes, int source, int tag, MPI_Comm comm) {
  return detach(grid, NULL, bytes, source, tag, comm);
}

static lat_status discard_unreceived(lat_grid *grid, MPI_Comm comm) {
  int found = 0;
  MPI_Status probed;
  LAT_TRY(LAT_MPI(MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &found, &probed)));
  if (!found) return LAT_OK;
  return lat_discard(grid, lat_status_bytes(&probed), probed.MPI_SOURCE, probed.MPI_TAG, comm);
}

lat_status lat_drain_step(lat_grid *grid, lat_drain *drain) {
  lat_mailroom *room = &grid->mailroom;
  reap(room);
  if (drain->all_sent) {
    drain->done = !room->detached;
    return LAT_OK;
  }
  LAT_TRY(discard_unreceived(grid, grid->comms[LAT_COMM_EXCHANGE]));
  LAT_TRY(discard_unreceived(grid, grid->comms[LAT_COMM_SPILL]));
  LAT_TRY(discard_unreceived(grid, lat_control(grid)));
  if (grid->observer.checking) LAT_TRY(discard_unreceived(grid, grid->comms[LAT_COMM_CHECKSUMS]));
  if (drain->in_barrier)
    return LAT_MPI(MPI_Test(&drain->barrier, &drain->all_sent, MPI_STATUS_IGNORE));
  if (room->detached) return LAT_OK;
  drain->in_barrier = true;
  return LAT_MPI(MPI_Ibarrier(lat_control(grid), &drain->barrier));
}

lat_status lat_mailroom_drain(lat_grid *grid) {
  lat_waiter waiter = {.pace = &grid->pace};
  for (lat_drain drain = {0}; !drain.done; lat_relax_after_progress(&waiter))
    LAT_TRY(lat_drain_step(grid, &drain));
  return LAT_OK;
}

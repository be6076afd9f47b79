/* Tagged messages: sends and receives between any two ranks, with nothing set up beforehand. The
 * n-th send with a tag meets the n-th receive with that tag.
 *
 * On a node they meet in a cell of a table that the pair shares (match.h). The end that comes first
 * chooses the protocol, and does enough that the other can finish without it. A send packs its
 * payload into a shared slot, offers its buffer if that is shared, or posts it to MPI. A receive
 * names a slot or its shared buffer as the destination, or posts its buffer to MPI.
 *
 * Slots come from a bounded pool. So a sender that runs ahead leaves its payload where it is, and
 * completes when the receiver has it. device.h says how a GPU's buffers fit in. */
#ifndef LAT_TAGGED_H
#define LAT_TAGGED_H

#include "lattice/transport/device.h"
#include "lattice/transport/mpi.h"

#include <latcomm/stats.h>

typedef enum {
  LAT_DONE,
  LAT_UNMATCHED, /* has yet to find its cell */
  LAT_IN_CELL,
  LAT_WITH_MPI,
  LAT_QUEUED /* to or from this rank itself */
} lat_stage;

typedef struct lat_cell lat_cell;
typedef struct lat_table lat_table;
typedef struct lat_size_class_tuner lat_size_class_tuner;

/** One send or one receive. It stays in place until it is done. */
typedef struct lat_operation {
  lat_buffer buffer;
  int peer, tag; /* the peer may be MPI_PROC_NULL */
  bool waits;    /* the call is a blocking one */
  bool fits;     /* for a send: the caller has promised that the receiver has room */

  /* Set by lat_choose_route. */
  lat_route route;
  lat_table *table;  /* on the shared route */
  uint8_t *sequence; /* there, counts this end's operations with the tag */

  lat_stage stage;
  lat_status status;
  /* For a receive that is done, the size that was sent. If that is above the capacity, nothing has
   * been written past the buffer. */
  size_t sent_bytes;

  lat_size_class_tuner *tuner; /* NULL unless its protocol is timed */
  lat_ref ref;                 /* of the buffer, if the peer may copy to or from it */
  lat_cell *cell;
  bool packs;     /* chooses a slot if it comes first, and one is free */
  bool mpi_packs; /* if MPI carries it, MPI gets a datatype with gaps */
  bool overflowed, synchronous;
  bool holds_cell; /* a receive that came first, and is posted to MPI */
  lat_message message;
  MPI_Request mpi;
  lat_guard *guard;
  void *scratch;              /* takes a message that is too long; or holds one to this rank */
  struct lat_operation *next; /* in a queue */
} lat_operation;

/** Call this once the peer is set, and again whenever the buffer's address changes. */
static inline void lat_choose_copier(lat_operation *operation) {
  lat_buffer *buffer = &operation->buffer;
  bool on_device =
      operation->peer != MPI_PROC_NULL && lat_is_on_device(buffer->data, buffer->capacity);
  buffer->payload.copier = on_device ? &lat_device_copier : &lat_buffer_copier;
}

/** How MPI gets the operation's buffer, if that is contiguous. */
static inline lat_mpi_message lat_mpi_message_of(const lat_operation *operation) {
  const lat_buffer *buffer = &operation->buffer;
  return (lat_mpi_message){buffer->data,   buffer->capacity,
                           MPI_BYTE,       operation->peer,
                           operation->tag, buffer->grid->comms[LAT_COMM_EXCHANGE]};
}

/** Call this once the members before `route` are set. The result holds until the peer or the tag
 *  changes. */
lat_status lat_choose_route(lat_operation *operation, bool sends);

/* None of these waits for a peer to arrive. */

void lat_start_send(lat_operation *send);
void lat_start_receive(lat_operation *receive);

/** Call these until the operation is done. If it has a `tuner`, call them at least once even if it
 *  is done already, since that ends the tuner's round. */
void lat_advance_send(lat_operation *send);
void lat_advance_receive(lat_operation *receive);

/** Takes back a receive from this rank itself that is still queued. */
void lat_cancel_from_self(lat_operation *receive);

#endif

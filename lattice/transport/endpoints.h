/* What a grid keeps for its transport. That is the record of protocols (protocol.h) and the guards
 * against overruns (overrun.h). For tagged messages it is also a pool of slots, and an endpoint for
 * each rank of the node that this one has exchanged messages with. */
#ifndef LAT_ENDPOINTS_H
#define LAT_ENDPOINTS_H

#include "lattice/transport/match.h"
#include "lattice/transport/tuner.h"
#include "shm/sync/pool.h"

/** The largest slot. Past it, two copies are slower than MPI's, and the pool would hold too few. */
#define LAT_MOST_SLOT_BYTES LAT_ROUGHLY((size_t)2 << 20)

typedef struct {
  lat_table out, in; /* a table's `cells` is NULL if there was no memory for it */
} lat_endpoint;

typedef struct {
  lat_operation *first, **end;
} lat_queue;

/** Times the two ways of one choice below, for messages of one size class. It times rounds: a round
 *  is the operations that start with no wait between them. */
struct lat_size_class_tuner {
  lat_tuner tuner;
  bool in_round;
};

/** The choices that are made by timing. Each has two ways, of which the first is preferred. */
typedef enum {
  LAT_PRIVATE_SLOT,   /* through a slot, or by MPI */
  LAT_STRIDED_SLOT,   /* likewise */
  LAT_SHARED_SLOT,    /* one copy, or through a slot */
  LAT_SHARED_COPIER,  /* the sender pushes, or the receiver pulls */
  LAT_MPI_COPIES,     /* MPI makes one copy, or two */
  LAT_STRIDED_BY_MPI, /* this rank packs, or MPI does; the reverse for ob1 */
  LAT_TUNED_CHOICES
} lat_tuned_choice;

enum { LAT_TUNED_CLASSES = 28 }; /* powers of two; the last takes all that are larger */

struct lat_endpoints {
  lat_protocols protocols;
  lat_guards guards;
  lat_pool pool;
  lat_size_class_tuner tuners[LAT_TUNED_CHOICES][LAT_TUNED_CLASSES];
  lat_queue unexpected, posted; /* the sends to this rank itself, and the receives from it */
  lat_ref *regions;             /* by node rank; NULL without shared memory */
  lat_endpoint *peers[];        /* likewise; NULL until first used */
};

/** Two ranks of a node may still find that they have no room for a table, and use MPI. */
static inline lat_route lat_route_to(const lat_grid *grid, int peer) {
  if (peer == MPI_PROC_NULL) return LAT_ROUTE_NONE;
  if (peer == grid->rank) return LAT_ROUTE_SELF;
  bool shares =
      grid->endpoints->regions && lat_find_rank(grid->node.members, grid->node.size, peer) >= 0;
  return shares ? LAT_ROUTE_SHARED : LAT_ROUTE_MPI;
}

/** Collective, and fails on all ranks or on none. Call lat_endpoints_close even after a failure. */
lat_status lat_endpoints_open(lat_grid *grid);
void lat_endpoints_close(lat_grid *grid);

/** Collective, for a grid of several nodes. Fails on all ranks or on none. */
lat_status lat_measure_network(lat_grid *grid);

/** Collective, once no rank has a request in flight. Drops what was sent but not received. */
lat_status lat_endpoints_drain(lat_grid *grid);

/** The bytes of a rank's region: a signal and a table for each rank of the node, then its pool. */
size_t lat_region_bytes(int node_size);
size_t lat_region_header_bytes(int node_size);
void lat_pool_init_in_region(lat_pool *pool, char *region, int node_size);
void lat_endpoint_free(lat_endpoint *endpoint);

/** Sets the operation's `ref`, `packs` and `mpi_packs`, once it has a table. */
void lat_choose_protocol(lat_operation *operation, bool sends);

/** Sets `mpi_packs`, for one that only MPI can carry. */
void lat_choose_packer(lat_operation *operation);

/** A slot for the operation's message until that is finished; NULL if there is no room. */
char *lat_take_slot(const lat_operation *operation, lat_ref *ref);

/** Through MPI. `fits` says that the receiver is known to have room for it. */
void lat_send_by_mpi(lat_operation *send, size_t bytes, bool fits);

/** Posts the receive to MPI. If `scratch` is set, it receives `sent_bytes` there instead. */
void lat_receive_by_mpi(lat_operation *receive);

/* True once the operation's MPI request has ended. The second sets `sent_bytes`. */
bool lat_test_mpi_send(lat_operation *send);
bool lat_test_mpi_receive(lat_operation *receive);

void lat_send_to_self(lat_operation *send);
void lat_receive_from_self(lat_operation *receive);

/** Ends a queued send to this rank itself, by queueing a copy in its place. */
void lat_detach_from_self(lat_operation *send);
void lat_drop_unexpected(lat_queue *unexpected);

#endif

/* The inside of a request. Each kind is a struct that starts with a lat_request. */
#ifndef LAT_REQUEST_H
#define LAT_REQUEST_H

#include "lattice/grid/grid.h"

#include <latcomm/request.h>

#define LAT_REQUEST_BYTES 384

struct lat_request {
  /** Does what can be done without waiting. True once complete, with `status` and `info` set. */
  bool (*advance)(lat_request *request);
  /** Set where `advance` only tests `mpi`, so that one MPI call can test many such requests. Sets
   *  `status` and `info` from the way that it ended. */
  void (*conclude)(lat_request *request, int code, const MPI_Status *status);
  MPI_Request mpi;
  lat_grid *grid;
  const void *buffers[2]; /* the user's, which must not be freed meanwhile */
  bool done;
  bool polls_mpi; /* `advance` drives MPI's progress */
  lat_status status;
  int awaited, awaited_tag; /* for a stall report; negative if not known */
  lat_message_info info;
};

struct lat_request_cell {
  union {
    lat_request request;
    max_align_t room[LAT_REQUEST_BYTES / sizeof(max_align_t)];
  };
  lat_request_cell *next_made, *next_spare;
};

static inline void lat_request_init(lat_request *request, lat_grid *grid,
                                    bool (*advance)(lat_request *)) {
  *request = (lat_request){.advance = advance,
                           .grid = grid,
                           .awaited = -1,
                           .awaited_tag = -1,
                           .info.source = MPI_PROC_NULL};
}

lat_status lat_requests_add_spare(lat_grid *grid);

/** LAT_REQUEST_BYTES, of which the lat_request is initialised. The grid recycles them. */
static inline lat_status lat_request_new(lat_grid *grid, bool (*advance)(lat_request *),
                                         lat_request **request) {
  if (!grid->spare_requests) LAT_TRY(lat_requests_add_spare(grid));
  lat_request_cell *cell = grid->spare_requests;
  grid->spare_requests = cell->next_spare;
  grid->live_requests++;
  lat_request_init(&cell->request, grid, advance);
  *request = &cell->request;
  return LAT_OK;
}

/** Clears the handle. */
static inline void lat_request_free(lat_request **request) {
  lat_request_cell *cell = (lat_request_cell *)*request;
  lat_grid *grid = cell->request.grid;
  cell->request.grid = NULL;
  cell->next_spare = grid->spare_requests;
  grid->spare_requests = cell;
  grid->live_requests--;
  *request = NULL;
}

/** Goes on with a wait for a request that is not done. */
void lat_request_relax(const lat_request *request, lat_waiter *waiter);

static inline bool lat_request_is_done(lat_request *request) {
  if (!request->done) request->done = request->advance(request);
  return request->done;
}

/** Waits, without freeing: also for a request on the stack. */
static inline lat_status lat_request_finish(lat_request *request) {
  for (lat_waiter waiter = {0}; !lat_request_is_done(request);) lat_request_relax(request, &waiter);
  return request->status;
}

/** Whether a live request has a buffer that starts in the range. */
bool lat_requests_use(const lat_grid *grid, const void *start, size_t bytes);

void lat_requests_release(lat_grid *grid);

#endif

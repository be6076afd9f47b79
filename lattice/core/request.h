/* The inside of a request. Each kind is a struct that starts with a lat_request. */
#ifndef LAT_REQUEST_H
#define LAT_REQUEST_H

#include <latcomm/grid.h>
#include <latcomm/request.h>

#define LAT_REQUEST_BYTES 384

struct lat_request {
  /** Does what can be done without waiting. True once complete, with `status` and `info` set. */
  bool (*advance)(lat_request *request);
  lat_grid *grid;
  const void *buffers[2]; /* the user's, which must not be freed meanwhile */
  bool done;
  bool polls_mpi; /* `advance` drives MPI's progress */
  lat_status status;
  int awaited, awaited_tag; /* for a stall report; negative if not known */
  lat_message_info info;
};

static inline void lat_request_init(lat_request *request, lat_grid *grid,
                                    bool (*advance)(lat_request *)) {
  *request = (lat_request){.advance = advance,
                           .grid = grid,
                           .awaited = -1,
                           .awaited_tag = -1,
                           .info.source = MPI_PROC_NULL};
}

/** LAT_REQUEST_BYTES, of which the lat_request is initialised. The grid recycles them. */
lat_status lat_request_new(lat_grid *grid, bool (*advance)(lat_request *), lat_request **request);

/** For a request that was never handed to the user. Clears the handle. */
void lat_request_free(lat_request **request);

/** Waits, without freeing: also for a request on the stack. */
lat_status lat_request_finish(lat_request *request);

/** Whether a live request has a buffer that starts in the range. */
bool lat_requests_use(const lat_grid *grid, const void *start, size_t bytes);

void lat_requests_release(lat_grid *grid);

#endif

/* The inside of a request. Each kind is a struct that starts with a lat_request. */
#ifndef LAT_REQUEST_H
#define LAT_REQUEST_H

#include "lattice/context/context.h"
#include "lattice/core/simd.h"

#include <latcomm/request.h>

#define LAT_REQUEST_BYTES 640

struct lat_request {
  /** Does what can be done without waiting. True once complete, with `status` and `info` set. */
  bool (*advance)(lat_request *request);
  /** Set in place of `advance` if the request is nothing but `mpi`, so that one MPI call can test
   *  many such requests. Sets `status` and `info` from the way that it ended. */
  void (*conclude)(lat_request *request, int code, const MPI_Status *status);
  /** Set in a request that belongs to a plan, links or a channel, which a wait must not free. Ends
   *  the owner's round instead, and gives its status. */
  lat_status (*retire)(lat_request *request);
  /** Optional, for a stall report: says what is awaited, in place of `awaited`. */
  void (*describe)(const lat_request *request, char *text, size_t size);
  /** Set in a receive from this rank itself, and called when a blocking wait finds it unfinished.
   *  The rank cannot send while it waits, so this makes the next `advance` end the receive with an
   *  error, unless the message has been sent. */
  void (*give_up)(lat_request *request);
  MPI_Request mpi;
  lat_grid *grid;
  const void *buffers[2]; /* the user's, which must not be freed meanwhile */
  bool done;
  bool lent;      /* a plan, links or a channel has given it to the user */
  bool polls_mpi; /* a test of it drives MPI's progress */
  bool is_eager;  /* `mpi` is a send that needs no receiver, so a wait for it cannot stall */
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
  /* Copied from a constant, because compilers clear a struct of this size with a string
   * instruction, which is slow to start. */
  static const lat_request blank = {.awaited = -1, .awaited_tag = -1, .info.source = MPI_PROC_NULL};
  memcpy(request, &blank, sizeof blank);
  request->advance = advance;
  request->grid = grid;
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

/** For a waiter whose subject is a request. */
void lat_request_describe(const lat_waiter *waiter, char *text, size_t size);

/** One pause in a wait for this request, which is not done. It spins, drives MPI or yields. */
void lat_request_relax(lat_request *request, lat_waiter *waiter);

static inline bool lat_request_conclude(lat_request *request, int code, const MPI_Status *status) {
  request->conclude(request, code, status);
  return request->done = true;
}

/** Advances the request once. If the caller `waits` for it anyway, an eager send is left to
 *  MPI_Wait, which saves the memory fence of Open MPI's MPI_Test. */
LAT_INLINE bool lat_request_advance(lat_request *request, bool waits) {
  if (request->done) return true;
  if (!request->conclude) return request->done = request->advance(request);
  if (waits && request->is_eager)
    return lat_request_conclude(request, MPI_Wait(&request->mpi, MPI_STATUS_IGNORE), NULL);
  MPI_Status status = {0};
  int done = 0, code = MPI_Test(&request->mpi, &done, &status);
  return (done || code != MPI_SUCCESS) && lat_request_conclude(request, code, &status);
}

void lat_request_keep_waiting(lat_request *request);

/** Waits, without freeing: also for a request on the stack. */
static inline lat_status lat_request_finish(lat_request *request) {
  if (!lat_request_advance(request, true)) lat_request_keep_waiting(request);
  return request->status;
}

/** The error of a receive that is given up. The tag may be a wildcard. */
lat_status lat_nothing_sent_to_self(int tag);

/** Advances the request once, and with it the program's other messages, as a wait does. */
bool lat_request_test(lat_request *request);

/** Fails if the user holds the request of this `owner`, such as "halo". */
static inline lat_status lat_check_not_lent(const lat_request *request, const char *owner) {
  if (!request->lent) return LAT_OK;
  return LAT_FAIL(LAT_ERR_STATE, "a request was made for the %s: wait for that", owner);
}

/** Gives the user an owner's request, unless `in_flight`, the owner's own check, is a failure. */
lat_status lat_request_lend(lat_request *own, lat_status in_flight, lat_request **request);

/** Whether a live request has a buffer that starts in the range. */
bool lat_requests_use(const lat_grid *grid, const void *start, size_t bytes);

void lat_requests_release(lat_grid *grid);

#endif

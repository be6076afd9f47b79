#include "lattice/request/request.h"

#include "lattice/core/sizes.h"
#include "lattice/observe/observe.h"

#include <stdlib.h>

lat_status lat_requests_add_spare(lat_grid *grid) {
  lat_request_cell *cell = malloc(sizeof *cell);
  if (!cell) return LAT_OUT_OF_MEMORY("a request");
  *cell = (lat_request_cell){.next_made = grid->made_requests, .next_spare = grid->spare_requests};
  grid->made_requests = grid->spare_requests = cell;
  return LAT_OK;
}

bool lat_request_test(lat_request *request) {
  if (!lat_request_advance(request, false) && !request->polls_mpi) lat_grid_progress(request->grid);
  return request->done;
}

lat_status lat_request_lend(lat_request *own, lat_status in_flight, lat_request **request) {
  LAT_REQUIRE_SET(request);
  *request = NULL;
  LAT_TRY(in_flight);
  own->lent = true;
  *request = own;
  return LAT_OK;
}

lat_status lat_nothing_sent_to_self(int tag) {
  char with_tag[24] = "";
  if (tag >= 0) snprintf(with_tag, sizeof with_tag, " with tag %d", tag);
  return LAT_FAIL(
      LAT_ERR_STATE,
      "source is this rank, which has sent itself nothing%s: the call could never return",
      with_tag);
}

bool lat_requests_use(const lat_grid *grid, const void *start, size_t bytes) {
  for (const lat_request_cell *cell = grid->made_requests; cell; cell = cell->next_made)
    for (int i = 0; cell->request.grid && i < 2; i++)
      if (lat_ranges_overlap(cell->request.buffers[i], 1, start, bytes)) return true;
  return false;
}

void lat_requests_release(lat_grid *grid) {
  while (grid->made_requests) {
    lat_request_cell *cell = grid->made_requests;
    grid->made_requests = cell->next_made;
    free(cell);
  }
}

void lat_request_describe(const lat_waiter *waiter, char *text, size_t size) {
  const lat_request *request = waiter->subject;
  char direction[LAT_MAX_DIMS + 1], tag[24] = "";
  if (request->describe) request->describe(request, text, size);
  if (request->describe || request->awaited < 0) return;
  lat_direction_of(request->grid, request->awaited, direction);
  if (request->awaited_tag >= 0) snprintf(tag, sizeof tag, "tag %d, ", request->awaited_tag);
  snprintf(text, size, "rank %d (%sdirection %s)", request->awaited, tag, direction);
}

void lat_request_relax(lat_request *request, lat_waiter *waiter) {
  if (request->give_up) request->give_up(request);
  waiter->describe = lat_request_describe;
  waiter->subject = request;
  waiter->pace = &request->grid->pace;
  lat_grid_relax(waiter, request->polls_mpi);
}

void lat_request_keep_waiting(lat_request *request) {
  lat_waiter waiter = {0};
  do lat_request_relax(request, &waiter);
  while (!lat_request_advance(request, true));
}

#include "lattice/core/request.h"
#include "lattice/observe/call.h"

#include "lattice/core/bulk.h"
#include "lattice/grid/grid.h"

#include <stdlib.h>

static const lat_message_info nothing = {.source = MPI_PROC_NULL};

struct lat_request_cell {
  union {
    lat_request request;
    max_align_t room[LAT_REQUEST_BYTES / sizeof(max_align_t)];
  };
  lat_request_cell *next_made, *next_spare;
};

lat_status lat_request_new(lat_grid *grid, bool (*advance)(lat_request *), lat_request **request) {
  lat_request_cell *cell = grid->spare_requests;
  if (cell) {
    grid->spare_requests = cell->next_spare;
  } else {
    cell = malloc(sizeof *cell);
    if (!cell) return LAT_OUT_OF_MEMORY("a request");
    cell->next_made = grid->made_requests;
    grid->made_requests = cell;
  }
  *request = &cell->request;
  lat_request_init(*request, grid, advance);
  grid->live_requests++;
  return LAT_OK;
}

void lat_request_free(lat_request **request) {
  lat_request_cell *cell = (lat_request_cell *)*request;
  lat_grid *grid = cell->request.grid;
  cell->request.grid = NULL;
  cell->next_spare = grid->spare_requests;
  grid->spare_requests = cell;
  grid->live_requests--;
  *request = NULL;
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

static bool is_done(lat_request *request) {
  if (request && !request->done) request->done = request->advance(request);
  return !request || request->done;
}

static void describe(const lat_waiter *waiter, char *text, size_t size) {
  const lat_request *request = waiter->subject;
  char direction[LAT_MAX_DIMS + 1], tag[24] = "";
  if (request->awaited < 0) return;
  lat_direction_of(request->grid, request->awaited, direction);
  if (request->awaited_tag >= 0) snprintf(tag, sizeof tag, "tag %d, ", request->awaited_tag);
  snprintf(text, size, "rank %d (%sdirection %s)", request->awaited, tag, direction);
}

static lat_grid *grid_of(lat_request *const *requests, size_t count) {
  for (size_t i = 0; requests && i < count; i++)
    if (requests[i]) return requests[i]->grid;
  return NULL;
}

static void relax_for(const lat_request *request, lat_waiter *waiter) {
  waiter->describe = describe;
  waiter->subject = request;
  waiter->pace = &request->grid->pace;
  lat_grid_relax(waiter, request->polls_mpi);
}

/* So that a loop of tests advances the program's other messages, as a wait does. */
static void progress_for(const lat_request *request) {
  if (!request->polls_mpi) lat_grid_progress(request->grid);
}

lat_status lat_request_finish(lat_request *request) {
  lat_waiter waiter = {0};
  while (!is_done(request)) relax_for(request, &waiter);
  return request->status;
}

static lat_status retire(lat_request **request, lat_message_info *info) {
  if (info) *info = *request ? (*request)->info : nothing;
  if (!*request) return LAT_OK;
  lat_status status = (*request)->status;
  lat_request_free(request);
  return status;
}

static lat_status retire_all(lat_request **requests, size_t count, lat_message_info infos[]) {
  lat_status status = LAT_OK;
  for (size_t i = 0; i < count; i++)
    status = lat_first_failure(status, retire(&requests[i], infos ? &infos[i] : NULL));
  return status;
}

/* Advances every request, and gives one that is not done, if any. */
static lat_request *advance_all(lat_request **requests, size_t count) {
  lat_request *unfinished = NULL;
  for (size_t i = 0; i < count; i++)
    if (!is_done(requests[i]) && !unfinished) unfinished = requests[i];
  return unfinished;
}

/* Gives a request that is not done, unless `*index` is set to one that is, or all are null. */
static lat_request *advance_until_one(lat_request **requests, size_t count, size_t *index) {
  lat_request *unfinished = NULL;
  for (*index = 0; *index < count; ++*index) {
    if (!requests[*index]) continue;
    if (is_done(requests[*index])) return NULL;
    unfinished = requests[*index];
  }
  *index = LAT_NO_INDEX;
  return unfinished;
}

static lat_status retire_at(lat_request **requests, size_t index, lat_message_info *info) {
  lat_request *none = NULL;
  return retire(index == LAT_NO_INDEX ? &none : &requests[index], info);
}

lat_status lat_wait_all(lat_request **requests, size_t count, lat_message_info infos[]) {
  LAT_CALL(grid_of(requests, count));
  LAT_REQUIRE(requests || !count, "requests is NULL");
  lat_waiter waiter = {0};
  size_t first = 0;
  for (lat_request *unfinished; (unfinished = advance_all(requests + first, count - first));) {
    while (requests[first] != unfinished) first++;
    relax_for(unfinished, &waiter);
  }
  return retire_all(requests, count, infos);
}

lat_status lat_wait(lat_request **request, lat_message_info *info) {
  LAT_CALL(grid_of(request, 1));
  return lat_wait_all(request, 1, info);
}

lat_status lat_wait_any(lat_request **requests, size_t count, size_t *index,
                        lat_message_info *info) {
  LAT_CALL(grid_of(requests, count));
  LAT_REQUIRE(requests || !count, "requests is NULL");
  LAT_REQUIRE_SET(index);
  lat_waiter waiter = {0};
  for (lat_request *unfinished; (unfinished = advance_until_one(requests, count, index));)
    relax_for(unfinished, &waiter);
  return retire_at(requests, *index, info);
}

lat_status lat_test_all(lat_request **requests, size_t count, bool *done,
                        lat_message_info infos[]) {
  LAT_CALL(grid_of(requests, count));
  LAT_REQUIRE(requests || !count, "requests is NULL");
  LAT_REQUIRE_SET(done);
  lat_request *unfinished = advance_all(requests, count);
  *done = !unfinished;
  if (*done) return retire_all(requests, count, infos);
  progress_for(unfinished);
  return LAT_OK;
}

lat_status lat_test(lat_request **request, bool *done, lat_message_info *info) {
  LAT_CALL(grid_of(request, 1));
  return lat_test_all(request, 1, done, info);
}

lat_status lat_test_any(lat_request **requests, size_t count, bool *done, size_t *index,
                        lat_message_info *info) {
  LAT_CALL(grid_of(requests, count));
  LAT_REQUIRE(requests || !count, "requests is NULL");
  LAT_REQUIRE_SET(done);
  LAT_REQUIRE_SET(index);
  lat_request *unfinished = advance_until_one(requests, count, index);
  *done = !unfinished;
  if (*done) return retire_at(requests, *index, info);
  progress_for(unfinished);
  return LAT_OK;
}

lat_status lat_test_some(lat_request **requests, size_t count, size_t *completed, size_t indices[],
                         lat_message_info infos[]) {
  LAT_CALL(grid_of(requests, count));
  LAT_REQUIRE((requests && indices) || !count, "requests or indices is NULL");
  LAT_REQUIRE_SET(completed);
  lat_request *unfinished = advance_all(requests, count);
  if (unfinished) progress_for(unfinished);

  lat_status status = LAT_OK;
  size_t found = 0;
  for (size_t i = 0; i < count; i++) {
    if (!requests[i] || !requests[i]->done) continue;
    status = lat_first_failure(status, retire(&requests[i], infos ? &infos[found] : NULL));
    indices[found++] = i;
  }
  *completed = found || unfinished ? found : LAT_NO_INDEX;
  return status;
}

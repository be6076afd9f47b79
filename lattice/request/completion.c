/* The waits and tests of <latcomm/request.h>. */
#include "lattice/observe/call.h"
#include "lattice/request/request.h"

enum { BATCH_LENGTH = 128 };

/* Requests that are tested together by one MPI_Testsome. Separate calls of MPI_Test would each cost
 * a memory fence, and may each yield the core. */
typedef struct {
  int count;
  lat_request *requests[BATCH_LENGTH];
  MPI_Request handles[BATCH_LENGTH];
} batch;

static void test_batch(batch *tested) {
  int ended = 0, indices[BATCH_LENGTH];
  MPI_Status statuses[BATCH_LENGTH];
  int code = MPI_Testsome(tested->count, tested->handles, &ended, indices, statuses);
  if (code == MPI_SUCCESS || lat_error_is(code, MPI_ERR_IN_STATUS))
    for (int i = 0; i < ended; i++)
      lat_request_conclude(tested->requests[indices[i]],
                           code == MPI_SUCCESS ? code : statuses[i].MPI_ERROR, &statuses[i]);
  else
    for (int i = 0; i < tested->count; i++)
      lat_request_conclude(tested->requests[i], code, &(MPI_Status){0});
  tested->count = 0;
}

typedef enum { TESTS_ANY, TESTS_ALL, WAITS_FOR_ALL } purpose;

/* Advances each request once. Of those that only wait for MPI, the first is tested alone, and the
 * rest in batches. A test that finds its request unfinished drives MPI's progress for all. So if
 * the first is unfinished and the caller needs all, testing the rest would gain nothing. */
static void advance_all(lat_request **requests, size_t count, purpose goal) {
  batch pending;
  pending.count = 0;
  bool tested_one = false, hopeless = false;
  for (size_t i = 0; i < count; i++) {
    lat_request *request = requests[i];
    if (!request || request->done) continue;
    if (!request->conclude || (goal == WAITS_FOR_ALL && request->is_eager)) {
      lat_request_advance(request, true);
    } else if (!tested_one) {
      tested_one = true;
      hopeless = !lat_request_advance(request, false) && goal != TESTS_ANY;
    } else if (!hopeless) {
      pending.requests[pending.count] = request;
      pending.handles[pending.count] = request->mpi;
      if (++pending.count == BATCH_LENGTH) test_batch(&pending);
    }
  }
  if (pending.count) test_batch(&pending);
}

/* A list without the null requests that it starts with. */
typedef struct {
  lat_request **requests;
  size_t first, count;
  lat_grid *grid; /* of the first; NULL if all are null */
} list;

static inline list list_of(lat_request **requests, size_t count) {
  size_t first = 0;
  while (requests && first < count && !requests[first]) first++;
  return (list){requests, first, count, requests && first < count ? requests[first]->grid : NULL};
}

static inline size_t find(const list *l, bool done) {
  for (size_t i = l->first; i < l->count; i++)
    if (l->requests[i] && l->requests[i]->done == done) return i;
  return LAT_NO_INDEX;
}

/* Advances the requests, and gives one that is not done, if any. */
static inline lat_request *try_all(const list *l, purpose goal) {
  advance_all(l->requests + l->first, l->count - l->first, goal);
  size_t index = find(l, false);
  return index == LAT_NO_INDEX ? NULL : l->requests[index];
}

/* Gives a request that is not done, unless `*index` is set to one that is, or all are null. */
static inline lat_request *try_any(const list *l, size_t *index) {
  *index = find(l, true);
  if (*index != LAT_NO_INDEX || !l->grid) return NULL;
  lat_request *unfinished = try_all(l, TESTS_ANY);
  *index = find(l, true);
  return *index == LAT_NO_INDEX ? unfinished : NULL;
}

/* Prefers a request that another rank can end. Waiting for a receive from this rank itself makes it
 * fail, which is right only when no other request is left. */
static lat_request *worth_waiting_for(const list *l, lat_request *unfinished) {
  for (size_t i = l->first; unfinished->give_up && i < l->count; i++)
    if (l->requests[i] && !l->requests[i]->give_up) return l->requests[i];
  return unfinished;
}

/* A loop of tests advances the program's other messages, as a wait does. True if none is left. */
static bool end_test(const lat_request *unfinished) {
  if (unfinished && !unfinished->polls_mpi) lat_grid_progress(unfinished->grid);
  return !unfinished;
}

static inline lat_status retire(lat_request **request, lat_message_info *info) {
  if (info) *info = *request ? (*request)->info : (lat_message_info){.source = MPI_PROC_NULL};
  if (!*request) return LAT_OK;
  lat_request *ended = *request;
  lat_status status = ended->status;
  if (!ended->retire) {
    lat_request_free(request);
    return status;
  }
  *request = NULL;
  ended->lent = false;
  return ended->retire(ended);
}

static lat_status retire_all(lat_request **requests, size_t count, lat_message_info infos[]) {
  lat_status status = LAT_OK;
  for (size_t i = 0; i < count; i++)
    lat_keep_failure(&status, retire(&requests[i], infos ? &infos[i] : NULL));
  return status;
}

static lat_status retire_at(lat_request **requests, size_t index, lat_message_info *info) {
  lat_request *none = NULL;
  return retire(index == LAT_NO_INDEX ? &none : &requests[index], info);
}

lat_status lat_wait(lat_request **request, lat_message_info *info) {
  LAT_REQUIRE_SET(request);
  LAT_CALL_ON(*request, (*request)->grid);
  if (*request) lat_request_finish(*request);
  return retire(request, info);
}

lat_status lat_wait_all(lat_request **requests, size_t count, lat_message_info infos[]) {
  list l = list_of(requests, count);
  LAT_CALL(l.grid);
  LAT_REQUIRE(requests || !count, "requests is NULL");
  lat_waiter waiter = {0};
  for (lat_request *unfinished; (unfinished = try_all(&l, WAITS_FOR_ALL));) {
    while (requests[l.first] != unfinished) l.first++;
    lat_request_relax(unfinished, &waiter);
  }
  return retire_all(requests, count, infos);
}

lat_status lat_wait_any(lat_request **requests, size_t count, size_t *index,
                        lat_message_info *info) {
  list l = list_of(requests, count);
  LAT_CALL(l.grid);
  LAT_REQUIRE(requests || !count, "requests is NULL");
  LAT_REQUIRE_SET(index);
  lat_waiter waiter = {0};
  for (lat_request *unfinished; (unfinished = try_any(&l, index));)
    lat_request_relax(worth_waiting_for(&l, unfinished), &waiter);
  return retire_at(requests, *index, info);
}

lat_status lat_test_all(lat_request **requests, size_t count, bool *done,
                        lat_message_info infos[]) {
  list l = list_of(requests, count);
  LAT_CALL(l.grid);
  LAT_REQUIRE(requests || !count, "requests is NULL");
  LAT_REQUIRE_SET(done);
  *done = end_test(try_all(&l, TESTS_ALL));
  return *done ? retire_all(requests, count, infos) : LAT_OK;
}

lat_status lat_test(lat_request **request, bool *done, lat_message_info *info) {
  LAT_REQUIRE_SET(request);
  LAT_CALL_ON(*request, (*request)->grid);
  return lat_test_all(request, 1, done, info);
}

lat_status lat_test_any(lat_request **requests, size_t count, bool *done, size_t *index,
                        lat_message_info *info) {
  list l = list_of(requests, count);
  LAT_CALL(l.grid);
  LAT_REQUIRE(requests || !count, "requests is NULL");
  LAT_REQUIRE_SET(done);
  LAT_REQUIRE_SET(index);
  *done = end_test(try_any(&l, index));
  return *done ? retire_at(requests, *index, info) : LAT_OK;
}

lat_status lat_test_some(lat_request **requests, size_t count, size_t *completed, size_t indices[],
                         lat_message_info infos[]) {
  list l = list_of(requests, count);
  LAT_CALL(l.grid);
  LAT_REQUIRE((requests && indices) || !count, "requests or indices is NULL");
  LAT_REQUIRE_SET(completed);
  end_test(try_all(&l, TESTS_ANY));

  lat_status status = LAT_OK;
  size_t found = 0;
  for (size_t i = l.first; i < count; i++) {
    if (!requests[i] || !requests[i]->done) continue;
    lat_keep_failure(&status, retire(&requests[i], infos ? &infos[found] : NULL));
    indices[found++] = i;
  }
  *completed = l.grid ? found : LAT_NO_INDEX;
  return status;
}

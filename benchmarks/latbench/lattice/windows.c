/* One-sided access to the next rank's window, each access flushed or in a lock of its own. */
#include "groups.h"
#include "lattice/vectors.h"

typedef enum { PUT, GET, ACCUMULATE, FETCH_AND_ADD, LOCKED_PUT } access_kind;

typedef struct {
  access_kind kind;
  const vectors *on;
  double *exposed;
  lat_window *ours; /* or NULL, and */
  MPI_Win theirs;
  payload data;
} exposure;

enum { EXPOSED_SALT = 2 }; /* added to tell what a window held from what was sent to it */

/* Lets every rank see all loads, stores and accesses so far. */
static void settle(const exposure *job) {
  for (int side = 0; side < 2; side++) {
    if (job->ours)
      LAT_CHECK(lat_window_sync(job->ours));
    else
      MPI_Win_sync(job->theirs);
    if (side == 0) MPI_Barrier(job->on->comm);
  }
}

static void lock_all(const exposure *job) {
  if (job->ours)
    LAT_CHECK(lat_window_lock(job->ours, LAT_ALL_RANKS, LAT_LOCK_SHARED));
  else
    MPI_Win_lock_all(0, job->theirs);
}

static void unlock_all(void *state) {
  const exposure *job = state;
  if (job->ours)
    LAT_CHECK(lat_window_unlock(job->ours, LAT_ALL_RANKS));
  else
    MPI_Win_unlock_all(job->theirs);
}

static void synchronise(exposure *job) {
  MPI_Barrier(job->on->comm);
  if (job->kind == LOCKED_PUT) lock_all(job);
  settle(job);
  if (job->kind == LOCKED_PUT) unlock_all(job);
}

static void fill_window(void *state, int salt) {
  exposure *job = state;
  const vectors *on = job->on;
  synchronise(job);
  on->data.fill(on->data.state, salt);
  fill_known(job->exposed, on->count, on->rank, 0, salt + EXPOSED_SALT);
  synchronise(job);
}

static bool check_window(void *state, int salt) {
  exposure *job = state;
  const vectors *on = job->on;
  synchronise(job);
  bool right = true, fetches = job->kind == GET || job->kind == FETCH_AND_ADD;
  for (size_t i = 0; i < on->count; i++) {
    double held = known_value(on->rank, i, salt + EXPOSED_SALT);
    double sent = known_value(on->down, i, salt);
    bool adds = job->kind == ACCUMULATE || job->kind == FETCH_AND_ADD;
    right &= job->exposed[i] == (adds ? held + sent : job->kind == GET ? held : sent);
  }
  return right && (!fetches || holds_known(on->out, on->count, on->up, 0, salt + EXPOSED_SALT));
}

/* Only the origin's buffers: an owner that touched its window would race with the accesses. */
static void touch_origin(void *state) {
  const vectors *on = ((const exposure *)state)->on;
  on->data.touch(on->data.state);
}

static void library_access(void *plan) {
  const exposure *job = plan;
  const vectors *on = job->on;
  lat_window *window = job->ours;
  switch (job->kind) {
  case PUT: LAT_CHECK(lat_window_put(window, on->in, on->count, on->up, 0)); break;
  case GET: LAT_CHECK(lat_window_get(window, on->out, on->count, on->up, 0)); break;
  case ACCUMULATE:
    LAT_CHECK(lat_window_accumulate(window, on->in, on->count, LAT_SUM, on->up, 0));
    break;
  case FETCH_AND_ADD:
    LAT_CHECK(lat_window_fetch_and_op(window, on->in, on->out, LAT_SUM, on->up, 0));
    return;
  case LOCKED_PUT:
    LAT_CHECK(lat_window_lock(window, on->up, LAT_LOCK_EXCLUSIVE));
    LAT_CHECK(lat_window_put(window, on->in, on->count, on->up, 0));
    LAT_CHECK(lat_window_unlock(window, on->up));
    return;
  }
  LAT_CHECK(lat_window_flush(window, on->up));
}

static void mpi_access(void *plan) {
  const exposure *job = plan;
  const vectors *on = job->on;
  MPI_Win window = job->theirs;
  int n = (int)on->count;
  switch (job->kind) {
  case PUT: MPI_Put(on->in, n, MPI_DOUBLE, on->up, 0, n, MPI_DOUBLE, window); break;
  case GET: MPI_Get(on->out, n, MPI_DOUBLE, on->up, 0, n, MPI_DOUBLE, window); break;
  case ACCUMULATE:
    MPI_Accumulate(on->in, n, MPI_DOUBLE, on->up, 0, n, MPI_DOUBLE, MPI_SUM, window);
    break;
  case FETCH_AND_ADD:
    MPI_Fetch_and_op(on->in, on->out, MPI_DOUBLE, on->up, 0, MPI_SUM, window);
    break;
  case LOCKED_PUT:
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, on->up, 0, window);
    MPI_Put(on->in, n, MPI_DOUBLE, on->up, 0, n, MPI_DOUBLE, window);
    MPI_Win_unlock(on->up, window);
    return;
  }
  MPI_Win_flush(on->up, window);
}

static void release_window(void *state) {
  exposure *job = state;
  if (job->ours)
    cli_check(lat_window_destroy(&job->ours));
  else
    MPI_Win_free(&job->theirs);
}

/* Once its window is made. */
static void add_exposure(workload *work, const char *name, exposure *job) {
  workload_defer(work, release_window, job);
  if (job->kind != LOCKED_PUT) {
    lock_all(job);
    workload_defer(work, unlock_all, job);
  }
  job->data = (payload){job, fill_window, check_window, touch_origin, NULL};
  workload_add(work, name, job->ours ? ROLE_LIBRARY : ROLE_PEER, &job->data,
               job->ours ? library_access : mpi_access, job);
}

/* False where this MPI cannot make windows. */
static bool window_row(bench *run, access_kind kind, size_t bytes, bool user_memory) {
  static const char *const names[] = {"put", "get", "accumulate", "fetch-and-add", "locked put"};
  workload work = {.bytes = bytes};
  append(work.name, "%s of %zu B%s", names[kind], bytes, user_memory ? " malloc" : "");
  if (!bench_wants(run, &work)) return true;
  const vectors *on = make_vectors(&work, make_ring(&work), (vectors_desc){0});
  exposure ours = {.kind = kind, .on = on}, theirs = ours;
  lat_window_desc desc = {.type = LAT_F64, .count = on->count};
  if (user_memory) desc.data = workload_malloc(&work, bytes);
  if (lat_window_create(on->grid, &desc, &ours.ours) != LAT_OK) {
    bench_skip_group(run, lat_last_error());
    workload_release(&work);
    return false;
  }
  void *base = NULL;
  LAT_CHECK(lat_window_view(ours.ours, on->rank, sizeof(double), &base, &desc.count));
  ours.exposed = base;
  add_exposure(&work, "latcomm", &ours);

  if (user_memory) {
    base = workload_malloc(&work, bytes);
    MPI_Win_create(base, (MPI_Aint)bytes, sizeof(double), MPI_INFO_NULL, on->comm, &theirs.theirs);
  } else {
    /* MPICH 4.0 lays the ranks' windows end to end, and misses one that is not 16-byte aligned. */
    MPI_Win_allocate((MPI_Aint)(bytes + 15) / 16 * 16, sizeof(double), MPI_INFO_NULL, on->comm,
                     &base, &theirs.theirs);
  }
  theirs.exposed = base;
  add_exposure(&work, user_memory ? "win-create" : "win-allocate", &theirs);
  bench_measure(run, &work);
  return true;
}

void window_rows(bench *run) {
  static const size_t sizes[] = {8, 512, 32768, MOST_MESSAGE_BYTES};
  /* Some MPIs cannot expose the user's memory on one rank. */
  for (int user_memory = 0; user_memory <= (world_size() > 1); user_memory++)
    for (access_kind kind = PUT; kind <= LOCKED_PUT; kind++)
      for (int s = 0; s < (kind >= FETCH_AND_ADD ? 1 : COUNT_OF(sizes)); s++)
        if (!window_row(run, kind, sizes[s], user_memory)) return;
}

#include "stencil/engine/threads.h"

#include "lattice/core/cache.h"

/* These are weak, and so null if the program has no OpenMP runtime. The library links none itself,
 * because merely loading one may pin the process. The runtimes of GCC, LLVM and Intel all provide
 * GCC's calls. */
__attribute__((weak)) void GOMP_parallel(void (*work)(void *), void *data, unsigned threads,
                                         unsigned flags);
__attribute__((weak)) void GOMP_barrier(void);
__attribute__((weak)) int omp_get_thread_num(void);
__attribute__((weak)) int omp_get_num_threads(void);

enum { LEAST_SHARE_BYTES = LAT_ROUGHLY(4 << 10) };

int lat_usable_threads(int asked) { return asked > 1 && GOMP_parallel && GOMP_barrier ? asked : 1; }

static bool divides_well(int64_t count, int shares) {
  return count % shares == 0 || count >= 4 * (int64_t)shares;
}

/* Runs one thread's share of a copy. It splits the outermost loop that divides well, since the
 * program's own threads most likely split the array that way. Failing that, it splits the
 * contiguous run if that is long, or else the longest loop. */
static void run_share(lat_copy copy, char *to, const char *from, lat_copy_mode mode, int share,
                      int shares) {
  ptrdiff_t size = (ptrdiff_t)lat_type_size(copy.type);
  lat_loop run = {(int64_t)copy.run / size, size, size}, whole = {1, 0, 0}, *loop = &whole;
  if (copy.action == LAT_ACTION_NARROW) run.from = 2 * size;
  if (copy.action == LAT_ACTION_WIDEN) run.from = size / 2;
  for (lat_loop *other = copy.loops; other < copy.loops + copy.depth; other++) {
    if (!other->to) continue; /* its steps all add into the same sites, so threads would race */
    if (divides_well(other->count, shares) ||
        (!divides_well(loop->count, shares) && other->count > loop->count))
      loop = other;
  }
  if (!divides_well(loop->count, shares) && copy.run >= (size_t)shares * LAT_LEAST_STRING_COPY)
    loop = &run;

  int64_t first = loop->count * share / shares, end = loop->count * (share + 1) / shares;
  loop->count = end - first;
  if (loop == &run) copy.run = (size_t)(run.count * run.to);
  copy.buffered = false;
  if (end > first) lat_run_loop_nest(&copy, to + first * loop->to, from + first * loop->from, mode);
}

/* A copy that is too small for all threads goes to a few of them, and the next copy to the next
 * few. */
static void run_own_shares(const lat_thread_team *team) {
  int threads = omp_get_num_threads(), share = omp_get_thread_num();
  for (size_t i = 0; i < team->copies.count; i++) {
    const lat_copy *copy = &team->copies.items[i];
    int shares = (int)lat_min(threads, (int64_t)(1 + copy->bytes / LEAST_SHARE_BYTES));
    if (share < shares)
      run_share(*copy, lat_copy_target(copy, team->to), lat_copy_source(copy, team->to, team->from),
                team->mode, share, shares);
    share = (share + threads - shares) % threads;
  }
  GOMP_barrier();
}

typedef struct {
  lat_thread_team *team;
  void (*lead)(void *data);
  void *data;
} region;

static void take_part(void *data) {
  const region *r = data;
  if (omp_get_thread_num() == 0) {
    r->lead(r->data);
    r->team->copies.count = 0;
  }
  for (GOMP_barrier(); r->team->copies.count; GOMP_barrier()) run_own_shares(r->team);
}

void lat_lead_threads(lat_thread_team *team, void (*lead)(void *data), void *data) {
  team->is_open = true;
  GOMP_parallel(take_part, &(region){team, lead, data}, (unsigned)team->size, 0);
  team->is_open = false;
}

typedef struct {
  const lat_copies *copies;
  char *const *to, *const *from;
  lat_copy_options options;
} list;

static void hand_out(void *data) {
  const list *l = data;
  lat_thread_team *team = l->options.team;
  for (size_t first = 0, end = 1; first < l->copies->count; first = end++) {
    while (end < l->copies->count && !l->copies->items[end].waits) end++;
    lat_copies stage = {l->copies->items + first, end - first};
    if (lat_copied_bytes(&stage) < LAT_LEAST_SHARED_BYTES) {
      lat_run_copies_alone(&stage, l->to, l->from, l->options.mode);
      continue;
    }
    *team = (lat_thread_team){team->size, true, stage, l->to, l->from, l->options.mode};
    GOMP_barrier();
    run_own_shares(team);
  }
}

void lat_share_copies(const lat_copies *copies, char *const to[], char *const from[],
                      lat_copy_options options) {
  list l = {copies, to, from, options};
  if (options.team->is_open)
    hand_out(&l);
  else if (lat_copied_bytes(copies) >= LAT_LEAST_THREADED_BYTES)
    lat_lead_threads(options.team, hand_out, &l);
  else
    lat_run_copies_alone(copies, to, from, options.mode);
}

/* What the script `run` launches, each in the surroundings that it makes for it. */
#include "lattice/context/context.h"
#include "shm/memory/nameless.h"
#include "shm/memory/pages.h"
#include "tests/support/workout.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
int __real_memfd_create(const char *name, unsigned flags);

/* With ONLY_WINDOWS set, all shared memory has to come from MPI. */
int __wrap_memfd_create(const char *name, unsigned flags) {
  if (!getenv("ONLY_WINDOWS")) return __real_memfd_create(name, flags);
  errno = ENOSYS;
  return -1;
}
// NOLINTEND(bugprone-reserved-identifier)

static bool is_shared(lat_grid *grid, void *memory) {
  void *theirs = NULL;
  OK(lat_peer_memory(grid, memory, (world_rank + 1) % world_size, &theirs));
  return theirs;
}

static lat_grid *exercised_grid(void) {
  lat_grid *grid = torus_grid(0);
  work_out(grid, 2);
  work_out(grid, 20000);
  return grid;
}

MPI_TEST_ONCE(jobs, shares_memory, "") {
  lat_grid *grid = exercised_grid();
  cr_assert_gt(lat_grid_traffic(grid).shared_bytes, 0);
  OK(lat_grid_destroy(&grid));
}

MPI_TEST_ONCE(jobs, shares_nothing, "") {
  for (int again = 0; again < 2; again++) {
    lat_grid *grid = exercised_grid();
    cr_assert_eq(lat_grid_traffic(grid).shared_bytes, 0);
    OK(lat_grid_destroy(&grid));
  }
}

MPI_TEST_ONCE(jobs, outgrows_shared_memory, "") {
  lat_grid *grid = exercised_grid();
  void *memory = NULL;
  OK(lat_alloc(grid, 64 * MIB, &memory));
  cr_assert_not(is_shared(grid, memory));
  OK(lat_free(grid, memory));

  drill d = open_drill(grid, DRILL_HALO, 2 * MIB, true, 0);
  run_drill(&d, 2);
  /* Pooled buffers lie in nameless files, which need neither /dev/shm nor MPI's windows. */
  bool is_pooled = !getenv("ONLY_WINDOWS") && lat_nameless_backs_on_touch();
  lat_traffic traffic = lat_grid_traffic(grid);
  cr_assert_geq(is_pooled ? traffic.shared_bytes : traffic.mpi_bytes, 64 * MIB);
  close_drill(&d);

  OK(lat_alloc(grid, MIB, &memory));
  cr_assert(is_shared(grid, memory), "what fits is still shared");
  OK(lat_free(grid, memory));
  OK(lat_grid_destroy(&grid));
}

/* Each rank writes the last element of the next rank's part. */
static void use_window(lat_grid *grid, size_t count, bool is_shared) {
  lat_window *window = NULL;
  OK(lat_window_create(grid, &(lat_window_desc){LAT_I64, .shared = true, .count = count}, &window));
  cr_assert_eq(lat_window_is_shared(window), is_shared);
  int next = (world_rank + 1) % world_size;
  int64_t value = 7 + next;
  OK(lat_window_lock(window, next, LAT_LOCK_EXCLUSIVE));
  OK(lat_window_put(window, &value, 1, next, count - 1));
  OK(lat_window_unlock(window, next));
  OK(lat_barrier(grid));
  OK(lat_window_lock(window, world_rank, LAT_LOCK_SHARED));
  OK(lat_window_get(window, &value, 1, world_rank, count - 1));
  OK(lat_window_unlock(window, world_rank));
  cr_assert_eq(value, 7 + world_rank);
  OK(lat_window_destroy(&window));
}

static size_t mapped_bytes(void) {
  char line[128];
  FILE *file = fopen("/proc/self/statm", "re");
  cr_assert(file && fgets(line, sizeof line, file));
  fclose(file);
  return strtoull(line, NULL, 10) * lat_page_size();
}

/* Only the last rank has the limit. Its own 48 MiB fit, but not those of all ranks. */
static void outgrow_limit(int resource, size_t bytes) {
  struct rlimit before;
  cr_assert_eq(getrlimit(resource, &before), 0);
  if (world_rank == world_size - 1)
    cr_assert_eq(setrlimit(resource, &(struct rlimit){bytes, before.rlim_max}), 0);
  lat_grid *grid = exercised_grid();
  void *memory = NULL;
  OK(lat_alloc(grid, 48 * MIB, &memory));
  cr_assert_not(is_shared(grid, memory));
  OK(lat_free(grid, memory));
  use_window(grid, 48 * MIB / sizeof(int64_t), false);
  use_window(grid, 100, true);
  OK(lat_grid_destroy(&grid));
  cr_assert_eq(setrlimit(resource, &before), 0);
}

MPI_TEST_ONCE(jobs, outgrows_address_space, "") {
  outgrow_limit(RLIMIT_AS, mapped_bytes() + 140 * MIB);
}

MPI_TEST_ONCE(jobs, outgrows_file_size, "") { outgrow_limit(RLIMIT_FSIZE, 64 * MIB); }

/* A huge page can map a file only where the address and the offset are alike modulo its size. */
MPI_TEST_ONCE(jobs, maps_memory_for_huge_pages, "") {
  lat_grid *grid = exercised_grid();
  void *memory = NULL;
  OK(lat_alloc(grid, 8 * MIB, &memory));
  for (int i = 0; i < grid->arena.segment_count; i++)
    cr_assert(grid->arena.segments[i].is_own_view);

  FILE *maps = fopen("/proc/self/maps", "re");
  cr_assert_not_null(maps);
  uintptr_t start = 0, end = 0;
  char line[1024], *rest = line;
  while (end <= (uintptr_t)memory && fgets(line, sizeof line, maps)) {
    start = strtoull(line, &rest, 16);
    end = strtoull(rest + 1, &rest, 16);
  }
  fclose(maps);
  cr_assert_eq((start - strtoull(rest + sizeof "rw-s", NULL, 16)) % LAT_HUGE_PAGE, 0);
  OK(lat_free(grid, memory));
  OK(lat_grid_destroy(&grid));
}

static size_t free_bytes(void) {
  struct statvfs space;
  cr_assert_eq(statvfs("/dev/shm", &space), 0);
  return space.f_bavail * space.f_frsize;
}

/* Every grid's segments have spare room, which each could back without making a new window. */
MPI_TEST_ONCE(jobs, leaves_mpi_its_room, "") {
  enum { GRIDS = 8, PIECES = 16 };
  lat_grid *grids[GRIDS];
  void *pieces[GRIDS][PIECES];
  for (int i = 0; i < GRIDS; i++) grids[i] = torus_grid(0);
  for (int piece = 0; piece < PIECES; piece++)
    for (int i = 0; i < GRIDS; i++) OK(lat_alloc(grids[i], MIB / 4, &pieces[i][piece]));
  cr_assert_geq(free_bytes(), 30 * MIB);
  for (int i = 0; i < GRIDS; i++) {
    work_out(grids[i], 20000);
    for (int piece = 0; piece < PIECES; piece++) OK(lat_free(grids[i], pieces[i][piece]));
  }
  for (int i = 0; i < GRIDS; i++) OK(lat_grid_destroy(&grids[i]));
}

/* The space comes back when the file is closed. */
static int fill_disk(void) {
  cr_assert_leq(free_bytes(), 256 * MIB, "/dev/shm is not the small one of this test");
  int file = open("/dev/shm", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
  static char zeros[1 << 16];
  while (write(file, zeros, sizeof zeros) > 0) continue;
  cr_assert_eq(errno, ENOSPC);
  return file;
}

MPI_TEST_ONCE(jobs, survives_a_full_disk, "") {
  lat_grid *grid = exercised_grid();
  drill older[DRILL_KINDS]; /* the exchange needs pages of the pool that are not backed yet */
  for (drill_kind kind = 0; kind < DRILL_KINDS; kind++)
    older[kind] = open_drill(grid, kind, 200000, kind != DRILL_EXCHANGE, 1);
  int filler = world_rank == 0 ? fill_disk() : -1;
  MPI_Barrier(MPI_COMM_WORLD);

  for (drill_kind kind = 0; kind < DRILL_KINDS; kind++) run_drill(&older[kind], 3);
  work_out(grid, 20000);
  lat_grid *later = exercised_grid();
  cr_assert_eq(lat_grid_traffic(later).shared_bytes, 0);
  OK(lat_grid_destroy(&later));

  if (filler >= 0) close(filler);
  void *memory = NULL;
  OK(lat_alloc(grid, 8 * MIB, &memory));
  cr_assert(is_shared(grid, memory), "sharing resumes once there is room");
  OK(lat_free(grid, memory));
  for (drill_kind kind = 0; kind < DRILL_KINDS; kind++) close_drill(&older[kind]);
  OK(lat_grid_destroy(&grid));
}

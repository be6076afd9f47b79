/* What a node of 64 ranks costs each of them: counted, not timed. */
#include "lattice/collective/team.h"
#include "lattice/context/context.h"
#include "shm/memory/pages.h"
#include "tests/support/harness.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

static lat_grid *ring_with_nodes_of(int node_size) {
  lat_grid *grid = NULL;
  lat_grid_desc desc = {.ndims = 1, .periodic = {true}, .node_size = node_size};
  OK(lat_grid_create(MPI_COMM_WORLD, &desc, &grid));
  return grid;
}

/* Those that are backed: a table for each rank of the node is reserved, but backed only if used. */
static size_t own_shared_bytes(const lat_grid *grid) {
  size_t bytes = 0;
  for (int s = 0; s < grid->arena.segment_count; s++) {
    const lat_segment *segment = &grid->arena.segments[s];
    for (size_t at = 0; at < segment->part_bytes; at += lat_page_size()) {
      unsigned char resident = 0;
      CHECK(mincore(segment->part + at, 1, &resident) == 0, "mincore failed");
      bytes += resident % 2 * lat_page_size();
    }
  }
  return bytes;
}

static bool is_mapped(const void *address) {
  uint64_t entry = 0;
  int map = open("/proc/self/pagemap", O_RDONLY);
  off_t place = (off_t)((uintptr_t)address / lat_page_size() * sizeof entry);
  CHECK(pread(map, &entry, sizeof entry, place) == sizeof entry, "cannot read the page map");
  close(map);
  return entry >> 63;
}

/* Shared pages keep their contents when unmapped, and come back when this rank looks at them. */
static int peers_watched_in_a_barrier(lat_grid *grid) {
  const lat_mailbox *mailbox = &grid->collectives->everyone.mailbox;
  for (int i = 0; i < 2 * mailbox->size; i++) { /* up the tree, and down */
    char *slot = (char *)lat_mailbox_slot(mailbox, i / 2, mailbox->round + 1 + i % 2);
    madvise(lat_align_down(slot, lat_page_size()), lat_page_size(), MADV_DONTNEED);
  }
  OK(lat_barrier(grid));
  int watched = 0;
  for (int member = 0; member < mailbox->size; member++)
    watched += member != mailbox->me &&
               (is_mapped(lat_mailbox_slot(mailbox, member, mailbox->round - 1)) ||
                is_mapped(lat_mailbox_slot(mailbox, member, mailbox->round)));
  return watched;
}

/* Each rank is on three lines, and so in five mailboxes. */
MPI_TEST_ONCE(crowd, a_grid_backs_only_what_its_calls_use, "8") {
  lat_grid *grid = NULL;
  OK(lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){.ndims = 3}, &grid));
  for (int round = 0; round < 20; round++) {
    OK(lat_sum_one(grid, &(double){1}));
    for (int axis = 0; axis < 3; axis++)
      OK(lat_allreduce_along(grid, axis, &(double){1}, 1, LAT_F64, LAT_SUM));
  }
  cr_assert_eq(grid->arena.segment_count, 1);
  cr_assert_leq(grid->arena.segments[0].bytes, (size_t)world_size * (13 << 20));
  if (lat_nameless_backs_on_touch()) cr_assert_leq(own_shared_bytes(grid), 64 * lat_page_size());
  OK(lat_grid_destroy(&grid));
}

MPI_TEST_ONCE(crowd, memory_and_steps_do_not_grow_with_the_node, "64") {
  lat_grid *half = ring_with_nodes_of(32), *whole = ring_with_nodes_of(64);
  cr_assert_eq(whole->collectives->everyone.mailbox.size, 64);
  OK(lat_sum_one(half, &(double){1})); /* until they are used, they back nothing */
  OK(lat_sum_one(whole, &(double){1}));
  size_t sums_on_one_node =
      LAT_NONBLOCKING_MAILBOXES * lat_mailbox_region_size(lat_nonblocking_bytes(64));
  cr_assert_gt(own_shared_bytes(half), 0);
  cr_assert_leq(own_shared_bytes(whole), own_shared_bytes(half) + sums_on_one_node);

  int watched = peers_watched_in_a_barrier(whole);
  int depth = whole->collectives->everyone.trees[LAT_BY_LOCALITY].depth;
  cr_assert(depth <= 4 && watched >= 1 && watched <= (LAT_TREE_RADIX - 1) * depth,
            "rank %d watched %d", world_rank, watched);
  OK(lat_grid_destroy(&half));
  OK(lat_grid_destroy(&whole));
}

#include "tests/support/harness.h"

#include <criterion/hooks.h>
#include <criterion/internal/ordered-set.h>
#include <criterion/stats.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int world_rank, world_size;
test_route route;
int thread_level = MPI_THREAD_SINGLE;

static const char *const route_names[] = {"shared memory", "MPI only", "split nodes"};

void run_under_mpi(void (*body)(void), bool every_route) {
  int provided = 0;
  ignore_leaks(true);
  MPI_Init_thread(NULL, NULL, thread_level, &provided);
  ignore_leaks(false);
  cr_assert_geq(provided, thread_level);
  MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
  MPI_Comm_size(MPI_COMM_WORLD, &world_size);
  for (route = ROUTE_SHARED; route <= (every_route ? ROUTE_SPLIT_NODE : ROUTE_SHARED); route++) {
    setenv("LATCOMM_SHM", route == ROUTE_MPI_ONLY ? "off" : "", true);
    setenv("LATCOMM_NODE_SIZE", route == ROUTE_SPLIT_NODE ? "2" : "", true);
    if (world_rank == 0) fprintf(stderr, "route: %s\n", route_names[route]);
    body();
    MPI_Barrier(MPI_COMM_WORLD);
  }
  cr_assert_not(finds_leaks());
  MPI_Finalize();
}

void assert_status(lat_status got, lat_status expected, const char *words, const char *file,
                   int line) {
  CHECK(got == expected && strstr(lat_last_error(), words),
        "%s:%d: rank %d: expected status %d \"%s\", got %d \"%s\"", file, line, world_rank,
        expected, words, got, got == LAT_OK ? "" : lat_last_error());
}

void allow_messages_that_are_too_long(void) {
#ifdef MPICH_VERSION
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
#endif
}

lat_grid *ring_grid(void) {
  lat_grid *grid = NULL;
  OK(lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){.ndims = 1, .periodic = {true}}, &grid));
  return grid;
}

uint64_t random_below(uint64_t *state, uint64_t limit) {
  *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
  uint64_t mixed = (*state ^ *state >> 32) * UINT64_C(0xd6e8feb86659fd93);
  return (mixed ^ mixed >> 32) % limit;
}

void random_stall(uint64_t *state) {
  uint64_t draw = random_below(state, 1000);
  if (draw == 0) usleep(300);
  if (draw >= 100) return;
  for (volatile uint64_t spins = random_below(state, 5000); spins;) spins--;
}

static unsigned char pattern_at(size_t position, uint64_t seed) {
  return (unsigned char)(((position + 1) * UINT64_C(0x9e3779b97f4a7c15) +
                          seed * UINT64_C(0xd6e8feb86659fd93)) >>
                         56);
}

void fill_pattern(void *data, size_t bytes, uint64_t seed) {
  for (size_t i = 0; i < bytes; i++) ((unsigned char *)data)[i] = pattern_at(i, seed);
}

bool has_pattern(const void *data, size_t bytes, uint64_t seed) {
  unsigned char differences = 0;
  for (size_t i = 0; i < bytes; i++)
    differences |= ((const unsigned char *)data)[i] ^ pattern_at(i, seed);
  return !differences;
}

static size_t tests_passed, tests_failed;

ReportHook(POST_ALL)(struct criterion_global_stats *stats) {
  tests_passed = stats->tests_passed;
  tests_failed = stats->tests_failed;
}

/* A line "suite/name RANKS..." for each test, from which ctest makes its launches. */
static void list_launches(struct criterion_test_set *tests) {
  for (struct criterion_ordered_set_node *at = tests->suites->first; at; at = at->next) {
    const struct criterion_suite_set *suite = (const void *)(at + 1);
    if (!suite->tests) continue;
    FOREACH_SET(struct criterion_test * test, suite->tests) {
      const char *ranks = test->data->description;
      printf("%s/%s %s\n", test->category, test->name, ranks ? ranks : "");
    }
  }
}

int main(int argc, char **argv) {
  struct criterion_test_set *tests = criterion_initialize();
  bool succeeded = true;
  if (argc == 2 && strcmp(argv[1], "--list-launches") == 0) {
    list_launches(tests);
  } else if (criterion_handle_args(argc, argv, true)) {
    /* Criterion is content with a filter that matches nothing. */
    succeeded = criterion_run_all_tests(tests) && tests_passed == 1 && tests_failed == 0;
  }
  criterion_finalize(tests);
  return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}

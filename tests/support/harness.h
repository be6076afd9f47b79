/* Criterion tests that run under mpirun. */
#ifndef TEST_HARNESS_H
#define TEST_HARNESS_H

#include <criterion/criterion.h>
#include <latcomm.h>

typedef enum { ROUTE_SHARED, ROUTE_MPI_ONLY, ROUTE_SPLIT_NODE } test_route;

/* Of MPI_COMM_WORLD, and the route that the environment selects for the running body. */
extern int world_rank, world_size;
extern test_route route;

/** What run_under_mpi asks of MPI. */
extern int thread_level;

void run_under_mpi(void (*body)(void), bool every_route);

#define DEFINE_MPI_TEST(suite, name, ranks, every_route)                                           \
  static void suite##_##name##_body(void);                                                         \
  Test(suite, name, .description = (ranks)) { run_under_mpi(suite##_##name##_body, every_route); } \
  static void suite##_##name##_body(void)

/** ctest launches it on each of the rank counts in the string `ranks`. The body runs once by each
 *  route: the default, LATCOMM_SHM=off and LATCOMM_NODE_SIZE=2. */
#define MPI_TEST(suite, name, ranks) DEFINE_MPI_TEST(suite, name, ranks, true)

/** The same, by the default route only. A plain Criterion Test runs without MPI. */
#define MPI_TEST_ONCE(suite, name, ranks) DEFINE_MPI_TEST(suite, name, ranks, false)

#define ALL_RANK_COUNTS "1 2 3 4 8"

/** Prints what has leaked so far. Always false without AddressSanitizer. */
bool finds_leaks(void);

/** Of what this thread allocates meanwhile: MPI_Init leaks through the C library. */
void ignore_leaks(bool ignore);

void assert_status(lat_status got, lat_status expected, const char *words, const char *file,
                   int line);

#define OK(call) assert_status(call, LAT_OK, "", __FILE__, __LINE__)

/** The call returns `status`, and lat_last_error contains `words`. */
#define FAILS(call, status, words) assert_status(call, status, words, __FILE__, __LINE__)

/** cr_assert for loops: Criterion is slow to report even an assertion that holds. */
#define CHECK(condition, ...)                                                                      \
  do {                                                                                             \
    if (!(condition)) cr_assert_fail(__VA_ARGS__);                                                 \
  } while (0)

/** MPICH gives the error of a request to the handler of MPI_COMM_WORLD, or of MPI_COMM_SELF. */
void allow_messages_that_are_too_long(void);

/** A periodic line of all ranks. */
lat_grid *ring_grid(void);

/** A seeded stream: a value below `limit`. */
uint64_t random_below(uint64_t *state, uint64_t limit);

/** Sleeps or spins for up to some tens of microseconds, now and then. */
void random_stall(uint64_t *state);

/** Bytes that depend on `seed` and on their position. */
void fill_pattern(void *data, size_t bytes, uint64_t seed);
bool has_pattern(const void *data, size_t bytes, uint64_t seed);

#endif

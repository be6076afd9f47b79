/* Seeded random halos and transfers on the host. */
#include "tests/stencil/cases.h"

MPI_TEST(random, halos, ALL_RANK_COUNTS) {
  for (int i = 0; i < case_count(240 / (world_size + 1)); i++) {
    start_case(i);
    try_halo(false);
  }
}

/* Large enough for offers, MPI datatypes and threads. */
MPI_TEST(random, large_halos, "2 3") {
  for (int i = 0; i < case_count(8); i++) {
    start_case(500 + i);
    try_halo(true);
  }
}

MPI_TEST(random, transfers, ALL_RANK_COUNTS) {
  for (int i = 0; i < case_count(120 / (world_size + 1)); i++) {
    start_case(i);
    try_transfer(i % 6 == 5);
  }
}

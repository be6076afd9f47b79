/* Faces across the fastest axis of a large array are copied with prefetches, if that is faster. */
#include "stencil/objects/halo.h"
#include "tests/stencil/oracle.h"

enum { ROUNDS = LAT_SECOND_TRIAL };

typedef struct {
  bool first, last;
  int rounds; /* with prefetches */
} prefetching;

/* The tuner finds the way `slowed` to take a second longer than it does. */
static prefetching run_halo(int64_t rows, int slowed) {
  lattice l = open_lattice((lat_grid_desc){2, {0, 1}, .periodic = {true, true}},
                           (lat_domain_desc){.extent = {90 * (int64_t)world_size, rows}});
  lat_field_desc desc = {LAT_F64, .ghost_low = {2, 1}, .ghost_high = {2, 1}};
  sample s = open_sample(&l, desc, USER_DENSE, 0);
  lat_halo *halo = NULL;
  OK(lat_halo_create(&(lat_halo_desc){&s.field, 1, .shape = LAT_BOX}, &halo));
  halo->plan->copy_tuner.handicaps[slowed] = 1;
  prefetching seen = {0};
  for (int round = 0; round < ROUNDS; round++) {
    bool checks = round == 0 || round == ROUNDS - 1;
    if (checks) stamp_sample(&s, NULL, round);
    OK(lat_halo_exchange(halo));
    if (checks) check_halo(&s, LAT_BOX, NULL, round);
    seen.last = halo->plan->options.mode.prefetches;
    if (round == 0) seen.first = seen.last;
    seen.rounds += halo->plan->options.mode.prefetches;
  }
  OK(lat_halo_destroy(&halo));
  close_sample(&s);
  close_lattice(&l);
  return seen;
}

MPI_TEST_ONCE(prefetch, a_large_array_starts_with_it_and_keeps_the_faster_way, "1 2") {
  prefetching kept = run_halo(6000, LAT_DOES_NOT_PREFETCH);
  cr_assert(kept.first && kept.last);
  prefetching dropped = run_halo(6000, LAT_PREFETCHES);
  cr_assert(dropped.first && !dropped.last);
  cr_assert_eq(run_halo(600, LAT_DOES_NOT_PREFETCH).rounds, 0);
}

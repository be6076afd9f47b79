#include "tests/support/workout.h"

#ifdef __SANITIZE_ADDRESS__
/* Many, since a stale copy of one handle may still lie on the stack. */
MPI_TEST_ONCE(leaks, the_suppressions_do_not_hide_the_librarys, "1") {
  lat_grid *grid = torus_grid(0);
  uintptr_t hidden[20];
  for (int i = 0; i < 20; i++) {
    lat_domain *domain = NULL;
    OK(lat_domain_create(grid, &(lat_domain_desc){.extent = {1, 1}}, &domain));
    hidden[i] = ~(uintptr_t)domain;
  }
  cr_assert(finds_leaks());
  for (int i = 0; i < 20; i++) OK(lat_domain_destroy(&(lat_domain *){(lat_domain *)~hidden[i]}));
  OK(lat_grid_destroy(&grid));
}
#endif

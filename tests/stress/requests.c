/* Everything that can be in flight, waited for in one list. */
#include "tests/support/workout.h"

MPI_TEST(one_wait, serves_plans_links_channels_exchanges_and_sums, "1 2 4") {
  lat_grid *grid = torus_grid(0);
  for (int variant = 0; variant < 4; variant++) {
    drill drills[DRILL_KINDS];
    for (int kind = 0; kind < DRILL_KINDS; kind++)
      drills[kind] = open_drill(grid, kind, variant / 2 ? 20000 : 2, variant % 2, kind);
    for (int round = 0; round < 6; round++) {
      lat_request *requests[DRILL_KINDS];
      for (int kind = 0; kind < DRILL_KINDS; kind++) {
        begin_drill(&drills[kind]);
        requests[kind] = request_of_drill(&drills[kind]);
      }
      FAILS(lat_halo_complete(drills[DRILL_HALO].halo), LAT_ERR_STATE, "a request was made");
      FAILS(lat_links_complete(drills[DRILL_LINKS].links), LAT_ERR_STATE, "a request was made");
      if (round % 2) OK(lat_wait_all(requests, DRILL_KINDS, NULL));
      for (size_t index = 0; index != LAT_NO_INDEX;) {
        OK(lat_wait_any(requests, DRILL_KINDS, &index, NULL));
        if (index != LAT_NO_INDEX) finish_drill(&drills[index]);
      }
      for (int kind = 0; kind < DRILL_KINDS; kind++) finish_drill(&drills[kind]);
    }
    FAILS(lat_halo_request(drills[DRILL_HALO].halo, &(lat_request *){NULL}), LAT_ERR_STATE,
          "not in flight");
    for (int kind = 0; kind < DRILL_KINDS; kind++) close_drill(&drills[kind]);
  }
  OK(lat_grid_destroy(&grid));
}

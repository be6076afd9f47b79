/* MPI fails in a round of a plan or of links. */
#include "tests/faults/shim.h"
#include "tests/support/workout.h"

static lat_status run_links(lat_links *links) {
  lat_status status = lat_links_begin(links);
  for (int link = 0; status == LAT_OK && lat_links_send_buffer(links, link); link++)
    status = lat_links_post(links, link);
  return status == LAT_OK ? lat_links_complete(links) : status;
}

static lat_status run_round(const drill *d) {
  return d->halo       ? lat_halo_exchange(d->halo)
         : d->transfer ? lat_transfer_run(d->transfer)
                       : run_links(d->links);
}

/* Both ranks fail in the same call, since one that failed alone would leave the other waiting. */
MPI_TEST_ONCE(injected, a_round_that_fails_in_mpi_ends_and_can_be_destroyed, "2") {
  const drill_kind kinds[] = {DRILL_HALO, DRILL_TRANSFER, DRILL_LINKS};
  lat_grid *grid = torus_grid(1);
  for (int i = 0; i < 3; i++)
    for (long call = 1; call <= 3; call++) {
      drill d = open_drill(grid, kinds[i], 2, true, 1);
      shim.countdown = call;
      lat_status status = run_round(&d);
      shim.countdown = 0;
      FAILS(status, LAT_ERR_MPI, "failed");
      if (!d.links) FAILS(run_round(&d), LAT_ERR_STATE, "MPI failed in an earlier round");
      close_drill(&d);

      d = open_drill(grid, kinds[i], 2, true, 1); /* gets none of the messages that are left over */
      run_drill(&d, 3);
      close_drill(&d);
    }
  OK(lat_grid_destroy(&grid));
}

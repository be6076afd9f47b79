/* Halos through MPI whose ranks choose differently how to send them. */
#include "lattice/transport/protocol.h"
#include "lattice/transport/tuner.h"
#include "tests/stencil/oracle.h"

#include <string.h>

/* Uneven blocks, so that some faces are short of the pieces that others need. One rank in five
 * remembers nothing, and goes through a trial beside ranks that each hold to another way. */
static void exchange_among_disagreeing_tuners(int first_way, int64_t ghosts_below) {
  int columns = world_size % 2 ? 1 : 2, rows = world_size / columns;
  lat_domain_desc domain = {.extent = {4200, 2 * (int64_t)rows}};
  static const int64_t uneven[] = {4000, 200};
  if (columns == 2) domain.counts[0] = uneven;
  lattice l = open_lattice(
      (lat_grid_desc){2, {columns, rows}, .periodic = {true, true}, .shm = LAT_OFF}, domain);
  lat_protocols *protocols = l.grid->protocols;
  memset(protocols->remembered, (first_way + world_rank) % (LAT_MOST_WAYS + 1),
         sizeof protocols->remembered);
  lat_field_desc desc = {LAT_F64, .ghost_low = {1, (int)ghosts_below}, .ghost_high = {1, 2}};
  sample s = open_sample(&l, desc, world_rank % 2 ? USER_STRIDED : USER_DENSE, first_way);
  lat_halo *halo = NULL;
  OK(lat_halo_create(&(lat_halo_desc){&s.field, 1, .shape = LAT_BOX}, &halo));
  uint64_t state = world_rank;
  for (int round = 0; round < 14; round++) {
    stamp_sample(&s, NULL, round);
    OK(lat_halo_begin(halo));
    random_stall(&state);
    /* Either end finishes while the other is blocked in MPI. */
    if ((world_rank + round) % 2) MPI_Barrier(MPI_COMM_WORLD);
    OK(lat_halo_complete(halo));
    if ((world_rank + round) % 2 == 0) MPI_Barrier(MPI_COMM_WORLD);
    check_halo(&s, LAT_BOX, NULL, round);
    if (round % 5 == 4) check_reverse(&s, halo, LAT_BOX, NULL, LAT_SUM);
  }
  OK(lat_halo_destroy(&halo));
  close_sample(&s);
  close_lattice(&l);
}

MPI_TEST_ONCE(pieces, halos_hold_when_tuners_disagree, "3 6") {
  for (int way = 0; way <= LAT_MOST_WAYS; way++) exchange_among_disagreeing_tuners(way, way % 2);
}

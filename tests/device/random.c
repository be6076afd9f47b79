/* The random halos and transfers of the stencil tests, with their fields on devices. */
#include "tests/device/watched.h"
#include "tests/stencil/cases.h"

/* MPI takes device addresses in every other case, and now and then on some ranks only. */
static void try_on_devices(void (*try_case)(bool large), int count) {
  for (int i = 0; i < 2; i++) case_devices[i] = open_device(i, LAT_DEVICE_CUDA);
  long launches = calls.launches;
  for (int i = 0; i < case_count(count); i++) {
    start_case(700 + i);
    make_mpi_gpu_aware(i % 2 && (i % 6 != 1 || world_rank % 2));
    try_case(i % 15 == 14);
    CHECK(!calls.held, "%s: %ld blocks are left on the devices", oracle_context, calls.held);
  }
  cr_assert_gt(calls.launches, launches + count);
  for (int i = 0; i < 2; i++) OK(lat_device_destroy(&case_devices[i]));
}

MPI_TEST(device, random_halos, "1 2 4") { try_on_devices(try_halo, 160 / (world_size + 1)); }

MPI_TEST(device, random_transfers, "1 3") { try_on_devices(try_transfer, 120 / (world_size + 1)); }

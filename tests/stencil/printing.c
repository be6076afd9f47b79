/* What the library reads and prints, under the program's locale and on its streams. */
#include "lattice/context/context.h"
#include "tests/support/folder.h"

#include <locale.h>
#include <string.h>

/* Compiled here, since a machine need have no such locale installed. */
static void use_decimal_comma(void) {
  FILE *source = fopen("source", "we");
  cr_assert(source);
  fputs("LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \"\"\ngrouping -1\nEND LC_NUMERIC\n",
        source);
  fclose(source);
  /* Its status is 1 for the categories left out. */
  cr_assert(system("localedef -c -i source ./comma 2>/dev/null") >= 0); // NOLINT(cert-env33-c)
  setenv("LOCPATH", folder, 1);
  ignore_leaks(true); /* the C library keeps its search path */
  cr_assert(setlocale(LC_NUMERIC, "comma"), "localedef made no locale");
  ignore_leaks(false);
}

static void report_a_halo(lat_grid *grid, FILE *stream) {
  lat_domain *domain = NULL;
  lat_field *field = NULL;
  lat_halo *halo = NULL;
  OK(lat_domain_create(grid, &(lat_domain_desc){.extent = {8}}, &domain));
  OK(lat_field_create(domain, &(lat_field_desc){LAT_F64, .ghost_low = {1}}, &field));
  OK(lat_halo_create(&(lat_halo_desc){.fields = &field, .field_count = 1}, &halo));
  OK(lat_halo_exchange(halo));
  OK(lat_grid_report(grid, stream));
  OK(lat_halo_destroy(&halo));
  OK(lat_field_destroy(&field));
  OK(lat_domain_destroy(&domain));
}

MPI_TEST_ONCE(printing, numbers_keep_their_decimal_point, "2") {
  enter_new_folder();
  if (world_rank == 0) use_decimal_comma();
  lat_grid *grid = NULL;
  FAILS(lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){1, .stall_seconds = -0.5}, &grid),
        LAT_ERR_ARGUMENT, "is -0.5");
  setenv("LATCOMM_STALL", "100.5", 1);
  grid = ring_grid();
  cr_assert_eq(grid->desc.stall_seconds, 100.5);
  char text[4096] = "";
  FILE *stream = fmemopen(text, sizeof text - 1, "w");
  report_a_halo(grid, stream);
  fprintf(stream, "the program's own %.1f", 0.5);
  fclose(stream);
  if (world_rank == 0) cr_assert(strstr(text, " 0.000000") && strstr(text, "own 0,5"), "%s", text);
  OK(lat_grid_destroy(&grid));
  remove_folder();
}

MPI_TEST_ONCE(printing, a_report_that_is_lost_fails_on_every_rank, "2") {
  lat_grid *grid = ring_grid();
  FILE *full = fopen("/dev/full", "we");
  FAILS(lat_grid_report(grid, full), LAT_ERR_IO, "cannot write the report");
  fclose(full);
  OK(lat_grid_destroy(&grid));
}

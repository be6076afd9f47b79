/* Saves a field and one of its planes in run.h5, with run.xdmf beside it, and reads the field back.
 * Then it restarts from the last record of a series. */
#include <latcomm.h>

/* In place of another program: three records of zeros, as a field with time for its last axis. */
static void write_series(void) {
  lat_grid *grid;
  lat_domain *domain;
  lat_field *series;
  lat_file *file;
  LAT_CHECK(lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){.ndims = 4}, &grid));
  LAT_CHECK(lat_domain_create(grid, &(lat_domain_desc){.extent = {32, 24, 16, 3}}, &domain));
  LAT_CHECK(lat_field_create(domain, &(lat_field_desc){.type = LAT_F64}, &series));
  LAT_CHECK(lat_file_open(grid, "restart.h5", LAT_FILE_REPLACE, &file));
  LAT_CHECK(lat_field_write_dataset(series, file, "u", NULL));
  LAT_CHECK(lat_file_commit(&file));
  LAT_CHECK(lat_field_destroy(&series));
  LAT_CHECK(lat_domain_destroy(&domain));
  LAT_CHECK(lat_grid_destroy(&grid));
}

int main(int argc, char **argv) {
  lat_grid *grid;
  lat_domain *domain;
  lat_field *u;
  LAT_CHECK(lat_init(&argc, &argv));
  LAT_CHECK(lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){.ndims = 3}, &grid));
  LAT_CHECK(lat_domain_create(grid, &(lat_domain_desc){.extent = {32, 24, 16}}, &domain));
  LAT_CHECK(lat_field_create(domain, &(lat_field_desc){.type = LAT_F64}, &u));
  double *site = lat_field_origin(u), time = 2.5, spacing[] = {0.1, 0.1, 0.2};
  *site = lat_grid_rank(grid);

  lat_file *file;
  lat_file_part plane = {.region = {.start = {0, 0, 10}, .count = {0, 0, 1}}, .type = LAT_F32};
  LAT_CHECK(lat_file_open(grid, "run.h5", LAT_FILE_REPLACE, &file));
  LAT_CHECK(lat_field_write_dataset(u, file, "u", NULL));
  LAT_CHECK(lat_field_write_dataset(u, file, "planes/u", &plane));
  LAT_CHECK(lat_file_write_text(file, "u", "units", "m/s"));
  LAT_CHECK(lat_file_write_attribute(file, "/", "time", &time, 1, LAT_F64));
  LAT_CHECK(lat_file_write_attribute(file, "/", "spacing", spacing, 3, LAT_F64));
  LAT_CHECK(lat_file_write_xdmf(file));
  LAT_CHECK(lat_file_commit(&file)); /* only now do run.h5 and run.xdmf change */
  *site = time = -1;

  LAT_CHECK(lat_file_open(grid, "run.h5", LAT_FILE_READ, &file));
  LAT_CHECK(lat_file_read_attribute(file, "/", "time", &time, 1, LAT_F64));
  LAT_CHECK(lat_field_read_dataset(u, file, "u", NULL));
  LAT_CHECK(lat_file_close(&file));
  bool right = time == 2.5 && *site == lat_grid_rank(grid);

  write_series();
  LAT_CHECK(lat_file_open(grid, "restart.h5", LAT_FILE_READ, &file));
  LAT_CHECK(lat_field_read_record(u, NULL, file, "u", -1, NULL)); /* the last record */
  LAT_CHECK(lat_file_close(&file));
  right &= *site == 0;

  LAT_CHECK(lat_field_destroy(&u));
  LAT_CHECK(lat_domain_destroy(&domain));
  LAT_CHECK(lat_grid_destroy(&grid));
  LAT_CHECK(lat_finalize());
  return !right;
}

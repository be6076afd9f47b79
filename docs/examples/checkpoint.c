/* Saves a field behind a header in run.dat, and reads both back. */
#include <latcomm.h>

int main(int argc, char **argv) {
  lat_grid *grid;
  lat_domain *domain;
  lat_field *u;
  LAT_CHECK(lat_init(&argc, &argv));
  LAT_CHECK(lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){.ndims = 1}, &grid));
  LAT_CHECK(lat_domain_create(grid, &(lat_domain_desc){.extent = {lat_grid_size(grid)}}, &domain));
  LAT_CHECK(lat_field_create(domain, &(lat_field_desc){.type = LAT_I32}, &u));
  int32_t *site = lat_field_origin(u);
  int64_t header = lat_grid_is_boss(grid) ? 42 : 0;
  *site = lat_grid_rank(grid);

  lat_file *file;
  LAT_CHECK(lat_file_open(grid, "run.dat", LAT_FILE_REPLACE, &file));
  LAT_CHECK(lat_file_write_bytes(file, 0, &header, sizeof header)); /* the boss's bytes */
  LAT_CHECK(lat_field_write(u, file, sizeof header, LAT_LITTLE_ENDIAN));
  LAT_CHECK(lat_file_commit(&file)); /* only now does run.dat change */
  *site = -1;

  LAT_CHECK(lat_file_open(grid, "run.dat", LAT_FILE_READ, &file));
  LAT_CHECK(lat_file_read_bytes(file, 0, &header, sizeof header)); /* on every rank */
  LAT_CHECK(lat_field_read(u, file, sizeof header, LAT_LITTLE_ENDIAN));
  LAT_CHECK(lat_file_close(&file));
  bool right = header == 42 && *site == lat_grid_rank(grid);

  LAT_CHECK(lat_field_destroy(&u));
  LAT_CHECK(lat_domain_destroy(&domain));
  LAT_CHECK(lat_grid_destroy(&grid));
  LAT_CHECK(lat_finalize());
  return !right;
}

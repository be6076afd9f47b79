/* Saves a field behind a header in run.dat, and reads both back. Then it adds snapshots to
 * series.dat, and drops the last two as a restart would. */
#include <latcomm.h>

static void add_snapshot(lat_grid *grid, const lat_field *layout, const double *pressure) {
  lat_file *file;
  LAT_CHECK(lat_file_open(grid, "series.dat", LAT_FILE_APPEND, &file));
  LAT_CHECK(lat_field_write_on(layout, pressure, file, lat_file_size(file), NULL));
  LAT_CHECK(lat_file_commit(&file));
}

static void restart(lat_grid *grid, const lat_field *layout, double *pressure, int step) {
  lat_file *file;
  int64_t bytes = lat_field_file_bytes(layout);
  LAT_CHECK(lat_file_open(grid, "series.dat", LAT_FILE_APPEND, &file));
  LAT_CHECK(lat_field_read_on(layout, pressure, file, step * bytes, NULL));
  LAT_CHECK(lat_file_truncate(file, (step + 1) * bytes)); /* drops the later snapshots */
  LAT_CHECK(lat_file_commit(&file));
}

static bool keep_a_series(lat_grid *grid, lat_domain *domain) {
  lat_field *layout;
  LAT_CHECK(lat_field_create(domain, &(lat_field_desc){LAT_F64, .layout_only = true}, &layout));
  double pressure[1]; /* each rank has one site */
  for (int step = 0; step <= 2; step++) {
    pressure[0] = step;
    add_snapshot(grid, layout, pressure);
  }
  restart(grid, layout, pressure, 0);
  LAT_CHECK(lat_field_destroy(&layout));
  return pressure[0] == 0;
}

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
  right &= keep_a_series(grid, domain);

  LAT_CHECK(lat_field_destroy(&u));
  LAT_CHECK(lat_domain_destroy(&domain));
  LAT_CHECK(lat_grid_destroy(&grid));
  LAT_CHECK(lat_finalize());
  return !right;
}

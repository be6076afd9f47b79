/* The transposes of a solver that works along each axis in turn, for three velocity components. */
#include "recipes.h"

#include <stdlib.h>

enum { X, Y, Z, COMPONENTS = 3 };

/* Sets the array to the labels of its sites, or checks that it holds them. */
static void visit(const lat_field *layout, double *array, int component, bool checks) {
  int64_t x[4] = {0};
  do {
    if (!checks) *array = label(layout, x, component);
    if (*array++ != label(layout, x, component)) MPI_Abort(MPI_COMM_WORLD, 1);
  } while (next_site(layout, x));
}

static void transpose(lat_field *layout[3], double *u[3], double *v[3], double *w[3]) {
  lat_transfer *x_to_y;
  LAT_CHECK(lat_transfer_create(&(lat_transfer_desc){layout[X], .to = layout[Y]}, &x_to_y));
  LAT_CHECK(lat_transfer_run_on(x_to_y, u[X], u[Y]));
  LAT_CHECK(lat_transfer_run_on(x_to_y, v[X], v[Y]));
  LAT_CHECK(lat_transfer_run_on(x_to_y, w[X], w[Y]));

  lat_transfer *y_to_z;
  lat_transfer_desc velocity = {.from = layout[Y], .to = layout[Z], .array_count = 3};
  LAT_CHECK(lat_transfer_create(&velocity, &y_to_z));
  const void *from[] = {u[Y], v[Y], w[Y]};
  void *to[] = {u[Z], v[Z], w[Z]};
  LAT_CHECK(lat_transfer_run_many(y_to_z, from, to));

  LAT_CHECK(lat_transfer_destroy(&x_to_y));
  LAT_CHECK(lat_transfer_destroy(&y_to_z));
}

int main(int argc, char **argv) {
  LAT_CHECK(lat_init(&argc, &argv));
  lat_grid *grid[3];
  lat_domain *domain[3];
  lat_field *layout[3];
  lat_grid_desc ranks = {.ndims = 3, .extent = {13, 11, 9}, .reorder = true};
  LAT_CHECK(lat_grid_create_pencils(MPI_COMM_WORLD, &ranks, grid));
  for (int axis = X; axis <= Z; axis++) {
    lat_domain_desc sites = {.extent = {13, 11, 9}};
    lat_field_desc doubles = {.type = LAT_F64, .layout_only = true};
    LAT_CHECK(lat_domain_create(grid[axis], &sites, &domain[axis]));
    LAT_CHECK(lat_field_create(domain[axis], &doubles, &layout[axis]));
  }

  double *velocity[COMPONENTS][3];
  for (int c = 0; c < COMPONENTS; c++) {
    for (int axis = X; axis <= Z; axis++)
      velocity[c][axis] = calloc((size_t)lat_domain_local_sites(domain[axis]), sizeof(double));
    visit(layout[X], velocity[c][X], c, false);
  }
  transpose(layout, velocity[0], velocity[1], velocity[2]);
  for (int c = 0; c < COMPONENTS; c++) visit(layout[Z], velocity[c][Z], c, true);

  for (int axis = X; axis <= Z; axis++) {
    for (int c = 0; c < COMPONENTS; c++) free(velocity[c][axis]);
    LAT_CHECK(lat_field_destroy(&layout[axis]));
    LAT_CHECK(lat_domain_destroy(&domain[axis]));
    LAT_CHECK(lat_grid_destroy(&grid[axis]));
  }
  LAT_CHECK(lat_finalize());
}

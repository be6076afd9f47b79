/* The grids of a code that transposes. They all number the ranks alike, which keeps their rows. */
#include "lattice/grid/grid.h"
#include "lattice/grid/layout.h"

/* The ranks along an axis of the first grid cut the axis before it in later ones, so the shorter of
 * the two guides their choice. */
static lat_status describe_first(const lat_grid_desc *given, lat_grid *pencils[],
                                 lat_grid_desc *desc) {
  LAT_TRY(lat_resolve_geometry(given, desc));
  LAT_REQUIRE_SET(pencils);
  for (int axis = 0; axis < desc->ndims; axis++) pencils[axis] = NULL;
  LAT_REQUIRE(desc->ranks[0] <= 1, "ranks[0] is %d, but the first pencils are whole along axis 0",
              desc->ranks[0]);
  desc->ranks[0] = 1;
  for (int axis = 0; axis < desc->ndims; axis++) {
    LAT_REQUIRE(!desc->multiple[axis],
                "multiple[%d] is set, but pencils take none: give ranks instead", axis);
    int64_t before = axis ? given->extent[axis - 1] : 0;
    if (before && before < desc->extent[axis]) desc->extent[axis] = before;
  }
  return LAT_OK;
}

lat_status lat_grid_create_pencils(MPI_Comm comm, const lat_grid_desc *desc, lat_grid *pencils[]) {
  LAT_TRY(lat_check_communicator(comm));
  lat_grid_desc next = {0};
  lat_status status = describe_first(desc, pencils, &next);
  LAT_TRY(lat_grid_make(comm, &next, LAT_FOR_TRANSPOSES, status, pencils));
  next = pencils[0]->desc;
  for (int axis = 1; status == LAT_OK && axis < next.ndims; axis++) {
    next.ranks[axis - 1] = next.ranks[axis];
    next.ranks[axis] = 1;
    status = lat_grid_divide(pencils[0], &next, 0, pencils[0]->rank, &pencils[axis]);
  }
  for (int axis = 0; status != LAT_OK && axis < next.ndims; axis++)
    lat_grid_release(&pencils[axis]);
  return status;
}

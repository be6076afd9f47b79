/* Grids that are made from other grids, or from a user's Cartesian communicator. */
#include "lattice/grid/grid.h"

lat_status lat_grid_divide(lat_grid *grid, const lat_grid_desc *desc, int part, int rank,
                           lat_grid **made) {
  MPI_Comm control = lat_control(grid);
  lat_status status = lat_agree(control, lat_grid_new(desc, made), NULL);
  if (status == LAT_OK) status = lat_grid_enlist(*made, control, &grid->node, part, rank);
  /* The parts are opened apart, so they must agree once more to fail together. */
  if (status == LAT_OK) status = lat_grid_agree(grid, lat_grid_open(*made, grid->user_comm), NULL);
  if (status != LAT_OK) lat_grid_release(made);
  return status;
}

static lat_status check_request(lat_grid *grid, const void *axes, const char *name,
                                lat_grid **made) {
  if (made) *made = NULL;
  LAT_REQUIRE_SET(grid);
  return lat_grid_agree(grid,
                        axes && made ? LAT_OK
                                     : LAT_FAIL(LAT_ERR_ARGUMENT, "%s is NULL",
                                                axes ? "the new grid's handle" : name),
                        NULL);
}

lat_status lat_grid_dup(lat_grid *grid, lat_grid **copy) {
  LAT_TRY(check_request(grid, grid, "grid", copy));
  return lat_grid_divide(grid, &grid->desc, 0, grid->rank, copy);
}

/* The settings, with one rank and no lattice along every axis. */
static lat_grid_desc settings_of(const lat_grid_desc *from) {
  lat_grid_desc desc = *from;
  desc.ndims = 0;
  desc.reorder = false;
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++) {
    desc.ranks[axis] = 1;
    desc.periodic[axis] = false;
    desc.extent[axis] = desc.multiple[axis] = 0;
  }
  return desc;
}

static void append_axis(lat_grid_desc *desc, int ranks, bool periodic) {
  desc->ranks[desc->ndims] = ranks;
  desc->periodic[desc->ndims++] = periodic;
}

/* Cuts the grid into blocks of `ranks`, and makes a grid of each as `desc` says. */
static lat_status make_blocks(lat_grid *grid, const char *name, const int given[],
                              const int ranks[], const lat_grid_desc *desc, int *part,
                              lat_grid **made) {
  lat_arguments arguments = {0};
  for (int axis = 0; axis < grid->desc.ndims; axis++)
    lat_add_argument(&arguments, name, axis, given[axis]);
  LAT_TRY(lat_agree(lat_control(grid), LAT_OK, &arguments));

  int rank = *part = 0;
  for (int axis = 0; axis < grid->desc.ndims; axis++) {
    LAT_REQUIRE(ranks[axis] > 0 && grid->desc.ranks[axis] % ranks[axis] == 0,
                "ranks[%d] is %d, which does not divide the grid's %d", axis, ranks[axis],
                grid->desc.ranks[axis]);
    *part = *part * (grid->desc.ranks[axis] / ranks[axis]) + grid->coords[axis] / ranks[axis];
    rank = rank * ranks[axis] + grid->coords[axis] % ranks[axis];
  }
  return lat_grid_divide(grid, desc, *part, rank, made);
}

lat_status lat_grid_sub(lat_grid *grid, const bool keep[], lat_grid **sub) {
  LAT_TRY(check_request(grid, keep, "keep", sub));
  lat_grid_desc desc = settings_of(&grid->desc);
  int kept[LAT_MAX_DIMS], ranks[LAT_MAX_DIMS], part = 0;
  for (int axis = 0; axis < grid->desc.ndims; axis++) {
    kept[axis] = keep[axis];
    ranks[axis] = keep[axis] ? grid->desc.ranks[axis] : 1;
    if (keep[axis]) append_axis(&desc, ranks[axis], grid->desc.periodic[axis]);
  }
  if (!desc.ndims) append_axis(&desc, 1, false);
  return make_blocks(grid, "keep", kept, ranks, &desc, &part, sub);
}

lat_status lat_grid_split(lat_grid *grid, const int ranks[], lat_grid **part, int *index) {
  LAT_TRY(check_request(grid, ranks, "ranks", part));
  lat_grid_desc desc = settings_of(&grid->desc);
  for (int axis = 0; axis < grid->desc.ndims; axis++)
    append_axis(&desc, ranks[axis] ? ranks[axis] : grid->desc.ranks[axis],
                grid->desc.periodic[axis]);
  int unwanted = 0;
  return make_blocks(grid, "ranks", desc.ranks, desc.ranks, &desc, index ? index : &unwanted, part);
}

lat_status lat_grid_insert_axis(lat_grid *grid, int axis, bool periodic, lat_grid **wider) {
  LAT_TRY(check_request(grid, grid, "grid", wider));
  lat_arguments arguments = {0};
  lat_add_argument(&arguments, "axis", -1, axis);
  lat_add_argument(&arguments, "periodic", -1, periodic);
  LAT_TRY(lat_agree(lat_control(grid), LAT_OK, &arguments));
  int ndims = grid->desc.ndims;
  LAT_REQUIRE(ndims < LAT_MAX_DIMS, "the grid has %d axes, and can have no more", ndims);
  LAT_REQUIRE(axis >= 0 && axis <= ndims, "axis is %d, but must be 0 to %d", axis, ndims);

  lat_grid_desc desc = settings_of(&grid->desc);
  for (int old = 0; old <= ndims; old++) {
    if (old == axis) append_axis(&desc, 1, periodic);
    if (old < ndims) append_axis(&desc, grid->desc.ranks[old], grid->desc.periodic[old]);
  }
  return lat_grid_divide(grid, &desc, 0, grid->rank, wider);
}

lat_status lat_grid_adopt(MPI_Comm cartesian, const lat_grid_desc *settings, lat_grid **grid) {
  if (grid) *grid = NULL;
  LAT_TRY(lat_check_communicator(cartesian));
  int topology = MPI_UNDEFINED, ndims = 0;
  LAT_TRY(LAT_MPI(MPI_Topo_test(cartesian, &topology)));
  LAT_REQUIRE(topology == MPI_CART, "the communicator has no Cartesian topology");
  LAT_TRY(LAT_MPI(MPI_Cartdim_get(cartesian, &ndims)));
  LAT_REQUIRE(ndims >= 1 && ndims <= LAT_MAX_DIMS,
              "the communicator has %d axes, but must have 1 to %d", ndims, LAT_MAX_DIMS);

  int ranks[LAT_MAX_DIMS], periodic[LAT_MAX_DIMS], coords[LAT_MAX_DIMS];
  LAT_TRY(LAT_MPI(MPI_Cart_get(cartesian, ndims, ranks, periodic, coords)));
  lat_grid_desc desc = settings_of(settings ? settings : &(lat_grid_desc){0});
  for (int axis = 0; axis < ndims; axis++) append_axis(&desc, ranks[axis], periodic[axis]);
  return lat_grid_create(cartesian, &desc, grid);
}

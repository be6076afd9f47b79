#include "stencil/objects/objects.h"

#include <inttypes.h>
#include <stdlib.h>

#define MOST_SITES (INT64_C(1) << 62)
#define MOST_EXTENT (INT64_C(1) << 60) /* leaves room for shifts and reflections */

static const lat_axis absent_axis = {.extent = 1, .ranks = 1, .multiple = 1};

/* Through Fortran's c_loc or a cast, no compiler sees that an array has narrower integers. */
#define KIND_OF_COUNTS " (counts are read as 64-bit integers, one for each rank of the axis)"

static lat_status fill_starts(const lat_axis *along, int axis, const int64_t counts[],
                              int64_t starts[]) {
  for (int coord = 0; coord < along->ranks; coord++) {
    LAT_REQUIRE(counts[coord] >= 0 && counts[coord] % along->multiple == 0,
                "counts[%d][%d] is %" PRId64
                ", but must be 0 or a multiple of %" PRId64 KIND_OF_COUNTS,
                axis, coord, counts[coord], along->multiple);
    LAT_REQUIRE(counts[coord] <= along->extent - starts[coord],
                "counts[%d] add up to more than extent[%d], %" PRId64 KIND_OF_COUNTS, axis, axis,
                along->extent);
    starts[coord + 1] = starts[coord] + counts[coord];
  }
  LAT_REQUIRE(starts[along->ranks] == along->extent,
              "counts[%d] add up to %" PRId64 ", but extent[%d] is %" PRId64 KIND_OF_COUNTS, axis,
              starts[along->ranks], axis, along->extent);
  return LAT_OK;
}

static lat_status cut_axis(const lat_grid *grid, const lat_domain_desc *desc, int axis,
                           lat_axis *along) {
  int64_t extent = desc->extent[axis];
  *along = absent_axis;
  if (axis >= grid->desc.ndims) {
    LAT_REQUIRE(extent == 0 || extent == 1, "extent[%d] is %" PRId64 ", but the grid has %d axes",
                axis, extent, grid->desc.ndims);
    LAT_REQUIRE(!desc->counts[axis], "counts[%d] is set, but the grid has %d axes", axis,
                grid->desc.ndims);
    return LAT_OK;
  }
  LAT_REQUIRE(extent >= 1, "extent[%d] is %" PRId64 ", but must be at least 1", axis, extent);
  LAT_REQUIRE(desc->multiple[axis] >= 0, "multiple[%d] is %d, but must not be negative", axis,
              desc->multiple[axis]);
  *along = (lat_axis){.extent = extent,
                      .ranks = grid->desc.ranks[axis],
                      .coord = grid->coords[axis],
                      .periodic = grid->desc.periodic[axis],
                      .multiple = lat_max(desc->multiple[axis], 1)};
  LAT_REQUIRE(extent % along->multiple == 0,
              "extent[%d] is %" PRId64 ", which multiple[%d], %d, does not divide", axis, extent,
              axis, desc->multiple[axis]);
  return LAT_OK;
}

static lat_status start(lat_grid *grid, const lat_domain_desc *desc, lat_domain **domain,
                        lat_domain **made) {
  LAT_REQUIRE_SET(desc);
  LAT_REQUIRE_SET(domain);
  size_t start_count = 0;
  for (int axis = 0; axis < grid->desc.ndims; axis++)
    if (desc->counts[axis]) start_count += (size_t)grid->desc.ranks[axis] + 1;
  *made = calloc(1, sizeof **made + start_count * sizeof(int64_t));
  if (!*made) return LAT_OUT_OF_MEMORY("a domain");
  **made = (lat_domain){.grid = grid, .sites.ndims = grid->desc.ndims};

  int64_t *starts = (*made)->starts, sites = 1;
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++) {
    lat_axis *along = &(*made)->sites.axes[axis];
    LAT_TRY(cut_axis(grid, desc, axis, along));
    if (along->extent > MOST_EXTENT || along->extent > MOST_SITES / sites)
      return LAT_FAIL(LAT_ERR_LIMIT,
                      "extent is past the limit of 2^60 an axis or 2^62 sites in all");
    sites *= along->extent;
    if (axis >= grid->desc.ndims || !desc->counts[axis]) continue;
    LAT_TRY(fill_starts(along, axis, desc->counts[axis], starts));
    along->starts = starts;
    starts += along->ranks + 1;
  }
  return LAT_OK;
}

static lat_status compare(const lat_domain *domain) {
  lat_arguments arguments = {0};
  for (int axis = 0; axis < domain->sites.ndims; axis++) {
    const lat_axis *along = &domain->sites.axes[axis];
    lat_add_argument(&arguments, "extent", axis, along->extent);
    lat_add_argument(&arguments, "multiple", axis, along->multiple);
    size_t bytes = along->starts ? (size_t)along->ranks * sizeof(int64_t) : 0;
    lat_add_argument(&arguments, "the checksum of counts", axis,
                     lat_digest(0, along->starts, bytes));
  }
  return lat_agree(lat_control(domain->grid), LAT_OK, &arguments);
}

lat_status lat_domain_create(lat_grid *grid, const lat_domain_desc *desc, lat_domain **domain) {
  if (domain) *domain = NULL;
  LAT_REQUIRE_SET(grid);
  lat_domain *made = NULL;
  lat_status status = lat_grid_agree(grid, start(grid, desc, domain, &made), NULL);
  if (status == LAT_OK) status = compare(made);
  if (status != LAT_OK) {
    free(made);
    return status;
  }
  made->serial = ++grid->objects_made;
  grid->children++;
  *domain = made;
  return LAT_OK;
}

lat_status lat_domain_destroy(lat_domain **domain) {
  if (!domain || !*domain) return LAT_OK;
  lat_grid *grid = (*domain)->grid;
  int fields = (*domain)->children;
  LAT_TRY(lat_grid_agree(
      grid, fields ? LAT_FAIL(LAT_ERR_STATE, "the domain still has %d fields", fields) : LAT_OK,
      LAT_OBJECT("domain", (*domain)->serial)));
  grid->children--;
  free(*domain);
  *domain = NULL;
  return LAT_OK;
}

static const lat_axis *axis_of(const lat_domain *domain, int axis) {
  return axis >= 0 && axis < LAT_MAX_DIMS ? &domain->sites.axes[axis] : &absent_axis;
}

lat_grid *lat_domain_grid(const lat_domain *domain) { return domain->grid; }
int64_t lat_domain_extent(const lat_domain *domain, int axis) {
  return axis_of(domain, axis)->extent;
}
int64_t lat_domain_local_sites(const lat_domain *domain) { return lat_local_cells(&domain->sites); }

int64_t lat_domain_start(const lat_domain *domain, int axis) {
  return lat_axis_start(axis_of(domain, axis), axis_of(domain, axis)->coord);
}

int64_t lat_domain_count(const lat_domain *domain, int axis) {
  return lat_axis_cells(axis_of(domain, axis), axis_of(domain, axis)->coord);
}

int64_t lat_domain_global_sites(const lat_domain *domain) {
  int64_t sites = 1;
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++) sites *= domain->sites.axes[axis].extent;
  return sites;
}

lat_status lat_domain_owner(const lat_domain *domain, const int64_t site[], int *rank) {
  LAT_REQUIRE(domain && site && rank, "domain, site or rank is NULL");
  int coords[LAT_MAX_DIMS] = {0};
  *rank = MPI_PROC_NULL;
  for (int axis = 0; axis < domain->sites.ndims; axis++) {
    const lat_axis *along = &domain->sites.axes[axis];
    int64_t cell = lat_wrap(site[axis], along->extent);
    if (cell != site[axis] && !along->periodic) return LAT_OK;
    coords[axis] = lat_axis_owner(along, cell);
  }
  *rank = lat_rank_of(&domain->sites, coords);
  return LAT_OK;
}

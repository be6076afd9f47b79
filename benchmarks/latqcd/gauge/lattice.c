#include "latqcd/gauge/lattice.h"

#include "common/cli.h"

#include <stdlib.h>
#include <string.h>

lattice lattice_create(const int64_t extent[AXES], const int64_t ranks[AXES],
                       size_t bytes_per_site) {
  lattice space = {0};
  lat_grid_desc grid = {.ndims = AXES, .reorder = true};
  lat_domain_desc domain = {0};
  for (int axis = 0; axis < AXES; axis++) {
    grid.ranks[axis] = (int)ranks[axis];
    grid.periodic[axis] = true;
    grid.extent[axis] = domain.extent[axis] = space.extent[axis] = extent[axis];
  }
  cli_check(lat_grid_create(MPI_COMM_WORLD, &grid, &space.grid));
  cli_check(lat_domain_create(space.grid, &domain, &space.domain));

  for (int axis = 0; axis < AXES; axis++) {
    space.ranks[axis] = lat_grid_ranks(space.grid, axis);
    space.start[axis] = lat_domain_start(space.domain, axis);
    space.count[axis] = lat_domain_count(space.domain, axis);
  }
  space.sites = lat_domain_local_sites(space.domain);
  int64_t largest = space.sites;
  cli_check(lat_reduce_one(space.grid, &largest, LAT_MAX));
  if (largest > INT32_MAX)
    cli_fail("a rank would own %" PRId64 " sites, but the limit is %d: use more ranks", largest,
             INT32_MAX);
  double load = memory_load(space.grid, (double)space.sites * (double)bytes_per_site);
  if (load > 1)
    cli_fail("a lattice of " SHAPE_FORMAT " needs %.1f times the memory that a node has",
             SHAPE(extent), load);
  return space;
}

void lattice_destroy(lattice *space) {
  cli_check(lat_domain_destroy(&space->domain));
  cli_check(lat_grid_destroy(&space->grid));
}

void *lattice_allocate(const lattice *space, int64_t count, size_t item_bytes) {
  size_t bytes = ((size_t)count * item_bytes / CACHE_LINE + 1) * CACHE_LINE;
  void *memory = aligned_alloc(CACHE_LINE, bytes);
  uint64_t missing = memory ? 0 : bytes;
  cli_check(lat_reduce_one(space->grid, &missing, LAT_MAX));
  if (missing || !memory) cli_fail("a rank has no memory for %" PRIu64 " more bytes", missing);
  return memset(memory, 0, bytes);
}

point lattice_point(const lattice *space, int64_t site) {
  point at;
  for (int axis = 0; axis < AXES; site /= space->count[axis++])
    at.x[axis] = site % space->count[axis];
  return at;
}

int64_t lattice_slice(const lattice *space, int64_t slice, int64_t *first) {
  int64_t local = slice - space->start[TIME];
  int64_t count = local >= 0 && local < space->count[TIME] ? space->sites / space->count[TIME] : 0;
  *first = local * count;
  return count;
}

int64_t lattice_global_site(const lattice *space, point at) {
  int64_t site = 0;
  for (int axis = AXES - 1; axis >= 0; axis--) {
    int64_t extent = space->extent[axis];
    site = site * extent + (space->start[axis] + at.x[axis] + extent) % extent;
  }
  return site;
}

void *field_at(const lat_field *field, size_t element_bytes, point at) {
  int64_t offset = 0;
  for (int axis = 0; axis < AXES; axis++) offset += at.x[axis] * lat_field_stride(field, axis);
  return (char *)lat_field_origin(field) + offset * (int64_t)element_bytes;
}

matrix_field matrix_field_create(const lattice *space, int matrices) {
  matrix_field made = {0};
  lat_field_desc field = {.type = LAT_COMPLEX_F64,
                          .components = matrices * COLOURS * COLOURS,
                          .ghost_low = {1, 1, 1, 1},
                          .ghost_high = {1, 1, 1, 1}};
  cli_check(lat_field_create(space->domain, &field, &made.field));
  lat_halo_desc halo = {.fields = &made.field, .field_count = 1, .shape = LAT_STAR};
  cli_check(lat_halo_create(&halo, &made.halo));
  return made;
}

void matrix_field_destroy(matrix_field *matrices) {
  cli_check(lat_halo_destroy(&matrices->halo));
  cli_check(lat_field_destroy(&matrices->field));
}

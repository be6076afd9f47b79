/* The calls on grids and domains that take an array over axes or ranks. C would read or write past
 * the end of a short one. */
#include "glue.h"

#include <stdio.h>
#include <stdlib.h>

static size_t axes_of(const lat_grid *grid) { return (size_t)lat_grid_ndims(grid); }

lat_status lat_fortran_shifted_ranks(const lat_grid *grid, const CFI_cdesc_t *axis,
                                     const CFI_cdesc_t *shift, const CFI_cdesc_t *source,
                                     const CFI_cdesc_t *dest) {
  const char *wrong = NULL;
  int along = lat_fortran_int(axis, "axis", &wrong), by = lat_fortran_int(shift, "shift", &wrong);
  int below = MPI_PROC_NULL, above = MPI_PROC_NULL;
  LAT_FORTRAN_TRY_NAMED(lat_fortran_explain_int(wrong, LAT_OK));
  LAT_FORTRAN_TRY_NAMED(lat_shifted_ranks(grid, along, by, &below, &above));
  LAT_FORTRAN_TRY_NAMED(lat_fortran_write_ints(source, "source", 1, &below));
  return LAT_FORTRAN_NAMED(lat_fortran_write_ints(dest, "dest", 1, &above));
}

lat_status lat_fortran_grid_rank_at(const lat_grid *grid, const CFI_cdesc_t *coords,
                                    const CFI_cdesc_t *rank) {
  if (!grid) return LAT_FORTRAN_NAMED(lat_fortran_refuse("grid is NULL"));
  int place[LAT_MAX_DIMS], found = MPI_PROC_NULL;
  LAT_FORTRAN_TRY_NAMED(lat_fortran_read_ints(coords, "coords", axes_of(grid), place));
  LAT_FORTRAN_TRY_NAMED(lat_grid_rank_at(grid, place, &found));
  return LAT_FORTRAN_NAMED(lat_fortran_write_ints(rank, "rank", 1, &found));
}

lat_status lat_fortran_grid_coords_of(const lat_grid *grid, const CFI_cdesc_t *rank,
                                      const CFI_cdesc_t *coords) {
  const char *wrong = NULL;
  int place[LAT_MAX_DIMS];
  lat_status status = lat_grid_coords_of(grid, lat_fortran_int(rank, "rank", &wrong), place);
  LAT_FORTRAN_TRY_NAMED(lat_fortran_explain_int(wrong, status));
  return LAT_FORTRAN_NAMED(lat_fortran_write_ints(coords, "coords", axes_of(grid), place));
}

lat_status lat_fortran_domain_owner(const lat_domain *domain, const CFI_cdesc_t *site,
                                    const CFI_cdesc_t *rank) {
  if (!domain) return LAT_FORTRAN_NAMED(lat_fortran_refuse("domain is NULL"));
  int64_t place[LAT_MAX_DIMS];
  int found = MPI_PROC_NULL;
  LAT_FORTRAN_TRY_NAMED(
      lat_fortran_read_longs(site, "site", axes_of(lat_domain_grid(domain)), place));
  LAT_FORTRAN_TRY_NAMED(lat_domain_owner(domain, place, &found));
  return LAT_FORTRAN_NAMED(lat_fortran_write_ints(rank, "rank", 1, &found));
}

static lat_status refuse_entry(const lat_grid *grid, const char *name, size_t axis) {
  return lat_fortran_refuse("entry %zu of %s is set, but the grid has %zu axes", axis + 1, name,
                            axes_of(grid));
}

lat_status lat_fortran_grid_sub(lat_grid *grid, const bool keep[], size_t count, lat_grid **sub) {
  *sub = NULL;
  if (!grid) return LAT_FORTRAN_NAMED(lat_fortran_refuse("grid is NULL"));
  bool all[LAT_MAX_DIMS] = {0};
  lat_status status = LAT_OK;
  for (size_t axis = 0; axis < count; axis++) {
    if (axis < axes_of(grid))
      all[axis] = keep[axis];
    else if (keep[axis])
      status = refuse_entry(grid, "keep", axis);
  }
  LAT_FORTRAN_TRY_NAMED(lat_fortran_agree(grid, status));
  return LAT_FORTRAN_NAMED(lat_grid_sub(grid, all, sub));
}

static lat_status read_blocks(const lat_grid *grid, const CFI_cdesc_t *ranks,
                              int all[LAT_MAX_DIMS]) {
  size_t count = lat_fortran_length(ranks);
  if (count > LAT_MAX_DIMS) return refuse_entry(grid, "ranks", LAT_MAX_DIMS);
  LAT_FORTRAN_TRY(lat_fortran_read_ints(ranks, "ranks", count, all));
  for (size_t axis = axes_of(grid); axis < count; axis++)
    if (all[axis] != 0 && all[axis] != 1) return refuse_entry(grid, "ranks", axis);
  return LAT_OK;
}

lat_status lat_fortran_grid_split(lat_grid *grid, const CFI_cdesc_t *ranks, lat_grid **part,
                                  const CFI_cdesc_t *index) {
  *part = NULL;
  if (!grid) return LAT_FORTRAN_NAMED(lat_fortran_refuse("grid is NULL"));
  int all[LAT_MAX_DIMS] = {0}, number = 0;
  lat_status status = read_blocks(grid, ranks, all);
  /* Written twice, so that a wrong `index` is refused before anything is made. */
  if (status == LAT_OK && index) status = lat_fortran_write_ints(index, "index", 1, &number);
  LAT_FORTRAN_TRY_NAMED(lat_fortran_agree(grid, status));
  LAT_FORTRAN_TRY_NAMED(lat_grid_split(grid, all, part, &number));
  return LAT_FORTRAN_NAMED(index ? lat_fortran_write_ints(index, "index", 1, &number) : LAT_OK);
}

static lat_status read_counts(const lat_grid *grid, int axis, const CFI_cdesc_t *given,
                              lat_domain_desc *desc, int64_t **counts) {
  char name[32];
  snprintf(name, sizeof name, "counts%d", axis);
  int ranks = lat_grid_ranks(grid, axis);
  if (ranks < 0)
    return lat_fortran_refuse("%s is given, but the grid has %zu axes", name, axes_of(grid));
  if (desc->counts[axis]) return lat_fortran_refuse("%s is given, but so is desc%%counts", name);
  if (lat_fortran_length(given) != (size_t)ranks)
    return lat_fortran_refuse("%s must have an entry for each of the axis's %d ranks", name, ranks);
  desc->counts[axis] = *counts = calloc((size_t)ranks, sizeof **counts);
  if (!*counts) return lat_fortran_out_of_memory(name);
  return lat_fortran_read_longs(given, name, (size_t)ranks, *counts);
}

lat_status lat_fortran_domain_create(lat_grid *grid, const lat_domain_desc *desc,
                                     lat_domain **domain, const CFI_cdesc_t *c0,
                                     const CFI_cdesc_t *c1, const CFI_cdesc_t *c2,
                                     const CFI_cdesc_t *c3, const CFI_cdesc_t *c4,
                                     const CFI_cdesc_t *c5, const CFI_cdesc_t *c6,
                                     const CFI_cdesc_t *c7) {
  *domain = NULL;
  if (!grid) return LAT_FORTRAN_NAMED(lat_fortran_refuse("grid is NULL"));
  const CFI_cdesc_t *given[LAT_MAX_DIMS] = {c0, c1, c2, c3, c4, c5, c6, c7};
  int64_t *counts[LAT_MAX_DIMS] = {0};
  lat_domain_desc whole = *desc;
  lat_status status = LAT_OK;
  for (int axis = 0; axis < LAT_MAX_DIMS && status == LAT_OK; axis++)
    if (given[axis]) status = read_counts(grid, axis, given[axis], &whole, &counts[axis]);
  status = lat_fortran_agree(grid, status);
  if (status == LAT_OK) status = lat_domain_create(grid, &whole, domain);
  for (int axis = 0; axis < LAT_MAX_DIMS; axis++) free(counts[axis]);
  return LAT_FORTRAN_NAMED(status);
}

/** @file
 *  Domains: a global lattice of sites, cut into one block for each rank of a grid.
 *
 *  A rank owns the sites of its block. The queries are local. They treat an axis that the grid does
 *  not have as one with a single site, at index 0. */
#ifndef LATCOMM_DOMAIN_H
#define LATCOMM_DOMAIN_H

#include <latcomm/grid.h>

/** A global lattice, and the way that it is divided among the ranks. */
typedef struct lat_domain lat_domain;

/** The size of a lattice, and how to divide it among the ranks. */
typedef struct {
  /** The number of sites of the whole lattice along each axis. */
  int64_t extent[LAT_MAX_DIMS];
  /** For each axis, a list with the number of sites of each rank along it. If it is NULL, the
   *  counts are as even as can be, and the low ranks get the extra sites. A rank that has no sites
   *  still makes every collective call, and exchanges nothing. */
  const int64_t *counts[LAT_MAX_DIMS];
  /** Every rank's count along the axis is a multiple of this. 0 means 1. */
  int multiple[LAT_MAX_DIMS];
} lat_domain_desc;

/** A box of sites. Its coordinates count from the rank's first owned site. */
typedef struct {
  int64_t start[LAT_MAX_DIMS]; /**< its first site */
  int64_t count[LAT_MAX_DIMS]; /**< its sites along each axis */
} lat_box;

/** Collective. Divides a lattice among the ranks of `grid`. A domain may have at most 2^62 sites,
 *  and at most 2^60 along an axis. */
LAT_API LAT_CHECKED lat_status lat_domain_create(lat_grid *grid, const lat_domain_desc *desc,
                                                 lat_domain **domain);

/** Collective. Destroys the domain. Returns LAT_ERR_STATE if it still has fields. */
LAT_API LAT_CHECKED lat_status lat_domain_destroy(lat_domain **domain);

/** Local. The grid on which the domain was created. */
LAT_API lat_grid *lat_domain_grid(const lat_domain *domain);

/** Local. The number of sites of the whole lattice along an axis. */
LAT_API int64_t lat_domain_extent(const lat_domain *domain, int axis);

/** Local. The global coordinate, along an axis, of the first site that this rank owns. */
LAT_API int64_t lat_domain_start(const lat_domain *domain, int axis);

/** Local. The number of sites that this rank owns along an axis, which may be 0. */
LAT_API int64_t lat_domain_count(const lat_domain *domain, int axis);

/** Local. The number of sites in this rank's block. */
LAT_API int64_t lat_domain_local_sites(const lat_domain *domain);

/** Local. The number of sites in the whole lattice. */
LAT_API int64_t lat_domain_global_sites(const lat_domain *domain);

/** Local. Finds the rank that owns the site with these global coordinates, which wrap round on
 *  periodic axes. It gives MPI_PROC_NULL for a site past the end of an axis that is not
 *  periodic. */
LAT_API LAT_CHECKED lat_status lat_domain_owner(const lat_domain *domain, const int64_t site[],
                                                int *rank);

#endif

/* A global lattice of sites, cut into one block for each rank of a grid. */
#ifndef LATCOMM_DOMAIN_H
#define LATCOMM_DOMAIN_H

#include <latcomm/grid.h>

typedef struct lat_domain lat_domain;

typedef struct {
  int64_t extent[LAT_MAX_DIMS];        /* global sites */
  const int64_t *counts[LAT_MAX_DIMS]; /* sites per rank along an axis; NULL: as even as can be,
                                          low ranks get the extra. A rank left with none joins
                                          every collective and exchanges nothing */
  int multiple[LAT_MAX_DIMS];          /* every rank's count is a multiple of this; 0: 1 */
} lat_domain_desc;

/** A box of sites, counted from a rank's first owned site. */
typedef struct {
  int64_t start[LAT_MAX_DIMS], count[LAT_MAX_DIMS];
} lat_box;

/** Collective. A domain has at most 2^62 sites, and 2^60 along an axis. */
LAT_API LAT_CHECKED lat_status lat_domain_create(lat_grid *grid, const lat_domain_desc *desc,
                                                 lat_domain **domain);

/** Collective. LAT_ERR_STATE: the domain still has fields. */
LAT_API LAT_CHECKED lat_status lat_domain_destroy(lat_domain **domain);

/* The queries below are local. An axis past the grid's last has one site, at index 0. */

LAT_API lat_grid *lat_domain_grid(const lat_domain *domain);
LAT_API int64_t lat_domain_extent(const lat_domain *domain, int axis);
LAT_API int64_t lat_domain_start(const lat_domain *domain, int axis); /* first owned global index */
LAT_API int64_t lat_domain_count(const lat_domain *domain, int axis);
LAT_API int64_t lat_domain_local_sites(const lat_domain *domain);
LAT_API int64_t lat_domain_global_sites(const lat_domain *domain);

/** The rank that owns a global site, wrapped on periodic axes; MPI_PROC_NULL past an open edge. */
LAT_API LAT_CHECKED lat_status lat_domain_owner(const lat_domain *domain, const int64_t site[],
                                                int *rank);

#endif

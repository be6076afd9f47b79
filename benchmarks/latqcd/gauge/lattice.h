/* A periodic four-dimensional lattice, and this rank's block of it. */
#ifndef LATQCD_LATTICE_H
#define LATQCD_LATTICE_H

#include "latqcd/gauge/su3.h"

#include <latcomm.h>

enum { CACHE_LINE = 64 };

/** Coordinates, from the block's first site unless said otherwise. */
typedef struct {
  int64_t x[AXES];
} point;

typedef struct {
  lat_grid *grid;
  lat_domain *domain;
  int64_t extent[AXES], ranks[AXES];
  int64_t start[AXES], count[AXES], sites; /* of the block, which may be empty */
} lattice;

/* As everywhere in this program, what fails ends all ranks with one message. */

/** Collective. A 0 in `ranks` lets latcomm choose. Refuses a lattice if its nodes lack
 *  `bytes_per_site` for each site. */
lattice lattice_create(const int64_t extent[AXES], const int64_t ranks[AXES],
                       size_t bytes_per_site);
void lattice_destroy(lattice *space);

/** Collective. Zeroed private memory on a cache line's boundary, for free(). */
void *lattice_allocate(const lattice *space, int64_t count, size_t item_bytes);

/** The block's `site`th site, x fastest. */
point lattice_point(const lattice *space, int64_t site);

/** How many sites of a global time slice the block has, and the first of them. */
int64_t lattice_slice(const lattice *space, int64_t slice, int64_t *first);

/** The place of a site, or of a ghost one step away, in the whole lattice's order. */
int64_t lattice_global_site(const lattice *space, point at);

/** A field's elements at a site or ghost. */
void *field_at(const lat_field *field, size_t element_bytes, point at);

static inline point step(point at, int axis, int distance) {
  at.x[axis] += distance;
  return at;
}

/** Some matrices on each site, with a ghost layer on each face. */
typedef struct {
  lat_field *field;
  lat_halo *halo;
} matrix_field;

/** Collective. All matrices start as 0. */
matrix_field matrix_field_create(const lattice *space, int matrices);
void matrix_field_destroy(matrix_field *matrices);

static inline su3 *matrices_at(const matrix_field *matrices, point at) {
  return field_at(matrices->field, sizeof(double complex), at);
}

#endif

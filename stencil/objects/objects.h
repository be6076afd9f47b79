/* The insides of domains and fields. */
#ifndef LAT_OBJECTS_H
#define LAT_OBJECTS_H

#include "lattice/context/context.h"
#include "lattice/memory/views.h"
#include "stencil/engine/plan.h"

struct lat_domain {
  lat_grid *grid;
  lat_sites sites;
  int64_t serial; /* the same on every rank, to show that they mean the same object */
  int children;
  int64_t starts[]; /* of the axes that were given counts */
};

struct lat_field {
  lat_domain *domain;
  lat_field_desc desc; /* with the defaults filled in */
  lat_sites sites;
  lat_array array;
  ptrdiff_t origin, lowest; /* from `data` to the first owned site, and to the lowest address */
  size_t bytes;             /* from there to the array's end */
  void *storage;
  char *device_storage;
  lat_viewable owned, *viewed; /* the array, if it is the field's; else whose it is */
  int64_t serial;
  int plans; /* that use it */
};

/** Fills in the strides of `field->desc`, or checks those given, and works out `field->bytes` and
 *  its offsets. Local. */
lat_status lat_field_lay_out(lat_field *field);

/** An array that is laid out as the field is, for a plan on `grid`. */
lat_array lat_field_array(const lat_field *field, const void *data, const lat_grid *grid);

/** Why `data` cannot be such an array, or NULL. */
const char *lat_data_fault(const lat_field *field, const void *data);

/** Checks a part against its field, and fills in its depths, with 0 for none. Local. */
lat_status lat_part_resolve(const lat_field *field, lat_part *part);

/** Its boundary rules. Local. */
lat_status lat_check_edges(const lat_field *field, const lat_part *part);

/** What the rules add up to in one move, after any number of wraps, must be exact for integers. */
lat_status lat_check_added(const lat_field *field, const lat_move *move);

/** What ranks must agree on. */
void lat_part_arguments(const lat_sites *sites, const lat_part *part, lat_arguments *arguments);

/** Replaces the lists that a resolved part points to with copies. Release it even after a failure.
 */
lat_status lat_part_own_lists(const lat_sites *sites, lat_part *part);
void lat_part_release(lat_part *part);

/** For a part that owns its lists: as lat_halo_shear says. */
lat_status lat_part_shear(const lat_field *field, lat_part *part, int axis, int along,
                          int64_t shift);

lat_status lat_check_parity(const lat_sites *sites, lat_parity parity);

static inline lat_status lat_check_threads(int threads) {
  LAT_REQUIRE(threads >= 0 && threads <= 1024, "threads is %d, but must be 0 to 1024", threads);
  return LAT_OK;
}

#endif

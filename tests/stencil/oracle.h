/* The exact oracle. Every owned element holds a number made from its global index, everything else
 * starts as a sentinel, and what each element should become is worked out site by site, without any
 * of the library's geometry. */
#ifndef TEST_ORACLE_H
#define TEST_ORACLE_H

#include "tests/support/harness.h"

#include <complex.h>

#define SENTINEL 77

typedef struct {
  lat_grid *grid;
  lat_domain *domain;
} lattice;

lattice open_lattice(lat_grid_desc grid, lat_domain_desc domain);
void close_lattice(lattice *l);

/** One stored element. */
typedef struct {
  int64_t x[LAT_MAX_DIMS], global[LAT_MAX_DIMS];
  int component;
  bool owned;
  char *address;
} element;

/** A field, and the user's array behind it if there is one. */
typedef struct {
  lat_field *field;
  lat_field_desc desc;
  bool periodic[LAT_MAX_DIMS];
  int64_t start[LAT_MAX_DIMS], held[LAT_MAX_DIMS], owned[LAT_MAX_DIMS], extent[LAT_MAX_DIMS];
  element *elements;
  size_t element_count;
  char *memory; /* guard bytes included */
  size_t memory_bytes;
  char *on_device; /* the field's own copy of `memory`, if it lies on a device */
  int ndims;
  bool from_lat_alloc, has_guards;
} sample;

typedef enum { LIBRARY_ARRAY, USER_DENSE, USER_STRIDED, USER_SHARED } array_kind;

/** `seed` picks the order, padding and signs of USER_STRIDED and USER_SHARED. */
sample open_sample(const lattice *l, lat_field_desc desc, array_kind kind, uint64_t seed);

/** Also checks that the padding and the guard bytes are untouched. */
void close_sample(sample *s);

/** `load` and `store` work on the host's copy of a device's array. These two keep both alike. */
void upload_sample(const sample *s);
void download_sample(const sample *s);

double complex load(const sample *s, const element *e);
void store(const sample *s, const element *e, double complex value);

/** As the field's type would hold it. */
double complex as_stored(const sample *s, double complex value);

double complex site_value(const sample *s, const int64_t global[], int component, int stamp);

/** Owned sites get their values, the user's own wall ghosts theirs, and the rest the sentinel. */
void stamp_sample(const sample *s, const lat_part *part, int stamp);

/** Where an element's value comes from: scale * source + offset. */
typedef struct {
  bool filled, constant, from_user;
  int64_t global[LAT_MAX_DIMS];
  double complex scale, offset;
} origin;

origin trace_element(const sample *s, const element *e, lat_shape shape, const lat_part *part);

/** Every element is as an exchange should leave it. `part` may be NULL. */
void check_halo(const sample *s, lat_shape shape, const lat_part *part, int stamp);

/** Runs a reverse halo over this one field, on values of its own, and checks every element. */
void check_reverse_on(const sample *s, lat_halo *halo, void *const data[], lat_shape shape,
                      const lat_part *part, lat_op op);

static inline void check_reverse(const sample *s, lat_halo *halo, lat_shape shape,
                                 const lat_part *part, lat_op op) {
  check_reverse_on(s, halo, NULL, shape, part, op);
}

lat_halo *open_halo(const sample *s, lat_shape shape, const lat_part *part);

/** Makes a plan, exchanges a few times, checks, and destroys it. */
void exchange_and_check(const sample *s, lat_shape shape, const lat_part *part);

/** The same width on all sides of the first `ndims` axes. */
lat_field_desc with_ghosts(lat_field_desc desc, int ndims, int width);

/** The doubles of an axis-0 line of a field, for cases whose answers are written out. */
double *line_of(const sample *s);

/** Says what is being tried, for the message of a failed check. */
extern char oracle_context[64];

#endif

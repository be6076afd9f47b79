/* Seeded random lattices and fields. Every rank draws the same numbers. */
#ifndef TEST_CASES_H
#define TEST_CASES_H

#include "tests/stencil/oracle.h"

enum { MOST_COMPONENTS = 6 };

void start_case(int number);
int pick(int limit);
bool one_in(int chances);

/** LATCOMM_TEST_EFFORT multiplies the number of cases. */
int case_count(int usual);

typedef struct {
  int ndims;
  int64_t extent[LAT_MAX_DIMS];
  bool periodic[LAT_MAX_DIMS];
  bool checkerboard; /* the extents allow parities */
} space;

space random_space(bool large);

/** Over `size` ranks from `first` on. The others get NULLs, and samples with no field. */
lattice random_lattice(const space *s, int first, int size);

/** Fields are put on these, if they are set. */
extern lat_device *case_devices[2];

/** One of them, or NULL: on some ranks now and then, and on all only if `may_be_host`. */
lat_device *random_device(bool may_be_host);

lat_field_desc random_field(const space *s);
sample random_sample(const lattice *l, lat_field_desc desc);

/** What a plan that runs on a sample's array is made from. */
typedef enum { ON_OWN_ARRAYS, ON_LAYOUTS, ON_OTHER_ARRAYS, ARRAY_USES } array_use;

/** A new field that is laid out alike, or for ON_OWN_ARRAYS the sample's. */
lat_field *open_stand_in(const sample *s, array_use use);

void *data_of(const sample *s);

/** One random case each, checked against the oracle. */
void try_halo(bool large);
void try_transfer(bool large);

#endif

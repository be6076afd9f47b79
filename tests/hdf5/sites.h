/* What the jobs share. Word w of the site (x, y, z) is x + 10 y + 100 z + w / 16. */
#ifndef TEST_HDF5_SITES_H
#define TEST_HDF5_SITES_H

#include "tests/support/harness.h"

/** A field on an open lattice of its own, whose axes end at the first extent of 0. */
typedef struct {
  int64_t extent[3];
  lat_field_desc desc;
  lat_region region;
} sample;

/** Of zeros, or `filled` with the pattern. An integer type holds the pattern times 16. */
lat_field *sample_create(const sample *wanted, bool filled);
void sample_destroy(lat_field *field);

/** Writes the pattern, in the sample's region. */
void sample_write(const sample *wanted, lat_file *file, const char *name);

/** Steps to the next stored site of this rank, and gives its first word; NULL after the last.
 *  Start `index` at 0. `site` is global. */
void *next_stored(const lat_field *field, int64_t *index, int64_t site[3]);

double pattern_at(const int64_t site[3], int word);

#endif

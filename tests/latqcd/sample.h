/* Gauge files with known plaquettes, written without the code that reads them.
 *
 * Plane number k of xy, xz, xt, yz, yt, zt carries flux * k quanta of a uniform Abelian field,
 * hidden by a random gauge transformation. Its plaquette is (1 + 2 cos(2 pi flux k / L)) / 3, where
 * L is the extent of its first axis. */
#ifndef TESTS_LATQCD_SAMPLE_H
#define TESTS_LATQCD_SAMPLE_H

#include "latqcd/format/format.h"

#include <stdio.h>

typedef struct {
  const char *name;
  gauge_format format;
  int real_bytes, rows;
  bool big_endian;
  bool bare; /* no extents and no checksum */
} sample_kind;

typedef struct {
  int flux;
  bool is_open; /* the last slice's time links are zero */
} sample_field;

/** Ends with an empty entry. */
extern const sample_kind sample_kinds[];
const sample_kind *sample_kind_named(const char *name);

void sample_write(FILE *file, const sample_kind *kind, const int64_t extent[AXES],
                  sample_field field);
/** The extents must be even. */
void sample_write_openqcd(FILE *file, const int64_t extent[AXES], sample_field field);
void sample_write_record(FILE *file, const char *type, const void *data, size_t bytes);

/** The lines that `latqcd check` must print for the same field. */
void sample_print_means(const int64_t extent[AXES], sample_field field);

#endif

/* Gauge file formats, as pure functions over bytes: nothing here knows of MPI or of ranks. */
#ifndef LATQCD_FORMAT_H
#define LATQCD_FORMAT_H

#include "latqcd/gauge/su3.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/** A file. `read` is asked only for bytes below `size`, and does not return if it fails. */
typedef struct {
  int64_t size;
  void (*read)(void *context, int64_t offset, void *data, size_t bytes);
  void *context;
} byte_source;

typedef enum { FORMAT_MILC, FORMAT_NERSC, FORMAT_ILDG, FORMAT_SCIDAC, FORMAT_OPENQCD } gauge_format;

typedef struct {
  gauge_format format;
  int64_t extent[AXES];
  int64_t data_offset, data_bytes;
  int real_bytes, rows; /* of a stored link */
  bool big_endian;
  bool order_is_guessed; /* the file does not say, and writers differ */
  bool has_checksum;
  uint32_t checksum[2];         /* NERSC has the first only */
  double plaquette, link_trace; /* NaN if not stated */
  char error[256];
} gauge_header;

/** Recognises the format from the content. `extent` is the user's, or all 0. On success the file
 *  holds exactly the links that the header describes; otherwise `header->error` says why not. */
bool header_read(const byte_source *file, const int64_t extent[AXES], gauge_header *header);

const char *format_name(gauge_format format);

/** openQCD numbers the axes t, x, y, z. */
static inline int openqcd_direction(int axis) { return (axis + 1) % AXES; }

/* The four links of one site, as they lie in the file. openQCD has eight on every other site. */

static inline int site_bytes(const gauge_header *header) {
  return AXES * header->rows * COLOURS * 2 * header->real_bytes;
}
su3 link_decode(const gauge_header *header, const unsigned char *bytes, int link);

/** Folds the file's `site`th site into `checksum`: by addition for NERSC, else by XOR. */
void site_checksum(const gauge_header *header, const unsigned char *bytes, int64_t site,
                   uint32_t checksum[2]);

#endif

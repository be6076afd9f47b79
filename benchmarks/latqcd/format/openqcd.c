/* openQCD: four extents, time first, and the mean of Re tr of a plaquette, all little-endian. */
#include "latqcd/format/readers.h"

#include <math.h>

enum { TRACE_AT = 4 * AXES, HEADER_BYTES = TRACE_AT + 8, MOST_EXTENT = 1 << 16 };

static int64_t extent_of(const unsigned char *start, int axis) {
  return (int64_t)decode_integer(start + 4 * (size_t)openqcd_direction(axis), 4, false);
}

static double trace_of(const unsigned char *start) {
  return decode_real(start + TRACE_AT, 8, false);
}

bool openqcd_is_plausible(const byte_source *file, const unsigned char *start) {
  for (int axis = 0; axis < AXES; axis++) {
    int64_t extent = extent_of(start, axis);
    if (!extent || extent % 2 || extent > MOST_EXTENT) return false;
  }
  /* Schroedinger functional boundaries add plaquettes to the sum, but not to the divisor. */
  return file->size >= HEADER_BYTES && fabs(trace_of(start)) < COLOURS + 1;
}

bool openqcd_read(const byte_source *file, const unsigned char *start, gauge_header *header) {
  for (int axis = 0; axis < AXES; axis++) header->extent[axis] = extent_of(start, axis);
  header->format = FORMAT_OPENQCD;
  header->real_bytes = 8;
  header->big_endian = false;
  header->plaquette = trace_of(start) / COLOURS;
  header->data_offset = HEADER_BYTES;
  header->data_bytes = file->size - HEADER_BYTES;
  return true;
}

/* Tells the formats apart, and holds each header against the length of its file. */
#include "latqcd/format/readers.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *format_name(gauge_format format) {
  static const char *const names[] = {"MILC", "NERSC", "ILDG", "SciDAC", "openQCD"};
  return names[format];
}

bool header_refuse(gauge_header *header, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(header->error, sizeof header->error, format, arguments);
  va_end(arguments);
  /* Messages quote the file, whose bytes must not steer a terminal. */
  for (char *at = header->error; *at; at++)
    if (!isprint((unsigned char)*at)) *at = '?';
  return false;
}

size_t read_text(const byte_source *file, int64_t offset, int64_t bytes, char *text, size_t room) {
  size_t length = bytes < (int64_t)room ? (size_t)bytes : room - 1;
  if (length) file->read(file->context, offset, text, length);
  text[length] = '\0';
  return length;
}

bool parse_word(const char *text, int base, uint32_t *value) {
  char *end = NULL;
  long long number = strtoll(text, &end, base);
  *value = (uint32_t)number;
  return end != text && !end[strspn(end, " \t\r\n")] && number >= 0 && number <= UINT32_MAX;
}

bool parse_extent(gauge_header *header, const char *name, const char *text, int64_t *extent) {
  uint32_t value = 0;
  if (!parse_word(text, 10, &value) || value == 0)
    return header_refuse(header, "%s is \"%.40s\", but must be a positive whole number", name,
                         text);
  *extent = value;
  return true;
}

static bool read_any_format(const byte_source *file, gauge_header *header) {
  char start[256] = "";
  read_text(file, 0, file->size, start, sizeof start);
  const unsigned char *bytes = (unsigned char *)start;
  uint64_t big = decode_integer(bytes, 4, true), little = decode_integer(bytes, 4, false);
  if (big == MILC_MAGIC || little == MILC_MAGIC) return milc_read(file, header);
  if (big == LIME_MAGIC) return lime_read(file, header);
  if (strcasestr(start, "BEGIN_HEADER")) return nersc_read(file, header);
  if (openqcd_is_plausible(file, bytes)) return openqcd_read(file, bytes, header);
  return header_refuse(header, "%s",
                       file->size ? "this is not a MILC, NERSC, ILDG, SciDAC or openQCD gauge file"
                                  : "the file is empty");
}

static bool settle_extents(gauge_header *header, const int64_t given[AXES]) {
  int64_t *extent = header->extent;
  if (!extent[0] && !given[0])
    return header_refuse(header, "the file does not state its extents: give them with --extent");
  if (!extent[0]) memcpy(extent, given, sizeof header->extent);
  if (given[0] && memcmp(extent, given, sizeof header->extent) != 0)
    return header_refuse(header, "--extent is " SHAPE_FORMAT ", but the file says " SHAPE_FORMAT,
                         SHAPE(given), SHAPE(extent));
  return true;
}

/* By division, because the product of the extents may overflow. */
static bool links_fill_data(const gauge_header *header) {
  int64_t left = header->data_bytes;
  for (int axis = 0; axis < AXES; axis++) {
    if (left % header->extent[axis]) return false;
    left /= header->extent[axis];
  }
  return left == site_bytes(header);
}

static bool settle_length(gauge_header *header) {
  bool either_precision = !header->real_bytes;
  if (either_precision) {
    header->real_bytes = 8;
    if (!links_fill_data(header)) header->real_bytes = 4;
  }
  if (links_fill_data(header)) return true;
  double needed = site_bytes(header);
  for (int axis = 0; axis < AXES; axis++) needed *= (double)header->extent[axis];
  return header_refuse(
      header,
      "the links of " SHAPE_FORMAT " sites take %.15g bytes%s, but the file has %" PRId64 ": %s",
      SHAPE(header->extent), needed, either_precision ? " or twice that" : "", header->data_bytes,
      needed > (double)header->data_bytes ? "it is truncated, or the extents are wrong"
                                          : "the extents or the precision are wrong");
}

bool header_read(const byte_source *file, const int64_t extent[AXES], gauge_header *header) {
  *header = (gauge_header){.rows = 3, .big_endian = true, .plaquette = NAN, .link_trace = NAN};
  return read_any_format(file, header) && settle_extents(header, extent) && settle_length(header);
}

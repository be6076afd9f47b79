/* NERSC: lines of KEY = value between BEGIN_HEADER and END_HEADER, then the links. */
#include "latqcd/format/readers.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { HEADER_LIMIT = 65536 };
enum { DATATYPE = AXES, FLOATING_POINT, CHECKSUM, PLAQUETTE, LINK_TRACE, KEYS };
static const char *const keys[KEYS] = {"DIMENSION_1", "DIMENSION_2", "DIMENSION_3",
                                       "DIMENSION_4", "DATATYPE",    "FLOATING_POINT",
                                       "CHECKSUM",    "PLAQUETTE",   "LINK_TRACE"};

static bool same(const char *a, const char *b) { return strcasecmp(a, b) == 0; }

static char *trim(char *text) {
  while (isspace((unsigned char)*text)) text++;
  for (size_t end = strlen(text); end && isspace((unsigned char)text[end - 1]);) text[--end] = '\0';
  return text;
}

static bool note_line(gauge_header *header, char *line, const char *values[KEYS]) {
  char *equals = strchr(line, '=');
  if (!equals) return true;
  *equals = '\0';
  const char *name = trim(line), *value = trim(equals + 1);
  for (int key = 0; key < KEYS; key++) {
    if (!*value || !same(name, keys[key])) continue;
    if (values[key] && !same(values[key], value))
      return header_refuse(header, "%s is given twice, as \"%.40s\" and \"%.40s\"", keys[key],
                           values[key], value);
    values[key] = value;
  }
  return true;
}

/* Cuts `text` into the values of the keys that matter, and finds where the links start. */
static bool split_lines(gauge_header *header, char *text, size_t length, const char *values[KEYS]) {
  for (char *line = text, *end; (end = memchr(line, '\n', text + length - line)); line = end + 1) {
    *end = '\0';
    if (same(trim(line), "END_HEADER")) {
      header->data_offset = end + 1 - text;
      return true;
    }
    if (!note_line(header, line, values)) return false;
  }
  return header_refuse(header,
                       "no line END_HEADER, ended by a line feed, is in the first %zu bytes%s",
                       length, length < HEADER_LIMIT ? ": the file may be truncated" : "");
}

static bool parse_layout(gauge_header *header, const char *datatype, const char *reals) {
  if (same(datatype, "4D_SU3_GAUGE"))
    header->rows = 2;
  else if (!same(datatype, "4D_SU3_GAUGE_3x3"))
    return header_refuse(
        header, "DATATYPE is \"%.40s\", but must be 4D_SU3_GAUGE or 4D_SU3_GAUGE_3x3", datatype);

  static const struct {
    const char *name;
    int bytes;
    bool big_endian, guessed;
  } kinds[] = {{"IEEE32", 4, true, true},         {"IEEE64", 8, true, true},
               {"IEEE32BIG", 4, true, false},     {"IEEE64BIG", 8, true, false},
               {"IEEE32LITTLE", 4, false, false}, {"IEEE64LITTLE", 8, false, false}};
  for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
    if (!same(reals, kinds[i].name)) continue;
    header->real_bytes = kinds[i].bytes;
    header->big_endian = kinds[i].big_endian;
    header->order_is_guessed = kinds[i].guessed;
    return true;
  }
  return header_refuse(header,
                       "FLOATING_POINT is \"%.40s\", but must be IEEE32 or IEEE64, alone or "
                       "followed by BIG or LITTLE",
                       reals);
}

static bool parse_real(gauge_header *header, const char *values[KEYS], int key, double *real) {
  if (!values[key]) return true;
  char *end = NULL;
  *real = strtod(values[key], &end);
  if (!*end && isfinite(*real)) return true;
  return header_refuse(header, "%s is \"%.40s\", but must be a number such as 0.5", keys[key],
                       values[key]);
}

bool nersc_read(const byte_source *file, gauge_header *header) {
  char text[HEADER_LIMIT + 1];
  const char *values[KEYS] = {0};
  size_t length = read_text(file, 0, file->size, text, sizeof text);
  if (!split_lines(header, text, length, values)) return false;
  header->format = FORMAT_NERSC;
  header->data_bytes = file->size - header->data_offset;

  for (int key = 0; key <= DATATYPE; key++)
    if (!values[key]) return header_refuse(header, "the NERSC header lacks %s", keys[key]);
  for (int axis = 0; axis < AXES; axis++)
    if (!parse_extent(header, keys[axis], values[axis], &header->extent[axis])) return false;
  header->has_checksum = values[CHECKSUM] != NULL;
  if (header->has_checksum && !parse_word(values[CHECKSUM], 16, &header->checksum[0]))
    return header_refuse(header, "CHECKSUM is \"%.40s\", but must be up to 8 hexadecimal digits",
                         values[CHECKSUM]);
  const char *reals = values[FLOATING_POINT] ? values[FLOATING_POINT] : "IEEE32";
  return parse_layout(header, values[DATATYPE], reals) &&
         parse_real(header, values, PLAQUETTE, &header->plaquette) &&
         parse_real(header, values, LINK_TRACE, &header->link_trace);
}

/* The reader of each format, and what they share. Each gives false after header_refuse. */
#ifndef LATQCD_READERS_H
#define LATQCD_READERS_H

#include "latqcd/format/format.h"

enum { MILC_MAGIC = 20103, LIME_MAGIC = 0x456789ab };

/* These leave 0 in the extents, or in real_bytes, where the file does not say. */
bool milc_read(const byte_source *file, gauge_header *header);
bool nersc_read(const byte_source *file, gauge_header *header);
bool lime_read(const byte_source *file, gauge_header *header);

/* openQCD has no magic number. `start` is the file's first bytes, with zeros past its end. */
bool openqcd_is_plausible(const byte_source *file, const unsigned char *start);
bool openqcd_read(const byte_source *file, const unsigned char *start, gauge_header *header);

__attribute__((format(printf, 2, 3))) bool header_refuse(gauge_header *header, const char *format,
                                                         ...);

/** Reads as much of `bytes` as fits in `text` with a closing NUL. Gives how much that was. */
size_t read_text(const byte_source *file, int64_t offset, int64_t bytes, char *text, size_t room);

/** Parses all of `text`, but for blanks around it, as a number from 0 to 2^32 - 1. */
bool parse_word(const char *text, int base, uint32_t *value);

/** Parses the extent that the file calls `name`. */
bool parse_extent(gauge_header *header, const char *name, const char *text, int64_t *extent);

static inline uint64_t decode_integer(const unsigned char *bytes, int count, bool big_endian) {
  uint64_t value = 0;
  for (int i = 0; i < count; i++) value = value << 8 | bytes[big_endian ? i : count - 1 - i];
  return value;
}

/** An IEEE number of 4 or 8 bytes. */
double decode_real(const unsigned char *bytes, int count, bool big_endian);

#endif

/* The links of one site: their values, and their part in each format's checksum. */
#include "latqcd/format/readers.h"

#include <string.h>
#include <zlib.h>

double decode_real(const unsigned char *bytes, int count, bool big_endian) {
  union {
    uint32_t word;
    uint64_t words;
    float single;
    double full;
  } real;
  if (count == 4) {
    real.word = (uint32_t)decode_integer(bytes, 4, big_endian);
    return real.single;
  }
  real.words = decode_integer(bytes, 8, big_endian);
  return real.full;
}

su3 link_decode(const gauge_header *header, const unsigned char *bytes, int link) {
  double reals[2 * COLOURS * COLOURS] = {0};
  bytes += link * site_bytes(header) / AXES;
  for (int i = 0; i < 2 * COLOURS * header->rows; i++, bytes += header->real_bytes)
    reals[i] = decode_real(bytes, header->real_bytes, header->big_endian);
  su3 decoded;
  memcpy(&decoded, reals, sizeof reals);
  if (header->rows == 2) su3_fill_third_row(&decoded);
  return decoded;
}

static uint32_t rotate_left(uint32_t word, int64_t bits) {
  return word << bits | word >> (32 - bits) % 32;
}

static void fold_rotated(uint32_t word, int64_t position, uint32_t checksum[2]) {
  checksum[0] ^= rotate_left(word, position % 29);
  checksum[1] ^= rotate_left(word, position % 31);
}

void site_checksum(const gauge_header *header, const unsigned char *bytes, int64_t site,
                   uint32_t checksum[2]) {
  if (header->format == FORMAT_ILDG || header->format == FORMAT_SCIDAC) {
    fold_rotated((uint32_t)crc32(0, bytes, site_bytes(header)), site, checksum);
    return;
  }
  int64_t words = site_bytes(header) / 4;
  for (int64_t i = 0; i < words; i++) {
    uint32_t word = (uint32_t)decode_integer(bytes + 4 * i, 4, header->big_endian);
    if (header->format == FORMAT_MILC)
      fold_rotated(word, site * words + i, checksum);
    else
      checksum[0] += word;
  }
}

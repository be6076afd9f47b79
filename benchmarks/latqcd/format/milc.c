/* MILC: a fixed header of 32-bit words in the writer's byte order. */
#include "latqcd/format/readers.h"

enum { MAGIC_WORD = 0, EXTENT_WORD = 1, ORDER_WORD = 21, CHECKSUM_WORD = 22, HEADER_WORDS = 24 };

bool milc_read(const byte_source *file, gauge_header *header) {
  unsigned char bytes[HEADER_WORDS][4];
  if (file->size < (int64_t)sizeof bytes)
    return header_refuse(header, "the file is truncated within its MILC header");
  file->read(file->context, 0, bytes, sizeof bytes);

  header->big_endian = decode_integer(bytes[MAGIC_WORD], 4, true) == MILC_MAGIC;
  uint32_t words[HEADER_WORDS];
  for (int i = 0; i < HEADER_WORDS; i++)
    words[i] = (uint32_t)decode_integer(bytes[i], 4, header->big_endian);

  if (words[ORDER_WORD] != 0)
    return header_refuse(header, "the MILC site order is %u, but only natural order (0) is read",
                         words[ORDER_WORD]);
  for (int axis = 0; axis < AXES; axis++) {
    header->extent[axis] = words[EXTENT_WORD + axis];
    if (!header->extent[axis]) return header_refuse(header, "the %c extent is 0", AXIS_NAMES[axis]);
  }
  header->format = FORMAT_MILC;
  header->real_bytes = 4;
  header->has_checksum = true;
  header->checksum[0] = words[CHECKSUM_WORD];
  header->checksum[1] = words[CHECKSUM_WORD + 1];
  header->data_offset = sizeof bytes;
  header->data_bytes = file->size - header->data_offset;
  return true;
}

#include "any_bytes.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  const unsigned char *data;
  size_t bytes;
} memory;

static void require(bool holds, const char *promise) {
  if (holds) return;
  fprintf(stderr, "broken promise: %s\n", promise);
  abort();
}

static bool holds_range(const memory *file, int64_t offset, size_t bytes) {
  return offset >= 0 && (size_t)offset <= file->bytes && bytes <= file->bytes - offset;
}

static void read_memory(void *context, int64_t offset, void *data, size_t bytes) {
  const memory *file = context;
  require(holds_range(file, offset, bytes), "reads stay within the file");
  memcpy(data, file->data + offset, bytes);
}

static void decode_all_sites(const memory *file, const gauge_header *header) {
  int64_t bytes = site_bytes(header);
  for (int axis = 0; axis < AXES; axis++)
    require(header->extent[axis] > 0 &&
                !__builtin_mul_overflow(bytes, header->extent[axis], &bytes),
            "extents are positive, and their product fits");
  require(bytes == header->data_bytes && holds_range(file, header->data_offset, bytes),
          "the file holds the links");
  uint32_t checksum[2] = {0};
  for (int64_t site = 0; site < bytes / site_bytes(header); site++) {
    const unsigned char *stored = file->data + header->data_offset + site * site_bytes(header);
    for (int axis = 0; axis < AXES; axis++) link_decode(header, stored, axis);
    site_checksum(header, stored, site, checksum);
  }
}

bool read_any_bytes(const void *data, size_t bytes, const int64_t extent[AXES],
                    gauge_header *header) {
  memory file = {data, bytes};
  bool sound = header_read(&(byte_source){(int64_t)bytes, read_memory, &file}, extent, header);
  require(sound == !header->error[0], "just the refusals have a reason");
  for (const char *at = header->error; *at; at++)
    require(isprint((unsigned char)*at), "a reason is one line of text");
  if (sound) decode_all_sites(&file, header);
  return sound;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes) {
  gauge_header header;
  read_any_bytes(data, bytes, (int64_t[AXES]){0}, &header);
  read_any_bytes(data, bytes, (int64_t[AXES]){1, 1, 1, 2}, &header);
  return 0;
}

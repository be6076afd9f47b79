/* Checkpoints: a header, then each velocity component in global order, all little-endian. */
#include "latflow/comm.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define MAGIC "latflow"
enum { VERSION = 1 };

typedef struct {
  char magic[8];
  uint64_t version;
  char problem[16];
  uint64_t size, reynolds, time; /* the last two are the bits of doubles */
  uint64_t checksum;
} header;

typedef union {
  double real;
  uint64_t bits;
} word;

static uint64_t stored(double real) { return htole64((word){.real = real}.bits); }
static double real_of(uint64_t bits) { return (word){.bits = le64toh(bits)}.real; }

/* A sum of these is the same in any order, yet depends on where each value lies. */
static uint64_t checksum_term(double value, int64_t position) {
  uint64_t bits = (word){.real = value}.bits;
  return (bits ^ bits >> 32) * (2 * (uint64_t)position + 1);
}

static uint64_t checksum(const flow_state *flow) {
  uint64_t sum = 0;
  int64_t side = flow->desc.size + 1;
  for (int c = 0; c < flow->dims; c++) {
    const flow_array *u = &flow->velocity[c];
    int64_t length = lat_field_count(u->field, 0);
    for (int64_t k = 0; k < flow->count[2]; k++)
      for (int64_t j = 0; j < lat_field_count(u->field, 1); j++) {
        int64_t row = ((flow->start[2] + k) * side + flow->start[1] + j) * side;
        for (int64_t i = 0; i < length; i++)
          sum += checksum_term(u->at[flow_index(flow, i, j, k)], 3 * (row + i) + c + 1);
      }
  }
  cli_check(lat_sum_one(flow->grid, &sum));
  return htole64(sum + checksum_term(flow->time, 0));
}

static header header_of(const flow_state *flow) {
  header head = {MAGIC, htole64(VERSION), .size = htole64((uint64_t)flow->desc.size),
                 .reynolds = stored(flow->desc.reynolds), .time = stored(flow->time)};
  snprintf(head.problem, sizeof head.problem, "%s", flow->desc.problem->name);
  return head;
}

/* Where component c starts; for c = dims, where the file ends. */
static int64_t offset_of(const flow_state *flow, int c) {
  return (int64_t)sizeof(header) + c * lat_field_file_bytes(flow->velocity[0].field);
}

void flow_save(const flow_state *flow, const char *path) {
  header head = header_of(flow);
  head.checksum = checksum(flow);
  lat_file *file = NULL;
  cli_check(lat_file_open(flow->grid, path, LAT_FILE_REPLACE, &file));
  lat_status status = lat_file_write_bytes(file, 0, &head, sizeof head);
  for (int c = 0; c < flow->dims && status == LAT_OK; c++)
    status = lat_field_write(flow->velocity[c].field, file, offset_of(flow, c), LAT_LITTLE_ENDIAN);
  flow_finish_file(&file, status);
}

static header read_header(const flow_state *flow, lat_file *file, const char *path) {
  header head = {0}, wanted = header_of(flow);
  int64_t bytes = lat_file_size(file), expected = offset_of(flow, flow->dims);
  bool whole = bytes >= offset_of(flow, 0);
  cli_check(lat_file_read_bytes(file, 0, &head, whole ? sizeof head : (size_t)bytes));
  if (memcmp(head.magic, MAGIC, sizeof head.magic) != 0)
    cli_fail("\"%s\" is not a latflow checkpoint", path);
  if (!whole) cli_fail("\"%s\" is truncated: it ends inside its header", path);
  if (head.version != wanted.version)
    cli_fail("\"%s\" has version %" PRIu64 ", but this latflow reads version %d", path,
             le64toh(head.version), VERSION);
  if (memcmp(head.problem, wanted.problem, sizeof head.problem) != 0)
    cli_fail("\"%s\" holds another flow than %s", path, wanted.problem);
  if (head.size != wanted.size || head.reynolds != wanted.reynolds)
    cli_fail("\"%s\" was saved with --size %" PRIu64 " --re %.17g; give the same to restart", path,
             le64toh(head.size), real_of(head.reynolds));
  if (bytes != expected)
    cli_fail("\"%s\" is %s: it has %" PRId64 " bytes, not %" PRId64, path,
             bytes < expected ? "truncated" : "too long", bytes, expected);
  return head;
}

void flow_restore(flow_state *flow, const char *path) {
  lat_file *file = NULL;
  cli_check(lat_file_open(flow->grid, path, LAT_FILE_READ, &file));
  header head = read_header(flow, file, path);
  for (int c = 0; c < flow->dims; c++)
    cli_check(lat_field_read(flow->velocity[c].field, file, offset_of(flow, c), LAT_LITTLE_ENDIAN));
  cli_check(lat_file_close(&file));
  flow->time = real_of(head.time);
  if (checksum(flow) != head.checksum) cli_fail("\"%s\" is damaged: its checksum is wrong", path);
  flow_exchange(flow, VELOCITY_GHOSTS);
}

#include "stencil/io/append.h"
#include "lattice/core/sizes.h"
#include "stencil/io/names.h"

#include <endian.h>
#include <sys/stat.h>
#include <unistd.h>

/* A trailer starts at a multiple of this, so that small writes seldom move it. */
enum { TRAILER_STEP = 64 << 10 };

typedef struct {
  char name[16];            /* ends in the version of the trailer */
  uint64_t old_end, offset; /* little-endian */
} trailer;

static trailer make_trailer(int64_t old_end, int64_t offset) {
  trailer made = {.old_end = htole64((uint64_t)old_end), .offset = htole64((uint64_t)offset)};
  memcpy(made.name, "latcomm append 1", sizeof made.name);
  return made;
}

static lat_status read_trailer(int descriptor, const char *path, int64_t whole, int64_t *size) {
  trailer found;
  int64_t offset = whole - (int64_t)sizeof found;
  *size = whole;
  if (offset <= 0 || offset % TRAILER_STEP) return LAT_OK;
  LAT_TRY(
      lat_descriptor_move(descriptor, path, LAT_FROM_FILE, offset, (char *)&found, sizeof found));
  int64_t old_end = (int64_t)le64toh(found.old_end);
  trailer expected = make_trailer(old_end, offset);
  if (old_end >= 0 && old_end < offset && !memcmp(&found, &expected, sizeof found)) *size = old_end;
  return LAT_OK;
}

/* An appender that is at work may move its trailer or drop it. Either changes the file's size. */
static lat_status find_sizes(int descriptor, const char *path, int64_t *whole, int64_t *committed) {
  lat_status status = LAT_OK;
  for (*whole = -1;;) {
    struct stat about;
    if (TEMP_FAILURE_RETRY(fstat(descriptor, &about)) != 0) return LAT_FAIL_ON_PATH("read", path);
    if (about.st_size == *whole) return status;
    status = read_trailer(descriptor, path, *whole = about.st_size, committed);
  }
}

lat_status lat_committed_size(int descriptor, const char *path, int64_t *size) {
  lat_refresh_file(descriptor);
  return find_sizes(descriptor, path, &(int64_t){0}, size);
}

static lat_status cut(const lat_append *append, const char *path, int64_t end) {
  if (TEMP_FAILURE_RETRY(ftruncate(append->descriptor, end)) == 0) return LAT_OK;
  return LAT_FAIL_ON_PATH("drop the uncommitted end of", path);
}

lat_status lat_append_hold(lat_append *append, const char *name, const char *path) {
  int64_t whole = 0;
  lat_status status = lat_descriptor_open(name, path, true, &append->descriptor, &whole);
  append->held = append->descriptor >= 0;
  LAT_TRY(status);
  /* A second appender would overwrite or cut off what the first commits. */
  LAT_TRY(lat_descriptor_lock(append->descriptor, LAT_LOCK_TO_WRITE, "append to", path));
  LAT_TRY(find_sizes(append->descriptor, path, &whole, &append->old_end));
  return append->old_end < whole ? cut(append, path, append->old_end) : LAT_OK;
}

lat_status lat_append_cut(lat_append *append, const char *name, const char *path, int64_t end) {
  LAT_TRY(lat_check_still_named(append->descriptor, name, path));
  /* An update knows a changed file by its size, which a cut and an append could bring back. */
  LAT_TRY(lat_descriptor_lock(append->descriptor, LAT_LOCK_TO_CUT, "cut", path));
  LAT_TRY(lat_descriptor_resize(append->descriptor, path, end));
  append->old_end = end;
  return lat_descriptor_flush(append->descriptor, path);
}

static lat_status write_trailer(const lat_append *append, const char *path, int64_t offset,
                                trailer written) {
  return lat_descriptor_move(append->descriptor, path, LAT_TO_FILE, offset, (char *)&written,
                             sizeof written);
}

lat_status lat_append_make_room(lat_append *append, const char *path, int64_t end) {
  int64_t old_offset = append->trailer_offset;
  if (!append->held || end <= old_offset) return LAT_OK;
  if (end > INT64_MAX - 2 * (int64_t)TRAILER_STEP)
    return LAT_FAIL(LAT_ERR_LIMIT, "the data would end too near 2^63 bytes into \"%s\"", path);
  int64_t offset = append->trailer_offset = (int64_t)lat_round_up((size_t)end, TRAILER_STEP);
  LAT_TRY(write_trailer(append, path, offset, make_trailer(append->old_end, offset)));
  LAT_TRY(lat_descriptor_flush(append->descriptor, path)); /* or a crash could leave only data */
  return old_offset ? write_trailer(append, path, old_offset, (trailer){0}) : LAT_OK;
}

lat_status lat_append_commit(lat_append *append, const char *name, const char *path, int64_t end) {
  if (!append->trailer_offset) return LAT_OK;
  LAT_TRY(lat_check_still_named(append->descriptor, name, path));
  LAT_TRY(cut(append, path, end));
  LAT_TRY(lat_descriptor_flush(append->descriptor, path)); /* or a crash could undo the cut */
  append->trailer_offset = 0;
  return LAT_OK;
}

lat_status lat_append_release(lat_append *append, const char *path) {
  if (!append->held) return LAT_OK;
  lat_status status = append->trailer_offset ? cut(append, path, append->old_end) : LAT_OK;
  lat_descriptor_release(append->descriptor);
  append->held = false;
  return status;
}

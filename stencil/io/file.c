/* Opening, committing and closing files, and moving runs of bytes. */
#include "stencil/io/file.h"

#include "lattice/context/context.h"
#include "lattice/observe/call.h"
#include "stencil/io/chunks.h"
#include "stencil/io/names.h"

#include <assert.h>
#include <inttypes.h>
#include <latcomm/collective.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef enum {
  OPEN = 1,
  COMMIT,
  CLOSE,
  READ_BYTES,
  WRITE_BYTES,
  READ_FIELD,
  WRITE_FIELD,
  USE_FORMAT,
  DISCARD,
  TRUNCATE
} file_call;

/* It has one length, so that ranks in different calls still meet in the same reduction. */
static lat_arguments record_of(file_call call, const lat_arguments *arguments) {
  enum { RECORD_LENGTH = LAT_FIELD_ARGUMENTS + 4 }; /* the call, the offset, the bytes, the file */
  lat_arguments record = {0};
  lat_add_argument(&record,
                   "the file call (1 open, 2 commit, 3 close, 4 read bytes, 5 write bytes, "
                   "6 read a field, 7 write a field, 8 HDF5, 9 discard, 10 truncate)",
                   -1, call);
  for (int i = 0; i < arguments->count; i++) record.items[record.count++] = arguments->items[i];
  assert(record.count <= RECORD_LENGTH);
  while (record.count < RECORD_LENGTH) lat_add_argument(&record, "padding", -1, 0);
  return record;
}

static lat_status start(lat_grid *grid, const char *path, lat_file_mode mode, lat_file **file,
                        lat_file **made) {
  LAT_REQUIRE_SET(file);
  LAT_REQUIRE_SET(path);
  LAT_REQUIRE(path[0], "path is empty");
  LAT_REQUIRE(strlen(path) < PATH_MAX, "path is longer than %d bytes", PATH_MAX - 1);
  LAT_REQUIRE((unsigned)mode <= LAT_FILE_APPEND, "mode is %d, which is no lat_file_mode",
              (int)mode);
  *made = malloc(sizeof **made);
  if (!*made) return LAT_OUT_OF_MEMORY("a file");
  **made = (lat_file){.grid = grid, .mode = mode, .descriptor = -1};
  memcpy((*made)->path, path, strlen(path) + 1);
  return LAT_OK;
}

/* What the boss has opened. */
typedef struct {
  int64_t size; /* without an unfinished append */
  int64_t block_bytes;
  lat_identity identity;
  char name[PATH_MAX];
} opening;

/* The boss's part. */
static lat_status choose_name(lat_file *file) {
  if (file->mode == LAT_FILE_READ || file->mode == LAT_FILE_APPEND) {
    bool appends = file->mode == LAT_FILE_APPEND;
    if (lat_follow_links(file->path, file->name) && realpath(file->path, file->name))
      return appends ? lat_append_hold(&file->append, file->name, file->path) : LAT_OK;
    if (!appends || errno != ENOENT)
      return LAT_FAIL_ON_PATH(appends ? "write" : "read", file->path);
  }
  static const lat_temporary_kind kinds[] = {[LAT_FILE_REPLACE] = LAT_TEMPORARY_REPLACES,
                                             [LAT_FILE_UPDATE] = LAT_TEMPORARY_UPDATES,
                                             [LAT_FILE_APPEND] = LAT_TEMPORARY_STARTS};
  LAT_TRY(lat_temporary_create(&file->temporary, file->path, kinds[file->mode]));
  memcpy(file->name, file->temporary.name, PATH_MAX);
  return LAT_OK;
}

static lat_status open_name(lat_file *file, lat_identity *identity) {
  LAT_TRY(lat_descriptor_open(file->name, file->path, file->mode != LAT_FILE_READ,
                              &file->descriptor, &file->size));
  return lat_identify(file->descriptor, file->path, identity);
}

static lat_status open_on_boss(lat_file *file, opening *chosen) {
  LAT_TRY(choose_name(file));
  LAT_TRY(open_name(file, &chosen->identity));
  if (file->mode == LAT_FILE_READ)
    LAT_TRY(lat_committed_size(file->descriptor, file->path, &file->size));
  if (file->append.held)
    LAT_TRY(lat_check_still_named(file->append.descriptor, file->name, file->path));
  struct stat about;
  if (TEMP_FAILURE_RETRY(fstat(file->descriptor, &about)) != 0)
    return LAT_FAIL_ON_PATH("open", file->path);
  chosen->block_bytes = about.st_blksize;
  chosen->size = file->size;
  memcpy(chosen->name, file->name, PATH_MAX);
  return LAT_OK;
}

static lat_status open_as_chosen(lat_file *file, const opening *chosen) {
  lat_identity found;
  LAT_TRY(open_name(file, &found));
  /* No other file has a temporary file's name. */
  bool is_temporary = file->mode == LAT_FILE_REPLACE || file->mode == LAT_FILE_UPDATE;
  if (!is_temporary && !lat_is_same_file(found, chosen->identity))
    return LAT_FAIL(LAT_ERR_IO,
                    "\"%s\" is not the file that rank 0 has opened: it has just been replaced, or "
                    "the ranks do not share its file system",
                    file->path);
  if (file->size < chosen->size)
    return LAT_FAIL(LAT_ERR_IO, "\"%s\" has %" PRId64 " bytes, but rank 0 has found %" PRId64,
                    file->path, file->size, chosen->size);
  file->size = chosen->size;
  return LAT_OK;
}

/* Only a rank that needs it asks the server about each folder, since thousands may be here. */
static lat_status follow_boss(lat_file *file, const opening *chosen) {
  memcpy(file->name, chosen->name, PATH_MAX);
  if (open_as_chosen(file, chosen) == LAT_OK) return LAT_OK;
  if (file->descriptor >= 0) close(file->descriptor);
  lat_refresh_path(file->name);
  return open_as_chosen(file, chosen);
}

static lat_status open_everywhere(lat_file *file) {
  lat_grid *grid = file->grid;
  bool is_boss = lat_grid_is_boss(grid);
  opening chosen = {0};
  LAT_TRY(lat_grid_agree(grid, is_boss ? open_on_boss(file, &chosen) : LAT_OK, NULL));
  LAT_TRY(lat_grid_agree(grid, lat_broadcast(grid, &chosen, sizeof chosen, LAT_BOSS), NULL));
  file->kept_size = chosen.size;
  lat_file_set_block_bytes(file, chosen.block_bytes);
  return lat_grid_agree(grid, is_boss ? LAT_OK : follow_boss(file, &chosen), NULL);
}

static lat_status end_format(lat_file *file) {
  return file->format.state ? file->format.end(file) : LAT_OK;
}

static lat_status release(lat_file *file) {
  end_format(file); /* of a file that is dropped, or only read */
  lat_temporary_discard(&file->companion);
  if (file->descriptor >= 0) close(file->descriptor);
  lat_temporary_discard(&file->temporary);
  lat_status status = lat_append_release(&file->append, file->path);
  free(file);
  return status;
}

lat_status lat_file_open(lat_grid *grid, const char *path, lat_file_mode mode, lat_file **file) {
  LAT_CALL(grid);
  if (file) *file = NULL;
  LAT_REQUIRE_SET(grid);
  lat_arguments arguments = {0};
  lat_add_argument(&arguments, "mode", -1, mode);
  lat_add_argument(&arguments, "path (its digest)", -1,
                   path ? lat_digest(0, path, strlen(path)) : 0);
  lat_file *made = NULL;
  lat_arguments record = record_of(OPEN, &arguments);
  lat_status status = lat_grid_agree(grid, start(grid, path, mode, file, &made), &record);
  if (status == LAT_OK) status = open_everywhere(made);
  if (status != LAT_OK) {
    if (made) release(made);
    return status;
  }
  made->serial = ++grid->objects_made;
  grid->children++;
  *file = made;
  return LAT_OK;
}

/* Collective. Adds the file to the arguments that the ranks compare. */
static lat_status agree_on_file(const lat_file *file, file_call call, lat_status status,
                                lat_arguments *arguments) {
  lat_add_argument(arguments, "file (the grid's objects are numbered as they are made)", -1,
                   file->serial);
  lat_arguments record = record_of(call, arguments);
  return lat_grid_agree(file->grid, status, &record);
}

static lat_status check_writable(const lat_file *file) {
  if (file->mode != LAT_FILE_READ) return LAT_OK;
  return LAT_FAIL(LAT_ERR_STATE, "\"%s\" is open for reading only", file->path);
}

static lat_status flush(lat_file *file) {
  if (file->spoiled)
    return LAT_FAIL(LAT_ERR_IO, "\"%s\" is left as it was, since a write failed", file->path);
  LAT_TRY(end_format(file));
  /* A flush reaches only the cache of the node that asks for it. */
  if (file->wrote) LAT_TRY(lat_descriptor_flush(file->descriptor, file->path));
  return lat_descriptor_close(&file->descriptor, file->path);
}

static lat_status close_alone(lat_file **file) {
  (*file)->grid->children--;
  lat_status status = release(*file);
  *file = NULL;
  return status;
}

/* No rank returns before the folder is as the call leaves it. */
static lat_status close_together(lat_file **file, lat_status status) {
  lat_grid *grid = (*file)->grid;
  lat_keep_failure(&status, close_alone(file));
  return lat_grid_agree(grid, status, NULL);
}

/* The file itself goes last, so that a failure leaves it as it was. */
static lat_status publish(lat_file *file) {
  if (file->append.held)
    return lat_append_commit(&file->append, file->name, file->path, file->size);
  if (file->companion.name[0]) LAT_TRY(lat_temporary_publish(&file->companion));
  return lat_temporary_publish(&file->temporary);
}

lat_status lat_file_commit(lat_file **file) {
  LAT_REQUIRE(file && *file, "file is NULL");
  lat_file *written = *file;
  LAT_CALL(written->grid);
  LAT_TRY(agree_on_file(written, COMMIT, check_writable(written), &(lat_arguments){0}));
  lat_status status = lat_grid_agree(written->grid, flush(written), NULL);
  if (status == LAT_OK && lat_grid_is_boss(written->grid)) status = publish(written);
  return close_together(file, status);
}

static lat_status check_nothing_is_dropped(const lat_file *file, file_call call) {
  if (call == DISCARD || !(file->has_writes || file->has_cut)) return LAT_OK;
  return LAT_FAIL(LAT_ERR_STATE,
                  "what was written to \"%s\" is dropped: call lat_file_commit to keep it, or "
                  "lat_file_discard to drop it without this error",
                  file->path);
}

static lat_status drop(lat_file **file, file_call call) {
  bool is_together = lat_check_mpi_running() == LAT_OK;
  if (is_together) LAT_TRY(agree_on_file(*file, call, LAT_OK, &(lat_arguments){0}));
  lat_status status = check_nothing_is_dropped(*file, call);
  return is_together ? close_together(file, status) : lat_first_failure(status, close_alone(file));
}

lat_status lat_file_close(lat_file **file) {
  if (!file || !*file) return LAT_OK;
  LAT_CALL((*file)->grid);
  return drop(file, CLOSE);
}

lat_status lat_file_discard(lat_file **file) {
  if (!file || !*file) return LAT_OK;
  LAT_CALL((*file)->grid);
  return drop(file, DISCARD);
}

int64_t lat_file_size(const lat_file *file) { return file->size; }

static lat_status check_cut(const lat_file *file, int64_t bytes) {
  if (file->mode != LAT_FILE_APPEND && file->mode != LAT_FILE_UPDATE)
    return LAT_FAIL(LAT_ERR_STATE, "to cut \"%s\", open it for appending or updating", file->path);
  if (file->has_writes || file->spoiled || file->format.in_use)
    return LAT_FAIL(LAT_ERR_STATE, "\"%s\" can be cut only before any write or HDF5 call",
                    file->path);
  LAT_REQUIRE(bytes >= 0 && bytes <= file->size,
              "bytes is %" PRId64 ", but must be 0 to %" PRId64 ", the size of \"%s\"", bytes,
              file->size, file->path);
  return LAT_OK;
}

static lat_status cut_on_boss(lat_file *file, int64_t bytes) {
  if (file->append.held) return lat_append_cut(&file->append, file->name, file->path, bytes);
  file->wrote = true;
  return lat_descriptor_resize(file->descriptor, file->path, bytes);
}

lat_status lat_file_truncate(lat_file *file, int64_t bytes) {
  LAT_REQUIRE_SET(file);
  LAT_CALL(file->grid);
  LAT_TRY(agree_on_file(file, TRUNCATE, check_cut(file, bytes), LAT_VALUE("bytes", bytes)));
  if (bytes == file->size) return LAT_OK;
  lat_grid *grid = file->grid;
  lat_status status =
      lat_grid_agree(grid, lat_grid_is_boss(grid) ? cut_on_boss(file, bytes) : LAT_OK, NULL);
  file->spoiled = status != LAT_OK;
  LAT_TRY(status);
  file->size = file->kept_size = bytes;
  file->has_cut = file->mode == LAT_FILE_UPDATE;
  return LAT_OK;
}

/* Collective. */
static lat_status begin_append(lat_file *file, int64_t offset, int64_t bytes) {
  LAT_REQUIRE(offset >= file->kept_size,
              "offset is %" PRId64 ", but \"%s\" is open for appending from byte %" PRId64, offset,
              file->path, file->kept_size);
  if (!bytes) return LAT_OK;
  return lat_grid_agree(file->grid, lat_append_make_room(&file->append, file->path, offset + bytes),
                        NULL);
}

lat_status lat_file_begin_access(lat_file *file, lat_status status, lat_arguments *arguments,
                                 lat_file_direction direction, int64_t offset, uint64_t bytes) {
  bool of_field = arguments->count > 0;
  file_call call = direction == LAT_TO_FILE ? (of_field ? WRITE_FIELD : WRITE_BYTES)
                                            : (of_field ? READ_FIELD : READ_BYTES);
  lat_add_argument(arguments, "offset", -1, offset);
  lat_add_argument(arguments, "bytes", -1, (int64_t)bytes);
  LAT_TRY(agree_on_file(file, call, status, arguments));
  LAT_REQUIRE(offset >= 0, "offset is %" PRId64 ", but must not be negative", offset);
  if (bytes > (uint64_t)(INT64_MAX - offset))
    return LAT_FAIL(LAT_ERR_LIMIT, "the data would end past 2^63 bytes into \"%s\"", file->path);
  if (direction == LAT_TO_FILE)
    return file->mode == LAT_FILE_APPEND ? begin_append(file, offset, (int64_t)bytes)
                                         : check_writable(file);
  if (offset + (int64_t)bytes <= file->size) return LAT_OK;
  return LAT_FAIL(LAT_ERR_IO,
                  "\"%s\" is too short: it has %" PRId64 " bytes, but %" PRId64 " are needed",
                  file->path, file->size, offset + (int64_t)bytes);
}

lat_status lat_file_begin_format(lat_file *file, lat_status status, lat_arguments *arguments,
                                 lat_file_direction direction) {
  LAT_TRY(agree_on_file(file, USE_FORMAT, status, arguments));
  if (file->mode == LAT_FILE_APPEND)
    return LAT_FAIL(LAT_ERR_STATE, "\"%s\" is open for appending, but HDF5 changes earlier bytes",
                    file->path);
  if (file->is_plain)
    return LAT_FAIL(LAT_ERR_STATE, "\"%s\" has taken plain writes, so it takes no HDF5 calls",
                    file->path);
  if (direction == LAT_TO_FILE) LAT_TRY(check_writable(file));
  file->format.in_use = true;
  return LAT_OK;
}

lat_status lat_file_check_plain(const lat_file *file, lat_file_direction direction) {
  if (!file || !file->format.in_use || direction == LAT_FROM_FILE) return LAT_OK;
  return LAT_FAIL(LAT_ERR_STATE, "\"%s\" is an HDF5 file, which takes no plain writes", file->path);
}

lat_status lat_file_write_companion(lat_file *file, const char *path, char *data, size_t bytes) {
  lat_temporary *companion = &file->companion;
  lat_temporary_discard(companion);
  lat_status status = lat_temporary_create(companion, path, LAT_TEMPORARY_REPLACES);
  if (status == LAT_OK)
    status = lat_descriptor_move(companion->descriptor, path, LAT_TO_FILE, 0, data, bytes);
  if (status == LAT_OK) status = lat_descriptor_flush(companion->descriptor, path);
  if (status != LAT_OK) lat_temporary_discard(companion);
  return status;
}

lat_status lat_file_move(lat_file *file, lat_file_direction direction, int64_t offset, char *data,
                         size_t bytes) {
  file->wrote |= direction == LAT_TO_FILE;
  return lat_descriptor_move(file->descriptor, file->path, direction, offset, data, bytes);
}

lat_status lat_file_end_access(lat_file *file, lat_status status, lat_file_direction direction,
                               int64_t offset, uint64_t bytes) {
  if (direction == LAT_FROM_FILE) return status;
  file->is_plain |= status == LAT_OK && !file->format.in_use;
  file->has_writes |= status == LAT_OK && bytes;
  if (status != LAT_OK)
    file->spoiled = true;
  else if (bytes && offset + (int64_t)bytes > file->size)
    file->size = offset + (int64_t)bytes;
  return status;
}

static lat_status move_on_boss(lat_file *file, lat_file_direction direction, int64_t offset,
                               char *data, size_t bytes) {
  LAT_REQUIRE_SET(file);
  bool boss = lat_grid_is_boss(file->grid);
  bool lacks_data = !data && bytes && (boss || direction == LAT_FROM_FILE);
  lat_status status = lacks_data ? LAT_FAIL(LAT_ERR_ARGUMENT, "data is NULL")
                                 : lat_file_check_plain(file, direction);
  status = lat_file_begin_access(file, status, &(lat_arguments){0}, direction, offset, bytes);
  if (status == LAT_OK)
    status = lat_grid_agree(
        file->grid, boss ? lat_file_move(file, direction, offset, data, bytes) : LAT_OK, NULL);
  return lat_file_end_access(file, status, direction, offset, bytes);
}

lat_status lat_file_read_bytes(lat_file *file, int64_t offset, void *data, size_t bytes) {
  LAT_CALL_ON(file, file->grid);
  LAT_TRY(move_on_boss(file, LAT_FROM_FILE, offset, data, bytes));
  return lat_grid_agree(file->grid, lat_broadcast(file->grid, data, bytes, LAT_BOSS), NULL);
}

lat_status lat_file_write_bytes(lat_file *file, int64_t offset, const void *data, size_t bytes) {
  LAT_CALL_ON(file, file->grid);
  return move_on_boss(file, LAT_TO_FILE, offset, (char *)data, bytes);
}

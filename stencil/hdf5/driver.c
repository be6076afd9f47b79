#include "stencil/hdf5/driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#if H5_VERSION_GE(1, 13, 0)
#include <H5FDdevelop.h>
#endif

typedef struct {
  H5FD_t base; /* HDF5's */
  lat_hdf5_disk *disk;
  haddr_t allocated;
  /* Of another file; -1 for the disk's own. */
  int descriptor;
  int64_t size;
  char name[];
} handle;

static lat_hdf5_disk *disk_of(const H5FD_t *base) { return ((const handle *)base)->disk; }
static bool is_other_file(const H5FD_t *base) { return ((const handle *)base)->descriptor >= 0; }

static void note(lat_hdf5_disk *disk, lat_status status) {
  if (status != LAT_OK) snprintf(disk->failure, sizeof disk->failure, "%s", lat_last_error());
}

static herr_t close_handle(H5FD_t *base) {
  if (is_other_file(base)) close(((handle *)base)->descriptor);
  free(base);
  return 0;
}

static H5FD_t *open_handle(const char *name, unsigned flags, hid_t access, haddr_t limit) {
  (void)flags, (void)limit;
  lat_hdf5_disk *const *given = H5Pget_driver_info(access);
  if (!given) return NULL;
  lat_hdf5_disk *disk = *given;
  handle *made = calloc(1, sizeof *made + strlen(name) + 1);
  if (!made) {
    note(disk, LAT_OUT_OF_MEMORY("an HDF5 file"));
    return NULL;
  }
  made->disk = disk;
  made->descriptor = -1;
  memcpy(made->name, name, strlen(name) + 1);
  disk->open_has_failed =
      disk->is_open && lat_descriptor_open(name, name, false, &made->descriptor, &made->size);
  if (!disk->open_has_failed) return &made->base;
  close_handle(&made->base);
  return NULL;
}

/* HDF5 opens other files with this, and frees it. */
static void *copy_settings(H5FD_t *base) {
  lat_hdf5_disk **copy = H5allocate_memory(sizeof(lat_hdf5_disk *), false);
  if (copy) *copy = disk_of(base);
  return copy;
}

static haddr_t get_allocated(const H5FD_t *base, H5FD_mem_t kind) {
  (void)kind;
  return ((const handle *)base)->allocated;
}

static herr_t set_allocated(H5FD_t *base, H5FD_mem_t kind, haddr_t end) {
  (void)kind;
  ((handle *)base)->allocated = end;
  return 0;
}

static haddr_t get_size(const H5FD_t *base, H5FD_mem_t kind) {
  (void)kind;
  return (haddr_t)(is_other_file(base) ? ((const handle *)base)->size : disk_of(base)->size);
}

/* HDF5 reads ahead, and expects zeros past the end. */
static herr_t read_bytes(H5FD_t *base, H5FD_mem_t kind, hid_t transfer, haddr_t offset,
                         size_t bytes, void *data) {
  (void)transfer;
  const handle *open = (handle *)base;
  lat_hdf5_disk *disk = open->disk;
  haddr_t size = get_size(base, kind), left = offset < size ? size - offset : 0;
  size_t present = bytes < left ? bytes : left;
  memset((char *)data + present, 0, bytes - present);
  if (!disk->failure[0])
    note(disk, is_other_file(base)
                   ? lat_descriptor_move(open->descriptor, open->name, LAT_FROM_FILE,
                                         (int64_t)offset, data, present)
                   : lat_file_move(disk->file, LAT_FROM_FILE, (int64_t)offset, data, present));
  return disk->failure[0] ? -1 : 0;
}

/* HDF5 opens the files of a virtual dataset as it did the dataset's, and may mark them as in use.
 */
static herr_t write_bytes(H5FD_t *base, H5FD_mem_t kind, hid_t transfer, haddr_t offset,
                          size_t bytes, const void *data) {
  (void)kind, (void)transfer;
  lat_hdf5_disk *disk = disk_of(base);
  if (disk->failure[0] || is_other_file(base)) return 0;
  note(disk, lat_file_move(disk->file, LAT_TO_FILE, (int64_t)offset, (char *)data, bytes));
  if ((int64_t)(offset + bytes) > disk->size) disk->size = (int64_t)(offset + bytes);
  return 0;
}

static lat_status resize(const lat_file *file, int64_t size) {
  LAT_TRY(lat_check_size_limit(file->path, size));
  return lat_descriptor_resize(file->descriptor, file->path, size);
}

/* Readers refuse a file that is shorter than what HDF5 has allocated in it. */
static herr_t fit_size(H5FD_t *base, hid_t transfer, hbool_t closing) {
  (void)transfer, (void)closing;
  lat_hdf5_disk *disk = disk_of(base);
  if (disk->failure[0] || disk->file->mode == LAT_FILE_READ || is_other_file(base)) return 0;
  disk->size = (int64_t)((handle *)base)->allocated;
  note(disk, resize(disk->file, disk->size));
  return 0;
}

/* It offers none of HDF5's buffering, which would not see the values that the ranks write. */
hid_t lat_hdf5_register_driver(void) {
  static const H5FD_class_t driver = {
#if H5_VERSION_GE(1, 13, 2)
    .version = H5FD_CLASS_VERSION,
    .value = H5_VFD_RESERVED + 108, /* among the numbers that are for private use */
#endif
    .name = "latcomm",
    .maxaddr = INT64_MAX,
    .fc_degree = H5F_CLOSE_STRONG,
    .fapl_size = sizeof(lat_hdf5_disk *),
    .fapl_get = copy_settings,
    .open = open_handle,
    .close = close_handle,
    .get_eoa = get_allocated,
    .set_eoa = set_allocated,
    .get_eof = get_size,
    .read = read_bytes,
    .write = write_bytes,
    .truncate = fit_size,
    .fl_map = H5FD_FLMAP_DICHOTOMY
  };
  return H5FDregister(&driver);
}

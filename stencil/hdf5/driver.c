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
} handle;

static lat_hdf5_disk *disk_of(const H5FD_t *base) { return ((const handle *)base)->disk; }

static void note(lat_hdf5_disk *disk, lat_status status) {
  if (status != LAT_OK) snprintf(disk->failure, sizeof disk->failure, "%s", lat_last_error());
}

static H5FD_t *open_handle(const char *name, unsigned flags, hid_t access, haddr_t limit) {
  (void)name, (void)flags, (void)limit;
  lat_hdf5_disk *const *disk = H5Pget_driver_info(access);
  if (!disk) return NULL;
  handle *made = calloc(1, sizeof *made);
  if (made)
    made->disk = *disk;
  else
    note(*disk, LAT_OUT_OF_MEMORY("an HDF5 file"));
  return (H5FD_t *)made;
}

static herr_t close_handle(H5FD_t *base) {
  free(base);
  return 0;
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
  return (haddr_t)disk_of(base)->size;
}

/* HDF5 reads ahead, and expects zeros past the end. */
static herr_t read_bytes(H5FD_t *base, H5FD_mem_t kind, hid_t transfer, haddr_t offset,
                         size_t bytes, void *data) {
  (void)kind, (void)transfer;
  lat_hdf5_disk *disk = disk_of(base);
  size_t left = offset < (haddr_t)disk->size ? (haddr_t)disk->size - offset : 0;
  memset(data, 0, bytes);
  if (!disk->failure[0])
    note(disk, lat_file_move(disk->file, LAT_FROM_FILE, (int64_t)offset, data,
                             bytes < left ? bytes : left));
  return disk->failure[0] ? -1 : 0;
}

static herr_t write_bytes(H5FD_t *base, H5FD_mem_t kind, hid_t transfer, haddr_t offset,
                          size_t bytes, const void *data) {
  (void)kind, (void)transfer;
  lat_hdf5_disk *disk = disk_of(base);
  if (disk->failure[0]) return 0;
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
  if (disk->failure[0] || disk->file->mode == LAT_FILE_READ) return 0;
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

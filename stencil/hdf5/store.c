/* Opening and closing a file in HDF5, and wording what fails there. */
#include "stencil/hdf5/store.h"

#include <pthread.h>
#include <stdlib.h>

/* Large datasets start on a page, so that two ranks seldom write to the same one. */
enum { PAGE_BYTES = 4096, LARGE_BYTES = 16 * PAGE_BYTES };

/* Grids may be used from different threads, and most builds of HDF5 may not. */
static pthread_mutex_t hdf5_lock = PTHREAD_MUTEX_INITIALIZER;
static bool has_refused_link;

/* Runs `statement` alone, and without HDF5's printing of errors. */
#define IN_HDF5(statement)                                                                         \
  do {                                                                                             \
    pthread_mutex_lock(&hdf5_lock);                                                                \
    has_refused_link = false;                                                                      \
    H5E_BEGIN_TRY { statement; }                                                                   \
    H5E_END_TRY;                                                                                   \
    pthread_mutex_unlock(&hdf5_lock);                                                              \
  } while (0)

static herr_t word_innermost(unsigned depth, const H5E_error2_t *error, void *unused) {
  (void)unused;
  if (depth == 0 && error->desc) lat_set_error("HDF5 says: %s", error->desc);
  return 0;
}

lat_status lat_hdf5_failure(void) {
  if (has_refused_link) return LAT_FAIL(LAT_ERR_IO, "it lies behind a link to another file");
  lat_set_error("HDF5 has failed");
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, word_innermost, NULL);
  return LAT_ERR_IO;
}

static herr_t meet_link(const char *from_file, const char *from_group, const char *to_file,
                        const char *to_object, unsigned *flags, hid_t access, void *state) {
  (void)from_file, (void)from_group, (void)to_file, (void)to_object, (void)access;
  lat_hdf5_store *store = state;
  *flags = H5F_ACC_RDONLY;
  store->has_followed_link = store->may_follow_link;
  has_refused_link = !store->may_follow_link;
  return has_refused_link ? -1 : 0;
}

static lat_status open_root(lat_hdf5_store *store) {
  const lat_file *file = store->disk.file;
  LAT_HDF5_TRY(store->driver = lat_hdf5_register_driver());
  LAT_HDF5_TRY(store->links = H5Pcreate(H5P_DATASET_ACCESS));
  LAT_HDF5_TRY(H5Pset_elink_cb(store->links, meet_link, store));
  LAT_HDF5_OWN(access, H5Pcreate(H5P_FILE_ACCESS));
  LAT_HDF5_TRY(H5Pset_driver(access, store->driver, &(lat_hdf5_disk *){&store->disk}));
  LAT_HDF5_TRY(H5Pset_alignment(access, LARGE_BYTES, PAGE_BYTES));
  /* The format of HDF5 1.8 has checksums, and attributes of any size. */
  LAT_HDF5_TRY(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_LATEST));
  bool writable = file->mode != LAT_FILE_READ;
  /* HDF5 looks beside the file of this name for those that it refers to. */
  store->root = writable && !store->disk.size
                    ? H5Fcreate(file->name, H5F_ACC_TRUNC, H5P_DEFAULT, access)
                    : H5Fopen(file->name, writable ? H5F_ACC_RDWR : H5F_ACC_RDONLY, access);
  store->disk.is_open = true;
  LAT_HDF5_TRY(store->root);
  return LAT_OK;
}

static lat_status close_root(lat_hdf5_store *store) {
  lat_hdf5_close_source(store);
  lat_status status = store->root >= 0 && H5Fclose(store->root) < 0 ? lat_hdf5_failure() : LAT_OK;
  lat_hdf5_drop(&store->links);
  lat_hdf5_drop(&store->driver);
  return status;
}

/* A failure of the disk is the cause of whatever HDF5 says after it. */
static lat_status explain(const lat_hdf5_store *store, const lat_hdf5_request *request,
                          lat_status status) {
  if (store->disk.failure[0]) return LAT_FAIL(LAT_ERR_IO, "%s", store->disk.failure);
  if (status == LAT_OK) return LAT_OK;
  const char *path = store->disk.file->path, *cause = lat_last_error();
  if (!request) return LAT_FAIL(status, "cannot use \"%s\" as an HDF5 file: %s", path, cause);
  const char *verb = request->call < LAT_READ_DATASET ? "write" : "read";
  if (request->attribute)
    return LAT_FAIL(status, "cannot %s the attribute \"%s\" of \"%s\" in \"%s\": %s", verb,
                    request->attribute, request->object, path, cause);
  if (request->object)
    return LAT_FAIL(status, "cannot %s the dataset \"%s\" in \"%s\": %s", verb, request->object,
                    path, cause);
  return LAT_FAIL(status, "cannot describe \"%s\" in XDMF: %s", path, cause);
}

static lat_status end_store(lat_file *file) {
  lat_hdf5_store *store = file->format.state;
  lat_status status = LAT_OK;
  IN_HDF5(status = close_root(store));
  status = explain(store, NULL, status);
  free(store);
  file->format.state = NULL;
  return status;
}

static lat_status start_store(lat_file *file) {
  lat_hdf5_store *store = malloc(sizeof *store);
  if (!store) return LAT_OUT_OF_MEMORY("an HDF5 file");
  *store = (lat_hdf5_store){{.file = file, .size = file->size},
                            .driver = -1,
                            .root = -1,
                            .links = -1,
                            .source = LAT_NO_SOURCE};
  file->format.state = store;
  file->format.end = end_store;
  lat_status status = LAT_OK;
  IN_HDF5(status = open_root(store));
  status = explain(store, NULL, status);
  if (status != LAT_OK) end_store(file);
  return status;
}

static lat_status dispatch(lat_hdf5_store *store, lat_hdf5_request *request) {
  store->may_follow_link = request->call >= LAT_READ_DATASET;
  switch (request->call) {
  case LAT_WRITE_DATASET: return lat_hdf5_create_dataset(store, request);
  case LAT_READ_DATASET: return lat_hdf5_find_dataset(store, request);
  case LAT_FETCH: return lat_hdf5_fetch(store, request);
  case LAT_WRITE_XDMF: return lat_hdf5_describe(store);
  default: return lat_hdf5_move_attribute(store, request);
  }
}

static lat_status serve(lat_file *file, lat_hdf5_request *request) {
  if (request->call == LAT_END_FETCHING) {
    IN_HDF5(lat_hdf5_close_source(file->format.state));
    return LAT_OK;
  }
  if (!file->format.state) LAT_TRY(start_store(file));
  lat_hdf5_store *store = file->format.state;
  lat_status status = LAT_OK;
  if (!store->disk.failure[0]) IN_HDF5(status = dispatch(store, request));
  return explain(store, request, status);
}

const lat_hdf5_server lat_hdf5_module = {serve};

/* Putting the XDMF file beside an HDF5 file, and into that the views that it needs. */
#include "lattice/core/c_locale.h"
#include "stencil/hdf5/padded.h"
#include "stencil/hdf5/xdmf.h"

#include <stdlib.h>

static lat_status create_views(const lat_hdf5_store *store, const lat_outline *outline) {
  for (size_t i = 0; i < outline->count; i++)
    if (outline->items[i].components == LAT_PADDED_COMPONENTS)
      LAT_TRY(lat_padded_create(store, outline->items[i].path));
  return LAT_OK;
}

static lat_status write_companion(const lat_hdf5_store *store, const lat_outline *outline) {
  lat_file *file = store->disk.file;
  const char *described = file->temporary.given; /* a symbolic link keeps its name and folder */
  const char *slash = strrchr(described, '/'), *ending = strrchr(described, '.');
  size_t stem = ending && !strcmp(ending, ".h5") ? (size_t)(ending - described) : strlen(described);
  char path[PATH_MAX + sizeof ".xdmf"];
  snprintf(path, sizeof path, "%.*s.xdmf", (int)stem, described);

  char *text = NULL;
  size_t bytes = 0;
  FILE *stream = open_memstream(&text, &bytes);
  if (!stream) return LAT_OUT_OF_MEMORY("XDMF text");
  lat_status status = LAT_OK;
  LAT_IN_C_LOCALE(status = lat_xdmf_print(store, outline, slash + 1, stream));
  bool is_cut = ferror(stream);
  if (fclose(stream) != 0 || is_cut) lat_keep_failure(&status, LAT_OUT_OF_MEMORY("XDMF text"));
  if (status == LAT_OK) status = create_views(store, outline);
  if (status == LAT_OK) status = lat_file_write_companion(file, path, text, bytes);
  free(text);
  return status;
}

lat_status lat_hdf5_describe(const lat_hdf5_store *store) {
  lat_outline outline = {0};
  lat_status status = lat_outline_read(store, &outline);
  if (status == LAT_OK) status = write_companion(store, &outline);
  lat_outline_free(&outline);
  return status;
}

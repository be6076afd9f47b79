/* The XDMF file, which tells ParaView and VisIt where the datasets' points lie, and when. */
#include "lattice/core/c_locale.h"
#include "stencil/hdf5/outline.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
  const lat_hdf5_store *store;
  const char *file_name;
  FILE *text;
} writer;

/* XDMF joins a file's name to a dataset's by a colon, and several of those by a bar. */
static lat_status check_name(const char *name) {
  for (const unsigned char *at = (const unsigned char *)name; *at; at++)
    LAT_REQUIRE(*at >= ' ' && *at != ':' && *at != '|',
                "the name \"%s\" has a colon, a bar or a control character", name);
  return LAT_OK;
}

/* ParaView's XDMF 2 reader would end the name at such a character. */
static lat_status check_dataset_name(const char *name) {
  for (const unsigned char *at = (const unsigned char *)name; *at; at++)
    LAT_REQUIRE(*at != ' ' && *at <= '~', "the name \"%s\" has a blank, or is not ASCII", name);
  return check_name(name);
}

static void put_escaped(FILE *text, const char *name) {
  for (; *name; name++)
    if (strchr("<>&\"", *name))
      fprintf(text, "&#%d;", *name);
    else
      fputc(*name, text);
}

static void put_dimensions(FILE *text, const lat_points *points, int64_t components) {
  fputs("Dimensions=\"", text);
  for (int axis = LAT_SHOWN_AXES - 1; axis >= 0; axis--)
    fprintf(text, "%" PRId64 "%s", axis < points->axes ? points->count[axis] : 1, axis ? " " : "");
  if (components > 1) fprintf(text, " %" PRId64, components);
  fputc('"', text);
}

/* Listed even if evenly spaced, since readers disagree on the order of an origin's coordinates. */
static lat_status put_positions(const writer *out, const lat_points *points, int axis) {
  int64_t count = axis < points->axes ? points->count[axis] : 1;
  double *positions = calloc((size_t)count, sizeof *positions);
  if (!positions) return LAT_OUT_OF_MEMORY("coordinates");
  lat_status status =
      axis < points->axes ? lat_outline_positions(out->store, points, axis, positions) : LAT_OK;
  fprintf(out->text,
          "<DataItem Format=\"XML\" NumberType=\"Float\" Precision=\"8\" Dimensions=\"%" PRId64
          "\">",
          count);
  for (int64_t i = 0; i < count; i++) fprintf(out->text, " %.15g", positions[i]);
  fputs("</DataItem>\n", out->text);
  free(positions);
  return status;
}

static const char *number_type(lat_type type) {
  switch (type) {
  case LAT_F64:
  case LAT_F32: return "Float";
  case LAT_I32:
  case LAT_I64: return "Int";
  case LAT_BYTE: return "UChar";
  default: return "UInt";
  }
}

static lat_status put_values(const writer *out, const lat_shown *shown) {
  LAT_TRY(check_dataset_name(shown->path));
  /* Not "Matrix": ParaView's XDMF 2 reader would take a whole row of sites for one matrix. */
  const char *kind = shown->components == 1 ? "Scalar" : "Vector";
  fputs("<Attribute Name=\"", out->text);
  put_escaped(out->text, shown->name);
  fprintf(out->text, "\" AttributeType=\"%s\" Center=\"Node\">\n", kind);
  fprintf(out->text, "<DataItem Format=\"HDF\" NumberType=\"%s\" Precision=\"%zu\" ",
          number_type(shown->type), lat_type_size(shown->type));
  put_dimensions(out->text, &shown->points, shown->components);
  fputc('>', out->text);
  put_escaped(out->text, out->file_name);
  fputs(":/", out->text);
  put_escaped(out->text, shown->path);
  fputs("</DataItem>\n</Attribute>\n", out->text);
  return LAT_OK;
}

static const lat_shown *end_of_run(const lat_shown *first, const lat_shown *end,
                                   int compare(const lat_shown *, const lat_shown *)) {
  const lat_shown *next = first;
  while (next < end && compare(first, next) == 0) next++;
  return next;
}

static void put_time(FILE *text, const lat_shown *shown) {
  if (shown->is_timed) fprintf(text, "<Time Value=\"%.17g\"/>\n", shown->time);
}

static lat_status put_mesh(const writer *out, const lat_shown *first, const lat_shown *end) {
  fputs("<Grid GridType=\"Uniform\" Name=\"", out->text);
  put_escaped(out->text, first->path);
  fputs("\">\n", out->text);
  put_time(out->text, first);
  fputs("<Topology TopologyType=\"3DRectMesh\" ", out->text);
  put_dimensions(out->text, &first->points, 1);
  fputs("/>\n<Geometry GeometryType=\"VXVYVZ\">\n", out->text);
  for (int axis = 0; axis < LAT_SHOWN_AXES; axis++)
    LAT_TRY(put_positions(out, &first->points, axis));
  fputs("</Geometry>\n", out->text);
  for (const lat_shown *shown = first; shown < end; shown++) LAT_TRY(put_values(out, shown));
  fputs("</Grid>\n", out->text);
  return LAT_OK;
}

static lat_status put_meshes(const writer *out, const lat_shown *first, const lat_shown *end) {
  for (const lat_shown *next; first < end; first = next) {
    next = end_of_run(first, end, lat_compare_meshes);
    LAT_TRY(put_mesh(out, first, next));
  }
  return LAT_OK;
}

static bool has_one_mesh_a_time(const lat_shown *first, const lat_shown *end) {
  for (const lat_shown *next; first < end; first = next) {
    next = end_of_run(first, end, lat_compare_times);
    if (!first->is_timed || next != end_of_run(first, end, lat_compare_meshes)) return false;
  }
  return true;
}

/* ParaView's XDMF 3 reader needs all times alike, and nothing beside the series. So the datasets
 * without a time, which come first, are shown at each. */
static lat_status put_series(const writer *out, const lat_shown *all, const lat_shown *end) {
  const lat_shown *timed = all->is_timed ? all : end_of_run(all, end, lat_compare_times);
  bool in_blocks = !has_one_mesh_a_time(all, end);
  fputs("<Grid GridType=\"Collection\" CollectionType=\"Temporal\" Name=\"series\">\n", out->text);
  for (const lat_shown *first = timed, *next; first < end; first = next) {
    next = end_of_run(first, end, lat_compare_times);
    if (in_blocks) {
      fputs("<Grid GridType=\"Collection\" CollectionType=\"Spatial\" Name=\"all\">\n", out->text);
      put_time(out->text, first);
    }
    LAT_TRY(put_meshes(out, all, timed));
    LAT_TRY(put_meshes(out, first, next));
    if (in_blocks) fputs("</Grid>\n", out->text);
  }
  fputs("</Grid>\n", out->text);
  return LAT_OK;
}

static lat_status put_document(const writer *out, const lat_outline *outline) {
  LAT_TRY(check_name(out->file_name));
  const lat_shown *end = outline->items + outline->count;
  fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<Xdmf Version=\"2.0\">\n<Domain>\n",
        out->text);
  LAT_TRY((end[-1].is_timed ? put_series : put_meshes)(out, outline->items, end));
  fputs("</Domain>\n</Xdmf>\n", out->text);
  return LAT_OK;
}

static lat_status write_companion(const lat_hdf5_store *store, const lat_outline *outline) {
  lat_file *file = store->disk.file;
  const char *target = file->temporary.target, *ending = strrchr(target, '.');
  size_t stem = ending && !strcmp(ending, ".h5") ? (size_t)(ending - target) : strlen(target);
  char path[PATH_MAX + sizeof ".xdmf"];
  snprintf(path, sizeof path, "%.*s.xdmf", (int)stem, target);

  char *text = NULL;
  size_t bytes = 0;
  writer out = {store, strrchr(target, '/') + 1, open_memstream(&text, &bytes)};
  if (!out.text) return LAT_OUT_OF_MEMORY("XDMF text");
  lat_status status = LAT_OK;
  LAT_IN_C_LOCALE(status = put_document(&out, outline));
  bool is_cut = ferror(out.text);
  if (fclose(out.text) != 0 || is_cut) lat_keep_failure(&status, LAT_OUT_OF_MEMORY("XDMF text"));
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

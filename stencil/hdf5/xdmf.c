#include "stencil/hdf5/xdmf.h"

#include "stencil/hdf5/padded.h"
#include "stencil/hdf5/xdmf_names.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
  const lat_hdf5_store *store;
  const char *file_name;
  FILE *text;
} writer;

static void put_escaped(FILE *text, const char *name) {
  for (; *name; name++)
    if (strchr("<>&\"", *name))
      fprintf(text, "&#%d;", *name);
    else
      fputc(*name, text);
}

static int64_t length_of(const lat_points *points, int axis) {
  return axis < points->axes ? points->count[axis] : 1;
}

/* Slowest first. One component takes no axis. */
typedef struct {
  int64_t z, y, x, components;
} dimensions;

static dimensions dimensions_of(const lat_points *points, int64_t components) {
  return (dimensions){length_of(points, 2), length_of(points, 1), length_of(points, 0), components};
}

static void put_dimensions(FILE *text, dimensions all) {
  fprintf(text, "Dimensions=\"%" PRId64 " %" PRId64 " %" PRId64, all.z, all.y, all.x);
  if (all.components > 1) fprintf(text, " %" PRId64, all.components);
  fputc('"', text);
}

/* Listed even if evenly spaced, since readers disagree on the order of an origin's coordinates. */
static lat_status put_positions(const writer *out, const lat_points *points, int axis) {
  int64_t count = length_of(points, axis);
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

static void open_attribute(FILE *text, const lat_shown *shown, const char *kind) {
  fputs("<Attribute Name=\"", text);
  put_escaped(text, shown->name);
  fprintf(text, "\" AttributeType=\"%s\" Center=\"Node\">\n", kind);
}

/* `group` is where the dataset's path starts. */
static void close_attribute(const writer *out, const lat_shown *shown, const char *group,
                            dimensions declared) {
  fprintf(out->text, "<DataItem Format=\"HDF\" NumberType=\"%s\" Precision=\"%zu\" ",
          number_type(shown->type), lat_type_size(shown->type));
  put_dimensions(out->text, declared);
  fputc('>', out->text);
  put_escaped(out->text, out->file_name);
  fprintf(out->text, ":%s", group);
  put_escaped(out->text, shown->path);
  fputs("</DataItem>\n</Attribute>\n", out->text);
}

/* Inside another attribute, this gives the values for the XDMF 3 readers, and only for them. */
static void put_attribute(const writer *out, const lat_shown *shown, const char *kind,
                          const char *group, dimensions declared) {
  open_attribute(out->text, shown, kind);
  close_attribute(out, shown, group, declared);
}

/* The XDMF 2 reader and VisIt pad pairs themselves, and VisIt's HDF5 may be too old for a view. */
static void put_pairs(const writer *out, const lat_shown *shown, dimensions own) {
  open_attribute(out->text, shown, "Vector");
  put_attribute(out, shown, "Vector", LAT_PADDED_GROUP, dimensions_of(&shown->points, 3));
  close_attribute(out, shown, "/", own);
}

/* The XDMF 2 reader takes the number of components from the shape only for a matrix: from its last
 * axis in VTK 9.1, and from its last two in VTK 9.6. So the matrix is declared as 1 by c. VisIt
 * ignores it, and takes the scalar for an array; in ParaView the matrix replaces the scalar. */
static void put_array(const writer *out, const lat_shown *shown, dimensions own) {
  put_attribute(out, shown, "Scalar", "/", own);
  open_attribute(out->text, shown, "Matrix");
  put_attribute(out, shown, "Matrix", "/", own);
  close_attribute(out, shown, "/", (dimensions){own.z, own.y * own.x, 1, own.components});
}

static lat_status put_values(const writer *out, const lat_shown *shown) {
  LAT_TRY(lat_xdmf_check_dataset_name(shown->path));
  dimensions own = dimensions_of(&shown->points, shown->components);
  switch (shown->components) {
  case 1: put_attribute(out, shown, "Scalar", "/", own); break;
  case LAT_PADDED_COMPONENTS: put_pairs(out, shown, own); break;
  case 3: put_attribute(out, shown, "Vector", "/", own); break;
  case 9: put_attribute(out, shown, "Tensor", "/", own); break;
  default: put_array(out, shown, own); /* "Tensor6" would spread 6 components over 9 */
  }
  return LAT_OK;
}

/* Datasets that follow each other in the outline. */
typedef struct {
  const lat_shown *first, *end;
} span;

static bool is_empty(span some) { return some.first == some.end; }

/* Takes from `rest` those that `compare` finds equal to its first. */
static span take(span *rest, int compare(const lat_shown *, const lat_shown *)) {
  const lat_shown *first = rest->first;
  while (!is_empty(*rest) && compare(first, rest->first) == 0) rest->first++;
  return (span){first, rest->first};
}

/* A moment's own meshes come first, and then those of all times. Empty if there are too few. */
static span mesh_number(size_t number, span moment, span always) {
  span mesh;
  do mesh = take(is_empty(moment) ? &always : &moment, lat_compare_meshes);
  while (number-- > 0);
  return mesh;
}

static void put_time(FILE *text, const lat_shown *when) {
  if (when->is_timed) fprintf(text, "<Time Value=\"%.17g\"/>\n", when->time);
}

static lat_status put_mesh(const writer *out, span mesh, const char *name, const lat_shown *when) {
  fputs("<Grid GridType=\"Uniform\" Name=\"", out->text);
  put_escaped(out->text, name);
  fputs("\">\n", out->text);
  put_time(out->text, when);
  fputs("<Topology TopologyType=\"3DRectMesh\" ", out->text);
  put_dimensions(out->text, dimensions_of(&mesh.first->points, 1));
  fputs("/>\n<Geometry GeometryType=\"VXVYVZ\">\n", out->text);
  for (int axis = 0; axis < LAT_SHOWN_AXES; axis++)
    LAT_TRY(put_positions(out, &mesh.first->points, axis));
  fputs("</Geometry>\n", out->text);
  for (const lat_shown *shown = mesh.first; shown < mesh.end; shown++)
    LAT_TRY(put_values(out, shown));
  fputs("</Grid>\n", out->text);
  return LAT_OK;
}

static lat_status put_meshes(const writer *out, span rest, const lat_shown *when) {
  while (!is_empty(rest)) {
    span mesh = take(&rest, lat_compare_meshes);
    LAT_TRY(put_mesh(out, mesh, mesh.first->path, when));
  }
  return LAT_OK;
}

static void open_series(FILE *text, size_t number) {
  fprintf(text, "<Grid GridType=\"Collection\" CollectionType=\"Temporal\" Name=\"series%zu\">\n",
          number);
}

/* VisIt shows all meshes only if they lie side by side, ahead of any series. ParaView's XDMF 3
 * readers learn of a time only from a series, so an empty one follows. */
static lat_status put_snapshot(const writer *out, span moment, span always) {
  LAT_TRY(put_meshes(out, moment, moment.first));
  LAT_TRY(put_meshes(out, always, moment.first));
  open_series(out->text, 0);
  fputs("<Grid GridType=\"Collection\" CollectionType=\"Spatial\" Name=\"time\">\n", out->text);
  put_time(out->text, moment.first);
  fputs("</Grid>\n</Grid>\n", out->text);
  return LAT_OK;
}

static bool has_series(size_t number, span timed, span always) {
  while (!is_empty(timed))
    if (!is_empty(mesh_number(number, take(&timed, lat_compare_times), always))) return true;
  return false;
}

/* Series k has mesh k of each moment. A spatial collection cannot hold a moment's meshes, since
 * VisIt would take them for the domains of one. Without its group, a mesh's name stays the same. */
static lat_status put_series(const writer *out, size_t number, span timed, span always) {
  open_series(out->text, number);
  while (!is_empty(timed)) {
    span moment = take(&timed, lat_compare_times), mesh = mesh_number(number, moment, always);
    if (!is_empty(mesh)) LAT_TRY(put_mesh(out, mesh, mesh.first->name, moment.first));
  }
  fputs("</Grid>\n", out->text);
  return LAT_OK;
}

static lat_status put_grids(const writer *out, const lat_outline *outline) {
  span timed = {outline->items, outline->items + outline->count}, always = {0};
  if (!timed.first->is_timed) always = take(&timed, lat_compare_times);
  if (is_empty(timed)) return put_meshes(out, always, outline->items);
  if (lat_compare_times(timed.first, timed.end - 1) == 0 && has_series(1, timed, always))
    return put_snapshot(out, timed, always);
  for (size_t number = 0; has_series(number, timed, always); number++)
    LAT_TRY(put_series(out, number, timed, always));
  return LAT_OK;
}

lat_status lat_xdmf_print(const lat_hdf5_store *store, const lat_outline *outline,
                          const char *file_name, FILE *text) {
  LAT_TRY(lat_xdmf_check_file_name(file_name));
  fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<Xdmf Version=\"2.0\">\n<Domain>\n", text);
  LAT_TRY(put_grids(&(writer){store, file_name, text}, outline));
  /* Or VisIt would list only the first moment's datasets. XDMF 3 needs the domain ahead of it. */
  fputs("</Domain>\n<Information Name=\"TimeVaryingMetaData\" Value=\"True\"/>\n</Xdmf>\n", text);
  return LAT_OK;
}

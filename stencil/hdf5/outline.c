#include "stencil/hdf5/outline.h"

#include "lattice/core/list.h"
#include "stencil/hdf5/place.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

int lat_compare_times(const lat_shown *a, const lat_shown *b) {
  if (a->is_timed != b->is_timed) return a->is_timed - b->is_timed;
  return (a->time > b->time) - (a->time < b->time);
}

static int64_t size_of(const lat_points *points) {
  uint64_t size = 1;
  for (int axis = 0; axis < points->axes; axis++) size *= (uint64_t)points->count[axis];
  return (int64_t)size;
}

/* VisIt shows only the first mesh of a series, so the largest that is not staggered leads. */
static int compare_prominence(const lat_points *a, const lat_points *b) {
  int order = memcmp(a->staggered, b->staggered, sizeof a->staggered);
  return order ? order : (size_of(a) < size_of(b)) - (size_of(a) > size_of(b));
}

int lat_compare_meshes(const lat_shown *a, const lat_shown *b) {
  ptrdiff_t group = a->name - a->path, others = b->name - b->path;
  int order = lat_compare_times(a, b);
  if (!order) order = compare_prominence(&a->points, &b->points);
  if (!order) order = (group > others) - (group < others);
  if (!order) order = memcmp(a->path, b->path, (size_t)group);
  return order ? order : memcmp(&a->points, &b->points, sizeof a->points);
}

static int compare(const void *a, const void *b) {
  int order = lat_compare_meshes(a, b);
  return order ? order : strcmp(((const lat_shown *)a)->name, ((const lat_shown *)b)->name);
}

/* That of the nearest group around the dataset that has one. */
static lat_status read_time(const lat_hdf5_store *store, lat_shown *shown) {
  for (char *end = (char *)shown->name; !shown->is_timed && end >= shown->path; end--) {
    if (end > shown->path && end[-1] != '/') continue;
    char kept = *end;
    *end = '\0';
    hid_t opened = H5Oopen(store->root, *shown->path ? shown->path : "/", store->links);
    *end = kept;
    LAT_HDF5_OWN(group, opened);
    shown->is_timed = H5Aexists(group, "time") > 0;
    if (shown->is_timed) LAT_TRY(lat_hdf5_read_numbers(group, "time", &shown->time, 1, LAT_F64));
    if (end == shown->path) break;
  }
  LAT_REQUIRE(isfinite(shown->time), "the time of \"%s\" is %g", shown->path, shown->time);
  return LAT_OK;
}

/* Leaves `points.axes` at 0 for a dataset that is not shown. */
static lat_status read_points(hid_t dataset, lat_shown *shown) {
  if (H5Aexists(dataset, LAT_START_ATTRIBUTE) == 0) return LAT_OK;
  lat_place place;
  LAT_TRY(lat_place_read(dataset, &place));
  LAT_HDF5_OWN(datatype, H5Dget_type(dataset));
  lat_hdf5_element element;
  shown->type = lat_hdf5_recognise(datatype, &element) == LAT_OK ? element.type : 0;
  shown->components = place.components;
  if (!place.components || place.axes > LAT_SHOWN_AXES || place.parity || !shown->type ||
      lat_is_complex(shown->type) || shown->type == LAT_U64) /* readers cut it to 32 bits */
    return LAT_OK;
  lat_points *points = &shown->points;
  points->axes = place.axes;
  memcpy(points->start, place.start, sizeof points->start);
  memcpy(points->step, place.step, sizeof points->step);
  memcpy(points->count, place.count, sizeof points->count);
  memcpy(points->staggered, place.staggered, sizeof points->staggered);
  return LAT_OK;
}

typedef struct {
  const lat_hdf5_store *store;
  lat_outline *outline;
  lat_status status;
} search;

static lat_status add_if_shown(const search *job, const char *path) {
  LAT_HDF5_OWN(object, H5Oopen(job->store->root, path, job->store->links));
  lat_shown found = {0};
  lat_status status = H5Iget_type(object) == H5I_DATASET ? read_points(object, &found) : LAT_OK;
  if (status != LAT_OK) return LAT_FAIL(status, "the dataset \"%s\": %s", path, lat_last_error());
  if (!found.points.axes) return LAT_OK;
  LAT_TRY(LAT_APPEND(job->outline, &found));
  lat_shown *shown = &job->outline->items[job->outline->count - 1];
  size_t bytes = strlen(path) + 1;
  shown->path = malloc(bytes);
  if (!shown->path) return LAT_OUT_OF_MEMORY("a dataset's name");
  const char *slash = strrchr(memcpy(shown->path, path, bytes), '/');
  shown->name = slash ? slash + 1 : shown->path;
  return read_time(job->store, shown);
}

static herr_t visit(hid_t root, const char *path, const H5L_info_t *link, void *state) {
  (void)root;
  search *job = state;
  if (link->type == H5L_TYPE_HARD) job->status = add_if_shown(job, path);
  return job->status != LAT_OK; /* which stops the search */
}

lat_status lat_outline_read(const lat_hdf5_store *store, lat_outline *outline) {
  search job = {store, outline, LAT_OK};
  LAT_HDF5_TRY(H5Lvisit(store->root, H5_INDEX_NAME, H5_ITER_NATIVE, visit, &job));
  LAT_TRY(job.status);
  LAT_REQUIRE(outline->count, "it has no real or integer field of up to 3 axes and both parities");
  qsort(outline->items, outline->count, sizeof *outline->items, compare);
  return LAT_OK;
}

void lat_outline_free(lat_outline *outline) {
  for (size_t i = 0; i < outline->count; i++) free(outline->items[i].path);
  free(outline->items);
}

/* Entries first, first + step, ... of an attribute. `values` is left alone if there is none. */
static lat_status pick(hid_t root, const char *name, int64_t first, int64_t step, int64_t count,
                       double values[]) {
  size_t length = 0;
  LAT_TRY(lat_hdf5_count_values(root, name, &length));
  if (!length) return LAT_OK;
  double *all = calloc(length, sizeof *all);
  if (!all) return LAT_OUT_OF_MEMORY("an attribute");
  lat_status status = lat_hdf5_read_numbers(root, name, all, length, LAT_F64);
  uint64_t at = (uint64_t)first;
  for (int64_t i = 0; status == LAT_OK && i < count; i++, at += (uint64_t)step)
    if (at < length && isfinite(all[at]))
      values[i] = all[at];
    else
      status =
          LAT_FAIL(LAT_ERR_ARGUMENT, "the attribute \"%s\" has no finite entry %" PRIu64, name, at);
  free(all);
  return status;
}

lat_status lat_outline_positions(const lat_hdf5_store *store, const lat_points *points, int axis,
                                 double positions[]) {
  static const char *const names[][2] = {{"x", "x_faces"}, {"y", "y_faces"}, {"z", "z_faces"}};
  int64_t start = points->start[axis], step = points->step[axis], count = points->count[axis];
  bool staggered = points->staggered[axis];
  const char *listed = names[axis][staggered], *other = names[axis][!staggered];
  if (H5Aexists(store->root, listed) > 0)
    return pick(store->root, listed, start, step, count, positions);
  LAT_REQUIRE(H5Aexists(store->root, other) <= 0, "it has the attribute \"%s\", but lacks \"%s\"",
              other, listed);
  double origin = 0, spacing = 1;
  LAT_TRY(pick(store->root, "origin", axis, 1, 1, &origin));
  LAT_TRY(pick(store->root, "spacing", axis, 1, 1, &spacing));
  for (int64_t i = 0; i < count; i++)
    positions[i] = origin + spacing * ((double)start + (double)i * (double)step - 0.5 * staggered);
  return LAT_OK;
}

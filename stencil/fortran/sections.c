#include "sections.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  int64_t first, end;
} range;

enum { SECTION, COPY };

typedef struct {
  int64_t extent;
  range used, unused; /* an element is skipped if it is unused along every dimension */
  ptrdiff_t step[2];  /* in bytes, by SECTION and COPY */
} dimension;

struct lat_fortran_section {
  int rank;
  dimension dim[CFI_MAX_RANK];
  size_t run; /* bytes that are contiguous in both */
  char *start[2];
  alignas(max_align_t) char memory[];
};

static inline void copy_runs(char *to, ptrdiff_t to_step, const char *from, ptrdiff_t from_step,
                             range r, size_t run) {
  for (int64_t i = r.first; i < r.end; i++) memcpy(to + i * to_step, from + i * from_step, run);
}

/* Constant sizes turn memcpy into single moves. */
static void copy_row(char *to, ptrdiff_t to_step, const char *from, ptrdiff_t from_step, range r,
                     size_t run) {
  if (r.first >= r.end) return;
  if (to_step == (ptrdiff_t)run && from_step == to_step)
    memcpy(to + r.first * to_step, from + r.first * to_step, (size_t)(r.end - r.first) * run);
  else if (run == sizeof(float))
    copy_runs(to, to_step, from, from_step, r, sizeof(float));
  else if (run == sizeof(double))
    copy_runs(to, to_step, from, from_step, r, sizeof(double));
  else if (run == 2 * sizeof(double))
    copy_runs(to, to_step, from, from_step, r, 2 * sizeof(double));
  else
    copy_runs(to, to_step, from, from_step, r, run);
}

/* `may_skip`: the indices of the dimensions after this one are all unused. */
static void copy(const lat_fortran_section *s, int into, int level, char *to, const char *from,
                 bool may_skip) {
  const dimension *d = &s->dim[level];
  ptrdiff_t to_step = d->step[into], from_step = d->step[!into];
  range gap = may_skip ? d->unused : (range){d->used.end, d->used.end};
  if (level == 0) {
    copy_row(to, to_step, from, from_step, (range){d->used.first, gap.first}, s->run);
    copy_row(to, to_step, from, from_step, (range){gap.end, d->used.end}, s->run);
    return;
  }
  for (int64_t i = d->used.first; i < d->used.end; i++)
    copy(s, into, level - 1, to + i * to_step, from + i * from_step, i >= gap.first && i < gap.end);
}

static void copy_all(const lat_fortran_section *s, int into) {
  copy(s, into, s->rank - 1, s->start[into], s->start[!into], true);
}

/* Moves a first dimension that is contiguous in both, such as a site's components, into the run. */
static void lengthen_run(lat_fortran_section *s) {
  for (const dimension *d = s->dim; s->rank > 1; s->rank--) {
    ptrdiff_t run = (ptrdiff_t)s->run;
    if (d->step[SECTION] != run || d->step[COPY] != run ||
        d->unused.end - d->unused.first < d->extent)
      return;
    s->run *= (size_t)d->extent;
    memmove(s->dim, s->dim + 1, (size_t)(s->rank - 1) * sizeof *d);
  }
}

static lat_status start_copy(const CFI_cdesc_t *array, const dimension dim[],
                             lat_fortran_array *taken) {
  size_t bytes = array->elem_len, below = 0; /* before the first element, with negative strides */
  for (int i = 0; i < array->rank; i++) {
    ptrdiff_t reach = dim[i].extent ? (dim[i].extent - 1) * dim[i].step[COPY] : 0;
    bytes += (size_t)labs(reach);
    if (reach < 0) below += (size_t)-reach;
  }
  lat_fortran_section *s = malloc(sizeof *s + bytes);
  if (!s) return lat_fortran_out_of_memory("a copy of an array section");
  s->rank = (unsigned char)array->rank;
  s->run = array->elem_len;
  s->start[SECTION] = array->base_addr;
  s->start[COPY] = s->memory + below;
  memcpy(s->dim, dim, (size_t)s->rank * sizeof *dim);
  lengthen_run(s);
  copy_all(s, COPY);
  *taken = (lat_fortran_array){s->start[COPY], s};
  return LAT_OK;
}

/* Of which all is used, unless another dimension says otherwise. */
static dimension whole(const CFI_cdesc_t *array, int i, ptrdiff_t step, bool others_skip) {
  int64_t extent = lat_fortran_extent(array, i);
  return (dimension){extent, {0, extent}, {0, others_skip ? extent : 0}, {array->dim[i].sm, step}};
}

/* The entries that hold any of a box's sites, or those that hold no others. */
static range entries_of(const lat_box *box, const lat_fortran_dimension *d, bool any) {
  int64_t first = box->start[d->axis], end = first + box->count[d->axis];
  first = d->origin + (first + (any ? 0 : d->sites_an_entry - 1)) / d->sites_an_entry;
  end = d->origin + (end + (any ? d->sites_an_entry - 1 : 0)) / d->sites_an_entry;
  return (range){first, end > first ? end : first};
}

lat_status lat_fortran_refuse_section(const lat_field *field, const CFI_cdesc_t *array) {
  lat_fortran_dimension layout[CFI_MAX_RANK];
  LAT_FORTRAN_TRY(lat_fortran_check_shape(field, array, layout));
  return lat_fortran_refuse("%s; a call that only begins cannot work on a copy, so make the field "
                            "by lat_field_wrap on such an array",
                            lat_last_error());
}

lat_status lat_fortran_copy_for_field(const lat_field *field, const CFI_cdesc_t *array,
                                      const lat_box *used, const lat_box *unused,
                                      lat_fortran_array *taken) {
  lat_fortran_dimension layout[CFI_MAX_RANK];
  LAT_FORTRAN_TRY(lat_fortran_check_shape(field, array, layout));
  if (lat_field_describe(field).device)
    return lat_fortran_refuse(
        "array does not have its field's strides, and lies on a device, so it "
        "cannot be copied: make the field by lat_field_wrap on such an array");
  dimension dim[CFI_MAX_RANK] = {0};
  for (int i = 0; i < array->rank; i++) {
    dim[i] = whole(array, i, layout[i].stride * (ptrdiff_t)array->elem_len, true);
    if (layout[i].axis < 0) continue;
    if (used) dim[i].used = entries_of(used, &layout[i], true);
    dim[i].unused = unused ? entries_of(unused, &layout[i], false)
                           : (range){dim[i].used.first, dim[i].used.first};
  }
  return start_copy(array, dim, taken);
}

lat_status lat_fortran_copy_densely(const CFI_cdesc_t *array, lat_fortran_array *taken) {
  dimension dim[CFI_MAX_RANK] = {0};
  ptrdiff_t step = (ptrdiff_t)array->elem_len;
  for (int i = 0; i < array->rank; step *= dim[i++].extent) dim[i] = whole(array, i, step, false);
  return start_copy(array, dim, taken);
}

void lat_fortran_end_copy(lat_fortran_section *section, bool was_written) {
  if (was_written) copy_all(section, SECTION);
  free(section);
}

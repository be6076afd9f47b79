/* Making a halo from Fortran's arrays of fields, parts and lists. */
#include "glue.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
  const void *entries;
  int rows, columns; /* rows is -1 if the array is not allocated */
} table;

typedef struct {
  table offsets, components_low[LAT_MAX_DIMS], components_high[LAT_MAX_DIMS];
  table edge_low[LAT_MAX_DIMS], edge_high[LAT_MAX_DIMS];
} part_lists;

typedef struct {
  int fields, parts, lists;
} lengths;

static lat_grid *grid_of(const lat_field *field) {
  return lat_domain_grid(lat_field_domain(field));
}

/* In C an empty list would mean all. */
static lat_status check_table(const table *given, const void *pointer, int index,
                              const char *name) {
  if (pointer)
    return lat_fortran_refuse("lists(%d) and parts(%d) both give %s", index + 1, index + 1, name);
  if (given->entries) return LAT_OK;
  return lat_fortran_refuse("lists(%d) has an empty array of %s: use LAT_NO_DEPTH", index + 1,
                            name);
}

static lat_status take_components(const table *given, int index, lat_components *components) {
  if (given->rows < 0) return LAT_OK;
  LAT_FORTRAN_TRY(check_table(given, components->list, index, "components"));
  *components = (lat_components){given->entries, given->rows};
  return LAT_OK;
}

static lat_status take_edges(const table *given, int index, int components, lat_edge *edge) {
  if (given->rows < 0) return LAT_OK;
  if (given->rows != components)
    return lat_fortran_refuse("lists(%d) has %d edges for a side, but the field has %d components",
                              index + 1, given->rows, components);
  LAT_FORTRAN_TRY(check_table(given, edge->per_component, index, "per_component"));
  edge->per_component = given->entries;
  return LAT_OK;
}

static lat_status take_offsets(const table *given, int index, int ndims, lat_part *part,
                               lat_offset **copy) {
  if (given->rows < 0) return LAT_OK;
  LAT_FORTRAN_TRY(check_table(given, part->offsets, index, "offsets"));
  if (given->rows != ndims)
    return lat_fortran_refuse("lists(%d)%%offsets has %d rows, but the grid has %d axes", index + 1,
                              given->rows, ndims);
  part->offsets = *copy = calloc((size_t)given->columns, sizeof **copy);
  if (!*copy) return lat_fortran_out_of_memory("offsets");
  part->offset_count = given->columns;
  for (int i = 0; i < given->columns; i++)
    memcpy((*copy)[i].along, (const int *)given->entries + (size_t)i * (size_t)ndims,
           (size_t)ndims * sizeof(int));
  return LAT_OK;
}

static lat_status take_lists(const part_lists *lists, int i, const lat_field *field, lat_part *part,
                             lat_offset **offsets) {
  if (!field) return lat_fortran_refuse("fields(%d) is null", i + 1);
  int components = lat_field_describe(field).components;
  for (int a = 0; a < LAT_MAX_DIMS; a++) {
    LAT_FORTRAN_TRY(take_components(&lists->components_low[a], i, &part->components_low[a]));
    LAT_FORTRAN_TRY(take_components(&lists->components_high[a], i, &part->components_high[a]));
    LAT_FORTRAN_TRY(take_edges(&lists->edge_low[a], i, components, &part->edge_low[a]));
    LAT_FORTRAN_TRY(take_edges(&lists->edge_high[a], i, components, &part->edge_high[a]));
  }
  return take_offsets(&lists->offsets, i, lat_grid_ndims(grid_of(field)), part, offsets);
}

/* A part for each field, and the offsets that were copied for it. */
typedef struct {
  lat_part *parts;
  lat_offset **offsets;
} copies;

static lat_status join(const lat_halo_desc *desc, lat_field *const fields[], const lat_part parts[],
                       const part_lists lists[], lengths n, copies *c) {
  if (desc->fields || desc->field_count)
    return lat_fortran_refuse("desc%%fields or desc%%field_count is set, but `fields` gives them");
  if (n.parts && desc->parts) return lat_fortran_refuse("parts is given, but so is desc%%parts");
  if (n.parts > n.fields || n.lists > n.fields)
    return lat_fortran_refuse("parts has %d entries and lists %d, but fields has %d", n.parts,
                              n.lists, n.fields);
  c->parts = calloc((size_t)n.fields, sizeof *c->parts);
  c->offsets = calloc((size_t)n.fields, sizeof(lat_offset *));
  if (!c->parts || !c->offsets) return lat_fortran_out_of_memory("parts");
  for (int i = 0; i < (desc->parts ? n.fields : n.parts); i++)
    c->parts[i] = (desc->parts ? desc->parts : parts)[i];
  for (int i = 0; i < n.lists; i++)
    LAT_FORTRAN_TRY(take_lists(&lists[i], i, fields[i], &c->parts[i], &c->offsets[i]));
  return LAT_OK;
}

lat_status lat_fortran_halo_create(lat_field *const fields[], const lat_halo_desc *desc,
                                   const lat_part parts[], const part_lists lists[],
                                   const lengths *n, const char *name, lat_halo **halo) {
  *halo = NULL;
  lat_grid *grid = NULL;
  for (int i = 0; i < n->fields && !grid; i++)
    if (fields[i]) grid = grid_of(fields[i]);
  if (!grid) return LAT_FORTRAN_NAMED(lat_fortran_refuse("fields holds no field"));

  lat_halo_desc whole = desc ? *desc : (lat_halo_desc){0};
  if (*name) whole.name = name;
  copies c = {0};
  lat_status status = lat_fortran_agree(grid, join(&whole, fields, parts, lists, *n, &c));
  whole.fields = fields;
  whole.field_count = n->fields;
  whole.parts = c.parts;
  if (status == LAT_OK) status = lat_halo_create(&whole, halo);
  for (int i = 0; c.offsets && i < n->fields; i++) free(c.offsets[i]);
  free(c.offsets);
  free(c.parts);
  return status == LAT_OK ? status : lat_fortran_name_failure(status, __func__, whole.name);
}

#include "stencil/objects/subset.h"

#include <latcomm/collective.h>
#include <latcomm/gather.h>
#include <stdlib.h>

enum { FROM, TO };

/* What one rank has of each field. */
struct lat_holding {
  struct {
    int rank, size; /* in the field's grid; a size of 0 for no field */
    int64_t identity;
  } fields[2];
};

lat_status lat_grid_lies_within(const lat_grid *inner, const lat_grid *outer, bool *within) {
  *within = inner == outer;
  if (*within) return LAT_OK;
  MPI_Group groups[] = {MPI_GROUP_NULL, MPI_GROUP_NULL, MPI_GROUP_NULL};
  int outside = 0;
  lat_status status = LAT_MPI(MPI_Comm_group(lat_control(inner), &groups[0]));
  if (status == LAT_OK) status = LAT_MPI(MPI_Comm_group(lat_control(outer), &groups[1]));
  if (status == LAT_OK) status = LAT_MPI(MPI_Group_difference(groups[0], groups[1], &groups[2]));
  if (status == LAT_OK) status = LAT_MPI(MPI_Group_size(groups[2], &outside));
  for (int i = 0; i < 3; i++)
    if (groups[i] != MPI_GROUP_NULL && groups[i] != MPI_GROUP_EMPTY) MPI_Group_free(&groups[i]);
  *within = !outside;
  return status;
}

/* The axes' ranks multiply to at most the grid's size, so they add up to little more. */
static size_t outline_bytes(const lat_grid *grid) {
  return sizeof(lat_outline) + ((size_t)grid->size + (size_t)2 * LAT_MAX_DIMS) * sizeof(int64_t);
}

lat_status lat_subsets_prepare(const lat_grid *grid, lat_subsets *subsets) {
  *subsets =
      (lat_subsets){calloc(1, outline_bytes(grid)), calloc((size_t)grid->size, sizeof(lat_holding)),
                    calloc((size_t)grid->size, sizeof(int))};
  return subsets->from && subsets->holdings && subsets->ranks ? LAT_OK
                                                              : LAT_OUT_OF_MEMORY("a transfer");
}

/* Grids over different ranks number their objects alike, so this also stands for the sites. */
static int64_t identify(const lat_field *field) {
  const lat_sites *sites = &field->sites;
  int64_t whole[] = {field->desc.type, sites->components, sites->stored};
  int64_t digest = lat_digest(field->serial, whole, sizeof whole);
  for (const lat_axis *axis = sites->axes; axis < sites->axes + sites->ndims; axis++) {
    int64_t cut[] = {axis->extent, axis->ranks, axis->periodic, axis->staggered, axis->multiple};
    digest = lat_digest(digest, cut, sizeof cut);
    digest =
        lat_digest(digest, axis->starts, axis->starts ? (size_t)axis->ranks * sizeof(int64_t) : 0);
  }
  return digest;
}

static lat_holding holding_of(const lat_transfer_desc *desc) {
  lat_holding holding = {0};
  for (int end = FROM; end <= TO; end++) {
    const lat_field *field = end == FROM ? desc->from : desc->to;
    if (!field) continue;
    holding.fields[end].rank = field->domain->grid->rank;
    holding.fields[end].size = field->domain->grid->size;
    holding.fields[end].identity = identify(field);
  }
  return holding;
}

/* Fills in the ranks, and checks that they are those of one whole grid. */
static lat_status find_holders(const lat_grid *grid, lat_subsets *subsets, int end) {
  const char *name = end == FROM ? "from" : "to";
  const lat_holding *holdings = subsets->holdings;
  int first = -1, found = 0;
  for (int rank = 0; rank < grid->size; rank++) subsets->ranks[rank] = -1;
  for (int rank = 0; rank < grid->size; rank++) {
    if (!holdings[rank].fields[end].size) continue;
    if (!found++) first = rank;
    int *place = &subsets->ranks[holdings[rank].fields[end].rank];
    if (*place >= 0 || holdings[rank].fields[end].identity != holdings[first].fields[end].identity)
      return LAT_FAIL(LAT_ERR_MISMATCH,
                      "ranks disagree on %s: ranks %d and %d give different fields", name,
                      *place >= 0 ? *place : first, rank);
    *place = rank;
  }
  LAT_REQUIRE(found,
              "%s is NULL on every rank of the transfer; if the fields' grids have no rank in "
              "common, set grid",
              name);
  LAT_REQUIRE(found == holdings[first].fields[end].size,
              "%s is NULL on %d of the ranks of its own grid", name,
              holdings[first].fields[end].size - found);
  return LAT_OK;
}

/* On the root, copies the starts in; on every rank, points the axes at them. */
static void place_starts(lat_outline *outline, bool copies) {
  int64_t *next = outline->starts;
  for (lat_axis *axis = outline->sites.axes; axis < outline->sites.axes + LAT_MAX_DIMS; axis++) {
    if (!axis->starts) continue;
    if (copies) memcpy(next, axis->starts, ((size_t)axis->ranks + 1) * sizeof *next);
    axis->starts = next;
    next += axis->ranks + 1;
  }
}

lat_status lat_subsets_gather(lat_grid *grid, const lat_transfer_desc *desc, int root,
                              lat_subsets *subsets) {
  if (root == grid->rank) {
    subsets->from->type = desc->from->desc.type;
    subsets->from->sites = desc->from->sites;
    place_starts(subsets->from, true);
  }
  lat_holding mine = holding_of(desc);
  lat_status status = lat_allgather(grid, &mine, sizeof mine, LAT_BYTE, subsets->holdings);
  if (root >= 0)
    lat_keep_failure(&status, lat_broadcast(grid, subsets->from, outline_bytes(grid), root));
  LAT_TRY(status);
  place_starts(subsets->from, false);
  LAT_TRY(find_holders(grid, subsets, TO));
  return find_holders(grid, subsets, FROM);
}

void lat_subsets_release(lat_subsets *subsets) {
  free(subsets->from);
  free(subsets->holdings);
  free(subsets->ranks);
}

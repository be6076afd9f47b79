/* Reads a field whose values only a format's library can fetch, such as compressed ones.
 *
 * The region is cut into tiles of whole grains, a grain being what the library decodes at once.
 * Each tile has one reader, so no grain is decoded twice. That rank fetches the tile in pieces of a
 * bounded size, and sends every rank its share of each. */
#ifndef LAT_TILES_H
#define LAT_TILES_H

#include "stencil/io/order.h"

typedef struct {
  /* Sites along each axis of the region. The stored sites of one parity form a line instead, and
   * grain[0] counts along that. */
  int64_t grain[LAT_MAX_DIMS];
  int64_t most_sites; /* in one fetch */
  bool boss_alone;    /* no other rank may fetch */
} lat_tiling;

/** Local. Fills `sites` with the stored sites of `box`, in the file's order. For one parity they
 *  are consecutive in the file. */
typedef lat_status lat_fetch(void *context, const lat_box *box, char *sites);

/** Collective, with arguments that the ranks have agreed on. */
lat_status lat_read_tiles(const lat_stored_field *field, lat_file *file, const lat_tiling *tiling,
                          lat_fetch *fetch, void *context);

#endif

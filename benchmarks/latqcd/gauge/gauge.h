/* Gauge configurations: read in parallel, verified and measured. All calls are collective. */
#ifndef LATQCD_GAUGE_H
#define LATQCD_GAUGE_H

#include "latqcd/format/format.h"
#include "latqcd/gauge/lattice.h"

/** Means over the lattice, with the same bits on any rank grid. */
typedef struct {
  double plaquette, link_trace;
  double plane[AXES][AXES]; /* the plaquette of axes mu < nu */
} gauge_means;

/** The ghosts of `links` must be filled. */
gauge_means gauge_measure(const lattice *space, const matrix_field *links);

typedef struct {
  const char *path;
  int64_t extent[AXES], ranks[AXES]; /* 0 where the user gave none */
} gauge_request;

typedef struct {
  gauge_header header;
  lattice space;
  matrix_field links; /* one for each axis, ghosts filled */
  gauge_means means;
  bool is_open; /* in time: the last slice's time links are all zero */
} gauge_file;

/** Returns only if the links are unitary, but for an open boundary's, and agree with all that the
 *  file says of them. The caller will need `later_bytes` more for each site. */
gauge_file gauge_load(const gauge_request *request, size_t later_bytes);
void gauge_unload(gauge_file *gauge);

/** A checksum in the manner of the header's format. */
typedef struct {
  char text[18];
} checksum_text;
checksum_text checksum_spell(const gauge_header *header, const uint32_t checksum[2]);

#endif

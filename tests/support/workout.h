/* Communication that checks itself: every round has a new stamp, on which all its data depends, so
 * stale, early and misdirected data all show. Grids here have two periodic axes. */
#ifndef TEST_WORKOUT_H
#define TEST_WORKOUT_H

#include "tests/support/harness.h"

/** `node_size` is that of lat_grid_desc. */
lat_grid_desc torus(int node_size);
lat_grid *torus_grid(int node_size);

typedef enum {
  DRILL_HALO,
  DRILL_REVERSE_HALO,
  DRILL_TRANSFER,
  DRILL_LINKS,
  DRILL_EXCHANGE,
  DRILL_CHANNELS,
  DRILL_SUM,
  DRILL_KINDS
} drill_kind;

/** One thing that can be in flight, again and again. */
typedef struct {
  lat_grid *grid;
  drill_kind kind;
  int tag;      /* of an exchange or a channel, which also goes this many ranks along */
  size_t words; /* of 64 bits, in a message */
  bool shared;  /* its arrays are the library's, not malloc's */
  bool blocks;  /* a halo or a transfer completes in the call that begins it */
  bool in_flight, by_request;
  uint64_t stamp;

  uint64_t *arrays[2];
  lat_domain *domain;
  lat_field *fields[2];
  lat_halo *halo;
  lat_transfer *transfer;
  lat_links *links;
  lat_channel *channels[2]; /* a send and a receive */
  lat_request *request;
} drill;

/** Collective, as is close_drill. */
drill open_drill(lat_grid *grid, drill_kind kind, size_t words, bool shared, int tag);
void close_drill(drill *d);

void begin_drill(drill *d);

/** For a round in flight. The caller waits for the request before finish_drill. */
lat_request *request_of_drill(drill *d);

/** Completes the round, if one is in flight, checks what came, and spoils what was sent. */
void finish_drill(drill *d);

void run_drill(drill *d, uint64_t rounds);

/** A sum, a broadcast and an all-to-all. */
void check_collectives(lat_grid *grid, size_t words, uint64_t stamp);

/** A few rounds of every drill and collective. */
void work_out(lat_grid *grid, size_t words);

#endif

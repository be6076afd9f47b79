/* Choosing between two ways of sending by timing both, on the user's own rounds. They give the same
 * bytes, so a trial costs only the time that the slower way loses. */
#ifndef LAT_TRIAL_H
#define LAT_TRIAL_H

#include "lattice/links/links.h"

typedef enum { LAT_WAY_PACKED, LAT_WAY_IN_PLACE } lat_way;

/** Start it zeroed. */
typedef struct {
  bool running; /* this round is a trial of `way` */
  bool counts;  /* and not the first, which finds the caches as the other way left them */
  lat_way way;
  unsigned rounds;
  double spent, least[2];
} lat_trial;

/** At the start of a round. Sending from where the data lies wins unless its measured part takes
 *  more than `handicap` times as long as packing's. */
lat_way lat_trial_choose(lat_trial *trial, const lat_links *links, double handicap);

/** The time now, if `way` is being tried; else 0. */
static inline double lat_trial_clock(const lat_trial *trial, lat_way way) {
  return trial->running && trial->way == way ? lat_now() : 0;
}

/** Adds the time since lat_trial_clock to this round's. */
static inline void lat_trial_count(lat_trial *trial, double start) {
  if (start > 0) trial->spent += lat_now() - start;
}

#endif

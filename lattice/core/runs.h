/* Copying a run of bytes. One of a size known at compile time is a few vector moves, where memcpy
 * would spend longer deciding what to do. */
#ifndef LAT_RUNS_H
#define LAT_RUNS_H

#include "lattice/core/cache.h"
#include "lattice/core/simd.h"

typedef char lat_vector __attribute__((vector_size(32), aligned(1), may_alias));

LAT_INLINE void lat_copy_fixed(char *to, const char *from, size_t bytes) {
  if (bytes < sizeof(lat_vector)) {
    memcpy(to, from, bytes);
    return;
  }
  for (size_t i = 0; i < bytes / sizeof(lat_vector); i++)
    ((lat_vector *)to)[i] = ((const lat_vector *)from)[i];
}

typedef enum {
  LAT_RUN_EXACT,  /* the run is `unit` */
  LAT_RUN_ENDS,   /* up to twice that: its two ends, overlapping */
  LAT_RUN_LOOPED, /* longer */
  LAT_RUN_LIBRARY
} lat_run_method;

#define LAT_EVERY_RUN_UNIT(X) X(1) X(2) X(4) X(8) X(16) X(32) X(64)

LAT_INLINE void lat_copy_run(char *to, const char *from, size_t run, size_t unit,
                             lat_run_method how) {
  if (how == LAT_RUN_LIBRARY) {
    lat_copy_over(to, from, run);
    return;
  }
  lat_copy_fixed(to, from, unit);
  if (how == LAT_RUN_LOOPED)
    for (size_t at = unit; at < run - unit; at += unit) lat_copy_fixed(to + at, from + at, unit);
  if (how != LAT_RUN_EXACT) lat_copy_fixed(to + run - unit, from + run - unit, unit);
}

#endif

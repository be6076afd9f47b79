/* Making all ranks of a collective call fail together. */
#ifndef LAT_AGREE_H
#define LAT_AGREE_H

#include "lattice/core/error.h"

/** An argument that all ranks must give alike. */
typedef struct {
  const char *name;
  int index; /* into the array called `name`; -1 if it is none */
  int64_t value;
} lat_argument;

#define LAT_MAX_ARGUMENTS 160

/** Start it zeroed. Which arguments follow may depend only on the values of those before. */
typedef struct {
  char prefix[32]; /* goes before each name in the message */
  int count;
  lat_argument items[LAT_MAX_ARGUMENTS];
  /* One more value, in which ranks may differ. An agreement finds its least and its most. */
  int64_t polled, least, most;
} lat_arguments;

void lat_add_argument(lat_arguments *arguments, const char *name, int index, int64_t value);
lat_arguments *lat_add_object(lat_arguments *arguments, const char *name, int64_t serial);

/* Lists of one argument: a value, or an object of a grid by its number. */
#define LAT_VALUE(name, value) (&(lat_arguments){.count = 1, .items[0] = {name, -1, value}})
#define LAT_OBJECT(name, serial) lat_add_object(&(lat_arguments){0}, name, serial)

LAT_FOR_MODULES lat_status lat_reach_agreement(MPI_Comm comm, lat_status status,
                                               lat_arguments *arguments);

/** Collective: one reduction, and more only to word a failure. If any rank passes a failure, all
 *  return the lowest such rank's, with its words. Otherwise LAT_ERR_MISMATCH names the first of the
 *  `arguments`, which may be NULL, that differs. */
static inline lat_status lat_agree(MPI_Comm comm, lat_status status, lat_arguments *arguments) {
  return lat_first_failure(lat_reach_agreement(comm, status, arguments), status);
}

/** Stands for a list or a text in a comparison. Start with a `seed` of 0. */
int64_t lat_digest(int64_t seed, const void *data, size_t bytes);

#endif

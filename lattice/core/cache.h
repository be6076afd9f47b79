/* Copying to and from memory that another core has in its cache. */
#ifndef LAT_CACHE_H
#define LAT_CACHE_H

#include "shm/memory/align.h"

#include <string.h>

#define LAT_LEAST_STRING_COPY ((size_t)1536)

/** memcpy, to memory that another core may have in its cache. Ordinary stores fetch each such line
 *  before they overwrite it; a string copy replaces whole lines, at up to three times the speed. */
static inline void lat_copy_over(void *to, const void *from, size_t bytes) {
#if defined(__x86_64__) && !defined(LAT_NO_CLONES) /* sanitizers cannot see into it */
  if (bytes >= LAT_LEAST_STRING_COPY) {
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(bytes) : : "memory");
    return;
  }
#endif
  memcpy(to, from, bytes);
}

/** Asks for the start of what another core has written, all at once and to keep. Small loads would
 * reach only a few lines ahead, and wait for each batch in turn. */
static inline void lat_prefetch_arrival(const char *start, size_t bytes) {
  if (bytes <= 4 * LAT_LINE) return;
  for (size_t at = 0; at < bytes && at < 4096; at += LAT_LINE) lat_prefetch_to_write(start + at);
}

#endif

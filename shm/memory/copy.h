#ifndef LAT_SHM_COPY_H
#define LAT_SHM_COPY_H

#include <string.h>

#define LAT_LEAST_STRING_COPY ((size_t)2048)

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

#endif

/* Copying to and from memory that another core has in its cache. */
#ifndef LAT_CACHE_H
#define LAT_CACHE_H

#include "shm/memory/align.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define LAT_LEAST_STRING_COPY LAT_ROUGHLY((size_t)3 << 10)
#define LAT_PREFETCHED_BYTES LAT_ROUGHLY((size_t)8 << 10)

/** Whether this processor has a fast string copy. It is set when the library is loaded. */
extern bool lat_copies_by_string;
void lat_choose_copy_method(void);

static inline bool lat_is_string_copy(size_t bytes) {
  return bytes >= LAT_LEAST_STRING_COPY && lat_copies_by_string;
}

/** A string copy goes ten times slower where, within a page, its target lies less than a vector
 *  ahead of its source: the processor must allow for an overlap. Two arrays from malloc often do.
 */
static inline bool lat_seem_to_overlap(const void *to, const void *from) {
  return ((uintptr_t)to - (uintptr_t)from - 1) % 4096 < 31;
}

/** At least a line. Not by memcpy, which may be a string copy itself. */
static inline void lat_copy_by_lines(char *to, const char *from, size_t bytes) {
  for (size_t at = 0; at < bytes - LAT_LINE; at += LAT_LINE) {
    memcpy(to + at, from + at, LAT_LINE);
    __asm__("" : "+r"(at)); /* keeps the compiler from making one memcpy of the loop */
  }
  memcpy(to + bytes - LAT_LINE, from + bytes - LAT_LINE, LAT_LINE);
}

/** memcpy, to memory that another core may have in its cache. Ordinary stores fetch each such line
 *  before they overwrite it; a string copy replaces whole lines, at up to three times the speed. */
static inline void lat_copy_over(void *to, const void *from, size_t bytes) {
#ifdef __x86_64__
  if (lat_is_string_copy(bytes)) {
    if (lat_seem_to_overlap(to, from))
      lat_copy_by_lines(to, from, bytes);
    else
      __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(bytes) : : "memory");
    return;
  }
#endif
  memcpy(to, from, bytes);
}

/** `address` if `is_ready`, else NULL. A processor guesses at branches, and would start to fetch
 * lines that another core is still writing. It does not guess at addresses. */
static inline const char *lat_once_ready(const char *address, bool is_ready) {
  uintptr_t mask = -(uintptr_t)is_ready;
  __asm__("" : "+r"(mask)); /* keeps the compiler from making a branch of it */
  return (const char *)((uintptr_t)address & mask); // NOLINT(performance-no-int-to-ptr)
}

/** Asks for the start of what another core has written, all at once and to keep. Small loads would
 * reach only a few lines ahead, and wait for each batch in turn. */
static inline void lat_prefetch_arrival(const char *start, size_t bytes) {
  if (bytes <= 4 * LAT_LINE) return;
  for (size_t at = 0; at < bytes && at < LAT_PREFETCHED_BYTES; at += LAT_LINE)
    lat_prefetch_to_write(start + at);
}

#endif

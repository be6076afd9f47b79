#ifndef LAT_SHM_ALIGN_H
#define LAT_SHM_ALIGN_H

#include <stddef.h>
#include <stdint.h>

#define LAT_LINE ((size_t)64)

/* Processors prefetch lines in pairs, so what different ranks write is kept this far apart. */
#define LAT_LINE_PAIR (2 * LAT_LINE)

static inline void lat_prefetch_to_write(const char *address) {
#ifdef __x86_64__
  __asm__("prefetchw (%0)" : : "r"(address)); /* the builtin needs an option to give this */
#else
  __builtin_prefetch(address, 1);
#endif
}

static inline size_t lat_round_up(size_t value, size_t unit) {
  return (value + unit - 1) / unit * unit;
}

static inline char *lat_align_down(void *address, size_t unit) {
  return (char *)address - (uintptr_t)address % unit;
}

static inline char *lat_align_up(void *address, size_t unit) {
  return lat_align_down((char *)address + unit - 1, unit);
}

#endif

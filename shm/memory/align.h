#ifndef LAT_SHM_ALIGN_H
#define LAT_SHM_ALIGN_H

#include "shm/memory/roughly.h"

#include <stddef.h>
#include <stdint.h>

/* What lies within LAT_LINE crosses between cores together. What different ranks write is kept
 * LAT_LINE_PAIR apart, because x86 prefetches lines in pairs, and because one aarch64 program may
 * meet lines of 64 bytes (Neoverse), 128 (Apple) or 256 (A64FX). */
#if defined(__powerpc64__)
#define LAT_LINE ((size_t)128)
#else
#define LAT_LINE ((size_t)64)
#endif

#if defined(__aarch64__)
#define LAT_LINE_PAIR ((size_t)256)
#else
#define LAT_LINE_PAIR (2 * LAT_LINE)
#endif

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

/* Included before every source, so that the simulator sees each signal and each copy. */
#ifndef TEST_PROBE_H
#define TEST_PROBE_H

#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

uint64_t probe_load(const _Atomic uint64_t *signal);
void probe_store(_Atomic uint64_t *signal, uint64_t value);
void *probe_copy(void *to, const void *from, size_t bytes);

#undef atomic_load_explicit
#undef atomic_store_explicit
#undef memcpy
#define atomic_load_explicit(signal, order) probe_load(signal)
#define atomic_store_explicit(signal, value, order) probe_store(signal, value)
#define memcpy probe_copy

#endif

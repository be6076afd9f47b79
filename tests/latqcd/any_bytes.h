/* Reads any bytes as a gauge file, and aborts if the readers break a promise. */
#ifndef TESTS_LATQCD_ANY_BYTES_H
#define TESTS_LATQCD_ANY_BYTES_H

#include "latqcd/format/format.h"

bool read_any_bytes(const void *data, size_t bytes, const int64_t extent[AXES],
                    gauge_header *header);

/** libFuzzer's entry. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes);

#endif

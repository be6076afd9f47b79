#ifndef LAT_QMP_MEMORY_H
#define LAT_QMP_MEMORY_H

#include "errors.h"

/** Whether the processor can read the buffer's first byte; if not, prints why. NULL passes. */
bool lat_qmp_is_readable(const void *buffer, size_t bytes);

#endif

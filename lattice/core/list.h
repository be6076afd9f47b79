/* Arrays that grow at the end. */
#ifndef LAT_LIST_H
#define LAT_LIST_H

#include "lattice/core/error.h"

#include <stdlib.h>
#include <string.h>

/** `items` is the address of the array's pointer. The capacity is the count rounded up to a power
 *  of two, so it needs no member of its own. */
static inline lat_status lat_list_append(void *items, size_t *count, const void *item,
                                         size_t size) {
  char *array = NULL;
  memcpy(&array, items, sizeof array);
  if (!(*count & (*count - 1))) {
    array = reallocarray(array, *count ? 2 * *count : 1, size);
    if (!array) return LAT_OUT_OF_MEMORY("a list");
    memcpy(items, &array, sizeof array);
  }
  memcpy(array + (*count)++ * size, item, size);
  return LAT_OK;
}

/** Appends `*item` to a struct with the members `items` and `count`. */
#define LAT_APPEND(list, item)                                                                     \
  lat_list_append(&(list)->items, &(list)->count, item, sizeof *(list)->items)

#endif

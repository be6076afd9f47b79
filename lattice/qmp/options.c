#include "options.h"

#include "errors.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

lat_qmp_options lat_qmp_given;

static lat_qmp_list *list_named(const char *word) {
  if (!strcmp(word, "-qmp-geom")) return &lat_qmp_given.geometry;
  if (!strcmp(word, "-qmp-alloc-map")) return &lat_qmp_given.allocated_map;
  if (!strcmp(word, "-qmp-logic-map")) return &lat_qmp_given.logical_map;
  if (!strcmp(word, "-qmp-job")) return &lat_qmp_given.jobs;
  return NULL;
}

static bool is_number(const char *word) { return *word && !word[strspn(word, "0123456789")]; }

static void read_list(lat_qmp_list *list, const char *option, char *const words[], int available) {
  int count = 0;
  while (count < available && is_number(words[count])) count++;
  LAT_QMP_REQUIRE(count || !available, "%s takes numbers, but is followed by \"%s\"", option,
                  words[0]);
  free(list->values);
  *list = (lat_qmp_list){count, count ? lat_qmp_calloc((size_t)count, sizeof(int)) : NULL};
  for (int i = 0; i < count; i++) {
    long long value = strtoll(words[i], NULL, 10);
    LAT_QMP_REQUIRE(value <= INT_MAX, "%s has the number %s, which is too large", option, words[i]);
    list->values[i] = (int)value;
  }
}

void lat_qmp_take_options(int *argc, char **argv) {
  int kept = 1;
  for (int i = 1; i < *argc; i++) {
    lat_qmp_list *list = list_named(argv[i]);
    if (list) {
      read_list(list, argv[i], argv + i + 1, *argc - i - 1);
      i += list->count;
    } else {
      argv[kept++] = argv[i];
    }
  }
  if (kept >= *argc) return;
  argv[kept] = NULL;
  *argc = kept;
}

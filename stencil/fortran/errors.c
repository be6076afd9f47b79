/* Failures, in the words of a Fortran program. */
#include "glue.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MESSAGE_BYTES = 1024 };

lat_status lat_fortran_refuse(const char *format, ...) {
  char message[MESSAGE_BYTES];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  lat_set_last_error(message);
  return LAT_ERR_ARGUMENT;
}

lat_status lat_fortran_out_of_memory(const char *name) {
  lat_fortran_refuse("out of memory for %s", name);
  return LAT_ERR_MEMORY;
}

lat_status lat_fortran_agree(lat_grid *grid, lat_status status) {
  int culprit = status == LAT_OK ? INT_MAX : lat_grid_rank(grid);
  struct {
    lat_status status;
    char message[MESSAGE_BYTES];
  } failure = {.status = status};
  snprintf(failure.message, sizeof failure.message, "%s", lat_last_error());
  LAT_FORTRAN_TRY(lat_reduce_one(grid, &culprit, LAT_MIN));
  if (culprit == INT_MAX) return LAT_OK;
  LAT_FORTRAN_TRY(lat_broadcast(grid, &failure, sizeof failure, culprit));
  lat_fortran_refuse("rank %d: %s", culprit, failure.message);
  return failure.status;
}

#define NULL_HANDLE(name)                                                                          \
  { name " is NULL", name " is null: it has not been created, or has been destroyed" }

/* The endings of the library's messages that only a C programmer could follow. */
static const struct {
  const char *in_c, *in_fortran;
} endings[] = {{", by a call that ends in _on", " as further arguments"},
               {" or done is NULL", " is null: it has not been created, or has been destroyed"},
               {"type is 0, which is no lat_type", "type is not set: give one such as LAT_F64"},
               NULL_HANDLE("grid"),
               NULL_HANDLE("domain"),
               NULL_HANDLE("field"),
               NULL_HANDLE("halo"),
               NULL_HANDLE("transfer"),
               NULL_HANDLE("phase"),
               {"file is NULL", "file is null: it has not been opened, or has been closed"}};

static int length_without(const char *text, const char *ending) {
  size_t length = strlen(text), cut = strlen(ending);
  return (int)(length >= cut && strcmp(text + length - cut, ending) == 0 ? length - cut : length);
}

static void reword(void) {
  const char *message = lat_last_error();
  for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
    int kept = length_without(message, endings[i].in_c);
    if (!message[kept]) continue;
    lat_fortran_refuse("%.*s%s", kept, message, endings[i].in_fortran);
    return;
  }
}

lat_status lat_fortran_name_failure(lat_status status, const char *function, const char *plan) {
  reword();
  const char *call = function + strlen("lat_fortran_");
  int length = length_without(call, "_on");
  if (plan)
    lat_fortran_refuse("lat_%.*s of \"%s\": %s", length, call, plan, lat_last_error());
  else
    lat_fortran_refuse("lat_%.*s: %s", length, call, lat_last_error());
  return status;
}

void lat_fortran_abort(const char *file, int line) {
  if (lat_world_size() > 0)
    lat_fortran_refuse("on rank %d: %s", lat_world_rank(), lat_last_error());
  lat_abort(file, line);
}

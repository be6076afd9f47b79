#include "lattice/core/error.h"

#include "lattice/core/c_locale.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local char message[LAT_MESSAGE_BYTES];

const char *lat_last_error(void) { return message; }

void lat_set_error(const char *format, ...) {
  char text[LAT_MESSAGE_BYTES]; /* apart, since an argument may be the last message */
  va_list arguments;
  va_start(arguments, format);
  LAT_IN_C_LOCALE(vsnprintf(text, sizeof text, format, arguments));
  va_end(arguments);
  memcpy(message, text, sizeof text);
}

void lat_set_last_error(const char *text) { lat_set_error("%s", text ? text : ""); }

void lat_set_mpi_error(int code, const char *call) {
  char text[MPI_MAX_ERROR_STRING] = "";
  int length = 0;
  MPI_Error_string(code, text, &length);
  lat_set_error("%.*s failed: %s", (int)strcspn(call, "("), call, text);
}

void lat_abort(const char *file, int line) {
  char number[16] = "";
  if (line > 0) snprintf(number, sizeof number, "%s%d", *file ? ":" : "line ", line);
  fprintf(stderr, "%s%s%slatcomm: %s\n", file, number, *file || *number ? ": " : "", message);
  int started = 0, ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  if (started && !ended) MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  exit(EXIT_FAILURE);
}

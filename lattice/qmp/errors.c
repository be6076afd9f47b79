/* Statuses, printing, and ending the job. */
#include "errors.h"

#include <latcomm/world.h>
#include <stdarg.h>
#include <stdlib.h>

static int world_rank, world_size;
static char host[MPI_MAX_PROCESSOR_NAME];

void lat_qmp_learn_identity(void) {
  world_rank = lat_world_rank();
  world_size = lat_world_size();
  MPI_Get_processor_name(host, &(int){0});
}

/* In one write, so that the lines of different nodes do not mix. */
static int print_line(FILE *stream, const char *kind, const char *format, va_list arguments) {
  char *text = NULL;
  int length = vasprintf(&text, format, arguments);
  fprintf(stream, "QMP m%d,n%d@%s%s: %s\n", world_rank, world_size, host, kind,
          length < 0 ? format : text);
  if (length >= 0) free(text);
  return length;
}

#define PRINT_LINE(length, stream, kind, format)                                                   \
  do {                                                                                             \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    *(length) = print_line(stream, kind, format, arguments);                                       \
    va_end(arguments);                                                                             \
  } while (0)

int QMP_printf(const char *format, ...) {
  int length = 0;
  PRINT_LINE(&length, stdout, "", format);
  return length;
}

int QMP_fprintf(FILE *stream, const char *format, ...) {
  int length = 0;
  PRINT_LINE(&length, stream, "", format);
  return length;
}

int QMP_info(const char *format, ...) {
  int length = 0;
  PRINT_LINE(&length, stdout, " info", format);
  return length;
}

int QMP_error(const char *format, ...) {
  int length = 0;
  PRINT_LINE(&length, stderr, " error", format);
  return length;
}

QMP_status_t lat_qmp_refuse(QMP_status_t status, const char *format, ...) {
  PRINT_LINE(&(int){0}, stderr, " error", format);
  return status;
}

__attribute__((noreturn)) static void end_job(int error_code) {
  QMP_error("abort: %d", error_code);
  fflush(NULL);
  if (lat_world_rank() >= 0) MPI_Abort(MPI_COMM_WORLD, error_code);
  exit(error_code);
}

void lat_qmp_stop(const char *format, ...) {
  PRINT_LINE(&(int){0}, stderr, " error", format);
  end_job(EXIT_FAILURE);
}

void QMP_abort(int error_code) { end_job(error_code); }

void QMP_abort_string(int error_code, char *message) {
  if (message) QMP_error("%s", message);
  end_job(error_code);
}

void *lat_qmp_calloc(size_t count, size_t size) {
  void *memory = calloc(count ? count : 1, size ? size : 1);
  LAT_QMP_REQUIRE(memory, "out of memory for %zu items of %zu bytes", count, size);
  return memory;
}

static _Thread_local QMP_status_t last_failure;

void *lat_qmp_fail(QMP_status_t status) {
  last_failure = status;
  return NULL;
}

QMP_status_t lat_qmp_last_failure(void) { return last_failure; }

const char *QMP_error_string(QMP_status_t status) {
  switch (status) {
  case QMP_SUCCESS: return "no error";
  case QMP_ERROR: return "the call failed";
  case QMP_NOT_INITED: return "QMP has not been started";
  case QMP_RTENV_ERR: return "the job's environment is faulty";
  case QMP_CPUINFO_ERR: return "the processor cannot be identified";
  case QMP_NODEINFO_ERR: return "the node cannot be identified";
  case QMP_NOMEM_ERR: return "out of memory";
  case QMP_MEMSIZE_ERR: return "the message is longer than its receive";
  case QMP_HOSTNAME_ERR: return "the host's name cannot be found";
  case QMP_INITSVC_ERR: return "the transport did not start";
  case QMP_TOPOLOGY_EXISTS: return "the communicator already has a topology";
  case QMP_CH_TIMEOUT: return "the peer did not connect in time";
  case QMP_NOTSUPPORTED: return "the library cannot do that";
  case QMP_SVC_BUSY: return "the transport is busy";
  case QMP_BAD_MESSAGE: return "the message is malformed";
  case QMP_INVALID_ARG: return "an argument makes no sense";
  case QMP_INVALID_TOPOLOGY: return "the topology makes no sense";
  case QMP_NONEIGHBOR_INFO: return "the neighbours are not known";
  case QMP_MEMSIZE_TOOBIG: return "the message is too large";
  case QMP_BAD_MEMORY: return "the message's buffer cannot be used";
  case QMP_NO_PORTS: return "the transport has no port left";
  case QMP_NODE_OUTRANGE: return "there is no such node";
  case QMP_CHDEF_ERR: return "the channel is wrongly declared";
  case QMP_MEMUSED_ERR: return "another receive uses the buffer";
  case QMP_INVALID_OP: return "the call is out of order";
  case QMP_TIMEOUT: return "the message did not arrive in time";
  default: return "not a status of QMP";
  }
}

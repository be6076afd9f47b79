#include "tests/qmp/fixture.h"

#include <stdlib.h>
#include <string.h>

const char *start_with(const char *line) {
  static char text[256], left[256];
  char *words[32] = {"program"}, **argv = words;
  int argc = 1;
  snprintf(text, sizeof text, "%s", line);
  for (char *word = strtok(text, " "); word; word = strtok(NULL, " ")) words[argc++] = word;
  QMP_thread_level_t provided = QMP_THREAD_SINGLE;
  SUCCEEDS(QMP_init_msg_passing(&argc, &argv, QMP_THREAD_SINGLE, &provided));
  CHECK((provided == QMP_THREAD_MULTIPLE) == (thread_level == MPI_THREAD_MULTIPLE), "the level");
  CHECK(!argv[argc], "the arguments do not end with NULL");
  for (int i = 0, used = 0; i < argc; i++)
    used += snprintf(left + used, sizeof left - (size_t)used, i ? " %s" : "%s", argv[i]);
  return left;
}

void use_new_comm(void) {
  if (!QMP_is_initialized()) start_with("");
  QMP_comm_t comm = NULL;
  SUCCEEDS(QMP_comm_free(QMP_comm_get_default()));
  SUCCEEDS(QMP_comm_split(QMP_comm_get_job(), 0, 0, &comm));
  SUCCEEDS(QMP_comm_set_default(comm));
}

void use_new_ring(void) {
  use_new_comm();
  SUCCEEDS(QMP_declare_logical_topology(&world_size, 1));
}

int next_node(void) { return (world_rank + 1) % world_size; }
int previous_node(void) { return (world_rank + world_size - 1) % world_size; }

QMP_msghandle_t send_to(QMP_msgmem_t msgmem, int node) {
  QMP_msghandle_t handle = QMP_declare_send_to(msgmem, node, 0);
  QMP_free_msgmem(msgmem);
  return handle;
}

QMP_msghandle_t receive_from(QMP_msgmem_t msgmem, int node) {
  QMP_msghandle_t handle = QMP_declare_receive_from(msgmem, node, 0);
  QMP_free_msgmem(msgmem);
  return handle;
}

void run_once(QMP_msghandle_t first, QMP_msghandle_t second) {
  SUCCEEDS(QMP_start(first));
  SUCCEEDS(QMP_start(second));
  SUCCEEDS(QMP_wait(first));
  SUCCEEDS(QMP_wait(second));
  QMP_free_msghandle(first);
  QMP_free_msghandle(second);
}

jmp_buf aborted;
int abort_code;
static FILE *real_stderr;
static char printed[8192];

int MPI_Abort(MPI_Comm comm, int errorcode) {
  if (!real_stderr) return PMPI_Abort(comm, errorcode);
  abort_code = errorcode;
  longjmp(aborted, 1);
}

void begin_capture(void) {
  abort_code = 0;
  printed[0] = 0;
  real_stderr = stderr;
  stderr = fmemopen(printed, sizeof printed, "w");
}

const char *end_capture(const char *expected_words) {
  fclose(stderr);
  stderr = real_stderr;
  real_stderr = NULL;
  CHECK(strstr(printed, expected_words), "expected \"%s\" in \"%s\"", expected_words, printed);
  return printed;
}

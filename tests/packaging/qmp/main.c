/* Lets QMP start and end MPI, and frees nothing, as many programs do. */
#include <qmp.h>

int main(int argc, char **argv) {
  QMP_thread_level_t provided = QMP_THREAD_SINGLE;
  int nodes = 1;
  QMP_init_msg_passing(&argc, &argv, QMP_THREAD_MULTIPLE, &provided);
  QMP_declare_send_to(QMP_declare_msgmem(&nodes, sizeof nodes), 0, 0);
  QMP_sum_int(&nodes);
  QMP_finalize_msg_passing();
  return nodes != 2 || provided != QMP_THREAD_MULTIPLE || QMP_is_initialized();
}

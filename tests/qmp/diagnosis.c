/* Stall reports, statistics and the timer, with and without threads. */
#include "tests/qmp/fixture.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define AT_BOTH_THREAD_LEVELS(name)                                                                \
  MPI_TEST(qmp, name, "2") { name(); }                                                             \
  Test(qmp, name##_with_threads, .description = "2") {                                             \
    thread_level = MPI_THREAD_MULTIPLE;                                                            \
    run_under_mpi(name, true);                                                                     \
  }

static void let_node_1_be_late(void) {
  MPI_Barrier(MPI_COMM_WORLD);
  if (world_rank == 1) usleep(200000);
}

/* Node 0 must say the words, and stall only once. */
#define STALLS(call, words)                                                                        \
  do {                                                                                             \
    let_node_1_be_late();                                                                          \
    begin_capture();                                                                               \
    call;                                                                                          \
    const char *text = end_capture(world_rank ? "" : (words));                                     \
    CHECK(world_rank || !strstr(strstr(text, words) + 1, words), "printed: %s", text);             \
  } while (0)

static double payload;

/* From node 1 to node 0, along the second axis. */
static QMP_msghandle_t declare(bool relative) {
  QMP_msgmem_t msgmem = QMP_declare_msgmem(&payload, sizeof payload);
  if (!relative) return world_rank ? send_to(msgmem, 0) : receive_from(msgmem, 1);
  QMP_msghandle_t handle = world_rank ? QMP_declare_send_relative(msgmem, 1, 1, 0)
                                      : QMP_declare_receive_relative(msgmem, 1, -1, 0);
  QMP_free_msgmem(msgmem);
  return handle;
}

static void use_new_plane(void) {
  use_new_comm();
  SUCCEEDS(QMP_declare_logical_topology((int[]){1, 2}, 2));
}

static void a_stalled_wait_names_its_call_axis_and_direction(void) {
  setenv("LATCOMM_STALL", "0.02", true);
  use_new_plane();
  QMP_msghandle_t face = declare(true), direct = declare(false);
  STALLS((QMP_start(face), QMP_wait(face)),
         "in QMP_wait for node 1 (receive of 8 bytes, axis 1, direction -)");
  QMP_msghandle_t multiple = QMP_declare_multiple(&direct, 1);
  STALLS((QMP_start(multiple), QMP_wait(multiple)),
         "in QMP_wait for node 1 (receive of 8 bytes, axis 1, direction *)");
  STALLS((QMP_start(face), QMP_wait_all(&face, 1)), "in QMP_wait_all for node 1");
  STALLS((QMP_start(face), QMP_free_msghandle(face)), "in QMP_free_msghandle for node 1");
  QMP_free_msghandle(multiple);
}
AT_BOTH_THREAD_LEVELS(a_stalled_wait_names_its_call_axis_and_direction)

static void a_stalled_collective_names_its_call(void) {
  setenv("LATCOMM_STALL", "0.02", true);
  use_new_comm();
  QMP_comm_t part = NULL;
  STALLS(QMP_barrier(), "in QMP_barrier for");
  STALLS(QMP_sum_double(&payload), "in QMP_sum_double for");
  STALLS(QMP_sum_double_array(&payload, 1), "in QMP_sum_double_array for");
  STALLS(QMP_comm_split(QMP_comm_get_default(), 0, 0, &part), "in QMP_comm_split for");
  STALLS(QMP_comm_free(part), "in QMP_comm_free for");
}
AT_BOTH_THREAD_LEVELS(a_stalled_collective_names_its_call)

static void receive_late(void) {
  QMP_msghandle_t face = declare(true);
  let_node_1_be_late();
  SUCCEEDS(QMP_start(face));
  SUCCEEDS(QMP_wait(face));
  QMP_free_msghandle(face);
}

static void the_report_has_each_peer(void) {
  setenv("LATCOMM_REPORT", "on", true);
  use_new_plane();
  receive_late();
  begin_capture();
  use_new_comm();
  const char *text = end_capture(world_rank ? "" : "by peer; rank 1 waited least, and rank 0 most");
  const char *row = route == ROUTE_MPI_ONLY ? "1       0 MPI               1              8"
                                            : "1       0 shared            1              8";
  CHECK(world_rank || strstr(text, row), "printed: %s", text);
  cr_assert_gt(QMP_get_total_qmp_time(), 0);
}
AT_BOTH_THREAD_LEVELS(the_report_has_each_peer)

static void the_timer_runs_only_inside_calls(void) {
  use_new_plane();
  QMP_reset_total_qmp_time();
  cr_assert_eq(QMP_get_total_qmp_time(), 0);
  receive_late();
  double after_message = QMP_get_total_qmp_time();
  cr_assert_gt(after_message, 0);
  usleep(1000);
  cr_assert_eq(QMP_get_total_qmp_time(), after_message);
  SUCCEEDS(QMP_barrier());
  cr_assert_gt(QMP_get_total_qmp_time(), after_message);
}
AT_BOTH_THREAD_LEVELS(the_timer_runs_only_inside_calls)

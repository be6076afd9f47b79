/* Options, communicators and topologies. The expected numbers are those of QMP 2.5.3 on MPI. */
#include "tests/qmp/fixture.h"

#include <stdlib.h>
#include <string.h>

static bool is_pair(const int values[], int first, int second) {
  return values[0] == first && values[1] == second;
}

MPI_TEST_ONCE(qmp, starts_without_options_as_one_job_on_a_switch, "2") {
  cr_assert(!QMP_is_initialized() && QMP_get_number_of_nodes() == 0);
  STOPS(QMP_barrier(), "QMP_init_msg_passing has not been called");
  STOPS(start_with("-qmp-geom native"), "-qmp-geom takes numbers, but is followed by \"native\"");
  STOPS(start_with("-qmp-job 99999999999"), "too large");
  cr_assert_str_eq(start_with("-qmp-job 1 -i 4"), "program -i 4");
  cr_assert(QMP_is_initialized() && QMP_get_msg_passing_type() == QMP_SWITCH);
  cr_assert(QMP_get_number_of_nodes() == 2 && QMP_get_node_number() == world_rank);
  cr_assert_eq(QMP_is_primary_node(), world_rank == 0);
  cr_assert(QMP_get_number_of_jobs() == 1 && QMP_get_job_number() == 0 && !QMP_get_job_geometry());
  cr_assert(QMP_get_allocated_number_of_dimensions() == 0 && !QMP_get_allocated_dimensions());
  cr_assert(!QMP_logical_topology_is_declared() && !QMP_get_logical_dimensions());
  cr_assert(QMP_io_node(1) == 1 && QMP_master_io_node() == 0);
  STOPS(start_with(""), "called already");
}

MPI_TEST_ONCE(qmp, geometry_and_maps_come_from_the_command_line, "6") {
  cr_assert_str_eq(start_with("-qmp-geom 6 a -qmp-geom 2 3 4x4.in -qmp-alloc-map 1 0 b "
                              "-qmp-logic-map 1 0"),
                   "program a 4x4.in b");
  cr_assert(QMP_get_msg_passing_type() == QMP_MESH && !QMP_logical_topology_is_declared());
  cr_assert_eq(QMP_get_allocated_number_of_dimensions(), 2);
  cr_assert(is_pair(QMP_get_allocated_dimensions(), 2, 3));
  cr_assert(is_pair(QMP_get_allocated_coordinates(), world_rank / 3, world_rank % 3));
  SUCCEEDS(QMP_declare_logical_topology((int[]){3, 2}, 2));
  cr_assert(is_pair(QMP_get_logical_coordinates(), world_rank / 2, world_rank % 2));
}

MPI_TEST_ONCE(qmp, jobs_are_blocks_of_the_geometry, "8") {
  start_with("-qmp-job 2 2 -qmp-geom 4 2");
  int x = world_rank % 4, y = world_rank / 4;
  cr_assert(QMP_get_number_of_jobs() == 4 && QMP_get_job_number() == x / 2 + 2 * y);
  cr_assert(QMP_get_number_of_nodes() == 2 && QMP_get_node_number() == x % 2);
  cr_assert(QMP_get_number_of_job_geometry_dimensions() == 2);
  cr_assert(is_pair(QMP_get_job_geometry(), 2, 1));
  SUCCEEDS(QMP_layout_grid((int[]){4, 8}, 2));
  cr_assert(is_pair(QMP_get_subgrid_dimensions(), 2, 8));
  int sum = world_rank;
  SUCCEEDS(QMP_sum_int(&sum));
  cr_assert_eq(sum, world_rank / 2 * 4 + 1);
}

MPI_TEST_ONCE(qmp, jobs_are_runs_of_nodes_if_the_geometry_does_not_fit, "4") {
  REFUSES(!start_with("-qmp-geom 3 -qmp-job 2"), false, "has 3 nodes, but the communicator has 4");
  cr_assert(QMP_get_msg_passing_type() == QMP_SWITCH && QMP_get_job_number() == world_rank / 2);
  cr_assert(QMP_get_number_of_nodes() == 2 && QMP_get_node_number() == world_rank % 2);
}

MPI_TEST_ONCE(qmp, unequal_jobs_end_the_run, "2") {
  STOPS(start_with("-qmp-job 3"), "cannot cut 2 nodes into 3 equal parts");
}

MPI_TEST_ONCE(qmp, nodes_are_numbered_with_axis_0_fastest_unless_mapped, "6") {
  use_new_comm();
  STOPS(QMP_get_logical_coordinates(), "has no topology");
  REFUSES(QMP_declare_logical_topology((int[]){2, 2}, 2), QMP_INVALID_ARG, "has 4 nodes");
  REFUSES(QMP_declare_logical_topology((int[]){-2, -3}, 2), QMP_INVALID_ARG, "-2 nodes along");
  STOPS(QMP_declare_logical_topology_map((int[]){2, 3}, 2, (int[]){1, 1}, 2), "lacks axis 0");
  int dims[10] = {2, 3, 1, 1, 1, 1, 1, 1, 1, 1}; /* more axes than a grid can have */
  SUCCEEDS(QMP_declare_logical_topology(dims, 10));
  STOPS(QMP_declare_logical_topology(dims, 10), "already has a topology");
  cr_assert_eq(QMP_get_logical_number_of_dimensions(), 10);
  cr_assert_arr_eq(QMP_get_logical_dimensions(), dims, sizeof dims);
  for (int node = 0; node < 6; node++) {
    int *coords = QMP_get_logical_coordinates_from(node);
    cr_assert(is_pair(coords, node % 2, node / 2) && QMP_get_node_number_from(coords) == node);
    free(coords);
  }

  use_new_comm();
  SUCCEEDS(QMP_declare_logical_topology_map((int[]){2, 1, 3}, 3, (int[]){2, 0, 1}, 3));
  int coords[3];
  QMP_get_logical_coordinates_from2(coords, 5);
  cr_assert_arr_eq(coords, ((int[]){1, 0, 2}), sizeof coords);
  cr_assert_eq(QMP_get_node_number_from((int[]){0, 0, 1}), 1);

  const struct {
    int extents[4], dims[4];
  } layouts[] = {{{12, 12, 12, 12}, {1, 1, 2, 3}},
                 {{4, 4, 4, 12}, {1, 1, 1, 6}},
                 {{12, 4, 4, 4}, {6, 1, 1, 1}},
                 {{9, 16, 8, 6}, {3, 2, 1, 1}}};
  for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++) {
    const int *extents = layouts[i].extents;
    use_new_comm();
    SUCCEEDS(QMP_layout_grid(extents, 4));
    cr_assert_arr_eq(QMP_get_logical_dimensions(), layouts[i].dims, sizeof layouts[i].dims);
    cr_assert_eq(6 * QMP_get_number_of_subgrid_sites(),
                 extents[0] * extents[1] * extents[2] * extents[3]);
  }
  SUCCEEDS(QMP_layout_grid((int[]){6, 8, 2, 2, 5}, 5));
  cr_assert_arr_eq(QMP_get_subgrid_dimensions(), ((int[]){2, 4, 2, 2, 5}), 5 * sizeof(int));
  REFUSES(QMP_layout_grid((int[]){4, 4, 4, 4}, 4), QMP_ERROR, "the 4 sites of axis 0");
  REFUSES(QMP_layout_grid((int[]){6, 6}, 2), QMP_ERROR, "the lattice has 2 axes");
  use_new_comm();
  REFUSES(QMP_layout_grid((int[]){4, 4}, 2), QMP_ERROR, "lacks a factor of 3");
}

MPI_TEST(qmp, split_orders_by_key_and_keeps_its_messages_apart, "4") {
  use_new_comm();
  QMP_comm_t half = NULL;
  SUCCEEDS(QMP_comm_split(QMP_comm_get_default(), world_rank / 2 * 7, -world_rank, &half));
  int node = QMP_comm_get_node_number(half), partner = world_rank ^ 1;
  cr_assert(node == 1 - world_rank % 2 && QMP_comm_get_number_of_nodes(half) == 2);
  cr_assert(QMP_comm_get_number_of_colors(half) == 2 && QMP_comm_is_primary_node(half) == !node);
  cr_assert(QMP_comm_get_color(half) == world_rank / 2 * 7 &&
            QMP_comm_get_key(half) == -world_rank);

  int sent[2] = {world_rank, 100 + world_rank}, received[2] = {0};
  QMP_msgmem_t out = QMP_declare_msgmem(&sent[1], sizeof(int));
  QMP_msgmem_t in = QMP_declare_msgmem(&received[1], sizeof(int));
  QMP_msghandle_t parts[] = {send_to(QMP_declare_msgmem(sent, sizeof(int)), partner),
                             QMP_comm_declare_send_to(half, out, 1 - node, 0),
                             QMP_comm_declare_receive_from(half, in, 1 - node, 0),
                             receive_from(QMP_declare_msgmem(received, sizeof(int)), partner)};
  QMP_msghandle_t all = QMP_declare_multiple(parts, 4);
  SUCCEEDS(QMP_start(all));

  void *borrowed = NULL, *again = NULL;
  SUCCEEDS(QMP_get_hidden_comm(half, &borrowed));
  SUCCEEDS(QMP_get_mpi_comm(half, &again));
  int from_mpi = -1;
  MPI_Sendrecv(&world_rank, 1, MPI_INT, 1 - node, 0, &from_mpi, 1, MPI_INT, MPI_ANY_SOURCE,
               MPI_ANY_TAG, *(MPI_Comm *)borrowed, MPI_STATUS_IGNORE);
  cr_assert(borrowed == again && from_mpi == partner);

  SUCCEEDS(QMP_comm_free(half)); /* with messages in flight */
  SUCCEEDS(QMP_wait(all));
  cr_assert(is_pair(received, partner, 100 + partner));
  STOPS(QMP_start(parts[1]), "communicator has been freed");
  QMP_free_msghandle(all);
  QMP_free_msgmem(out);
  QMP_free_msgmem(in);
}

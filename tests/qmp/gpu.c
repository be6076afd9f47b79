/* QMP on a GPU's buffers. messages.c tries every shape of message on them. */
#include "tests/qmp/fixture.h"
#include "tests/support/gpu_mpi.h"

#include <string.h>

/* As QUDA does: handles on both kinds of memory for every face, all in the direct stream, and a
 * choice between them at each end in each round. */
static void exchange_faces(void) {
  enum { FACE = 20000, ROUNDS = 16 };
  static char host[4 * FACE];
  char *memory[2] = {host, gpu_alloc(sizeof host, GPU_HIGH)};
  int peers[2] = {previous_node(), next_node()};
  QMP_msghandle_t sends[2][2], receives[2][2];
  for (int kind = 0; kind < 2; kind++)
    for (size_t dir = 0; dir < 2; dir++) {
      char *face = memory[kind] + 2 * dir * FACE;
      sends[kind][dir] = send_to(QMP_declare_msgmem(face, FACE), peers[dir]);
      receives[kind][dir] = receive_from(QMP_declare_msgmem(face + FACE, FACE), peers[!dir]);
    }
  for (int round = 0; round < ROUNDS; round++) {
    int out = (round + world_rank) % 2, in = round / 2 % 2;
    for (size_t dir = 0; dir < 2; dir++) {
      fill_pattern(gpu_bytes(memory[out] + 2 * dir * FACE), FACE,
                   (uint64_t)(round * 100 + world_rank * 2) + dir);
      SUCCEEDS(QMP_start(receives[in][dir]));
      SUCCEEDS(QMP_start(sends[out][dir]));
    }
    for (size_t dir = 0; dir < 2; dir++) {
      while (!(QMP_is_complete(sends[out][dir]) && QMP_is_complete(receives[in][dir]))) continue;
      CHECK(has_pattern(gpu_bytes(memory[in] + (2 * dir + 1) * FACE), FACE,
                        (uint64_t)(round * 100 + peers[!dir] * 2) + dir),
            "round %d, direction %zu", round, dir);
    }
  }
  for (int i = 0; i < 4; i++) {
    QMP_free_msghandle(sends[i / 2][i % 2]);
    QMP_free_msghandle(receives[i / 2][i % 2]);
  }
  gpu_free(memory[1]);
}

static void send_from_both_kinds_at_once(char *device) {
  char host[] = "on the host, ", received[32] = "";
  memcpy(gpu_bytes(device), "and not", 8);
  QMP_msgmem_t both = QMP_declare_strided_array_msgmem(
      (void *[]){host, device}, (size_t[]){strlen(host), 8}, (int[]){1, 1}, (ptrdiff_t[]){0, 0}, 2);
  run_once(receive_from(QMP_declare_msgmem(received, sizeof received), previous_node()),
           send_to(both, next_node()));
  cr_assert_str_eq(received, "on the host, and not");
}

static void add_doubles(void *sum, void *term) { *(double *)sum += *(double *)term; }

static void run_collectives(double *device) {
  double *values = (double *)gpu_bytes(device), sum_of_nodes = world_size * (world_size - 1) / 2.;
  values[0] = values[1] = values[2] = world_rank + 1;
  SUCCEEDS(QMP_broadcast(device, sizeof(double)));
  SUCCEEDS(QMP_sum_double_array(device + 1, 1));
  SUCCEEDS(QMP_binary_reduction(device + 2, sizeof(double), add_doubles));
  cr_assert(values[0] == 1 && values[1] == sum_of_nodes + world_size && values[2] == values[1]);

  for (int node = 0; node < world_size; node++) values[node] = 10 * world_rank + node;
  SUCCEEDS(QMP_comm_alltoall(QMP_comm_get_default(), (char *)(device + world_size), (char *)device,
                             sizeof(double)));
  for (int node = 0; node < world_size; node++)
    cr_assert_eq(values[world_size + node], 10 * node + world_rank);
}

MPI_TEST(qmp, messages_and_collectives_take_a_gpus_buffers, "2 3") {
  use_new_comm();
  exchange_faces();
  char *device = gpu_alloc(4096, GPU_RESERVED);
  send_from_both_kinds_at_once(device);
  run_collectives((double *)device);
  gpu_free(device);
}

#include "lattice/qmp/comm.h"
#include "tests/qmp/fixture.h"
#include "tests/support/gpu_mpi.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

MPI_TEST(qmp, faces_reach_their_neighbours, "1 2 6") {
  use_new_comm();
  int dims[2] = {world_size > 1 ? 2 : 1, world_size > 2 ? 3 : 1};
  SUCCEEDS(QMP_declare_logical_topology(dims, 2));
  int sent[2][2], received[2][2];
  QMP_msghandle_t axes[2];
  for (int axis = 0; axis < 2; axis++) {
    QMP_msghandle_t parts[4];
    for (int up = 0; up < 2; up++) {
      QMP_msgmem_t in = QMP_declare_msgmem(&received[axis][up], sizeof(int));
      QMP_msgmem_t out = QMP_declare_msgmem(&sent[axis][up], sizeof(int));
      parts[up] = QMP_declare_receive_relative(in, axis, up ? 1 : -1, 0);
      parts[2 + up] = QMP_declare_send_relative(out, axis, up ? 1 : -1, 0);
      QMP_free_msgmem(in);
      QMP_free_msgmem(out);
    }
    axes[axis] = QMP_declare_send_recv_pairs(parts, 4);
  }
  QMP_msghandle_t all = QMP_declare_multiple(axes, 2);
  for (int round = 0; round < 40; round++) {
    for (int face = 0; face < 4; face++)
      sent[face / 2][face % 2] = 100 * round + 4 * world_rank + face;
    SUCCEEDS(QMP_clear_to_send(all, QMP_CTS_READY));
    SUCCEEDS(QMP_start(all));
    if (round % 2)
      SUCCEEDS(QMP_wait(all));
    else
      while (!QMP_is_complete(all)) continue;
    for (int face = 0; face < 4; face++) {
      int axis = face / 2, up = face % 2, coords[2] = {world_rank % dims[0], world_rank / dims[0]};
      coords[axis] = (coords[axis] + dims[axis] + (up ? 1 : -1)) % dims[axis];
      int expected = 100 * round + 4 * (coords[0] + dims[0] * coords[1]) + (face ^ 1);
      CHECK(received[axis][up] == expected, "round %d, face %d", round, face);
    }
  }
  QMP_free_msghandle(all);
}

MPI_TEST(qmp, allocated_memory_is_aligned_and_sent_in_one_copy, "2") {
  use_new_comm();
  const size_t sizes[] = {0, 1, 5000, 200000, 2500000}, alignments[] = {0, 24, 4096, 16, 128};
  for (int i = 0; i < 5; i++) {
    size_t bytes = sizes[i];
    QMP_mem_t *out = QMP_allocate_aligned_memory(bytes, alignments[i], QMP_MEM_COMMS);
    QMP_mem_t *in = QMP_allocate_memory(bytes);
    char *sent = QMP_get_memory_pointer(out), *received = QMP_get_memory_pointer(in);
    cr_assert(!alignments[i] || (uintptr_t)sent % alignments[i] == 0);
    cr_assert_eq((uintptr_t)received % QMP_ALIGN_DEFAULT, 0);
    fill_pattern(sent, bytes, (uint64_t)world_rank);
    lat_grid *grid = QMP_comm_get_default()->message_grid;
    uint64_t before = lat_grid_traffic(grid).direct_bytes;
    QMP_msghandle_t receive = receive_from(QMP_declare_msgmem(received, bytes), previous_node());
    QMP_msghandle_t send = send_to(QMP_declare_msgmem(sent, bytes), next_node());
    SUCCEEDS(QMP_start(receive));
    SUCCEEDS(QMP_barrier());
    SUCCEEDS(QMP_start(send));
    SUCCEEDS(QMP_wait_all((QMP_msghandle_t[]){receive, send, receive}, 3));
    cr_assert(has_pattern(received, bytes, (uint64_t)previous_node()));
    if (bytes > 1 && route != ROUTE_MPI_ONLY)
      cr_assert_eq(lat_grid_traffic(grid).direct_bytes - before, bytes);
    QMP_free_msghandle(receive);
    QMP_free_msghandle(send);
    QMP_free_memory(out);
    QMP_free_memory(in);
  }
  cr_assert_null(QMP_allocate_aligned_memory(SIZE_MAX - 8, 4096, 0));
  cr_assert_eq(QMP_get_error_number(NULL), QMP_NOMEM_ERR);
}

enum { ROOM = 1 << 15, MOST_BLOCKS = 12, MOST_BYTES = 600, CELL = 1024 };

/* A random msgmem, and the place in `buffer` of each of its bytes. */
typedef struct {
  QMP_msgmem_t msgmem;
  size_t bytes;
  int places[ROOM];
} shape;

static void add_places(shape *made, long start, size_t block, int blocks, ptrdiff_t stride) {
  for (int i = 0; i < blocks; i++)
    for (size_t j = 0; j < block; j++)
      made->places[made->bytes++] = (int)(start + i * stride + (long)j);
}

static void draw_shape(shape *made, char *buffer, bool may_overlap, uint64_t *seed) {
  made->bytes = 0;
  char *bases[2] = {buffer + ROOM / 2, buffer};
  size_t blocks_bytes[2];
  int blocks[2], lengths[MOST_BLOCKS], indices[MOST_BLOCKS], kind = (int)random_below(seed, 4);
  ptrdiff_t strides[2];
  for (int i = 0; i < 2; i++) {
    blocks_bytes[i] = random_below(seed, MOST_BYTES);
    blocks[i] = kind ? (int)random_below(seed, MOST_BLOCKS) : 1;
    strides[i] = (ptrdiff_t)(blocks_bytes[i] * random_below(seed, 2) + 24 * random_below(seed, 2));
    if (!may_overlap && strides[i] < (ptrdiff_t)blocks_bytes[i]) strides[i] += MOST_BYTES;
    if (kind == 1 && random_below(seed, 2)) strides[i] = -strides[i];
  }
  for (int i = 0; kind < 3 && i < (kind == 2 ? 2 : 1); i++)
    add_places(made, bases[i] - buffer, blocks_bytes[i], blocks[i], strides[i]);
  for (int i = 0; kind == 3 && i < blocks[0]; i++) { /* in no order, and some touch */
    indices[i] = (i * 5 % MOST_BLOCKS - 3) * (CELL / 4);
    if (i && random_below(seed, 2) && indices[i - 1] % (CELL / 4) == 0)
      indices[i] = indices[i - 1] + lengths[i - 1] + !lengths[i - 1];
    lengths[i] = (int)random_below(seed, CELL / 8);
    add_places(made, ROOM / 2 + 4L * indices[i], 4 * (size_t)lengths[i], 1, 0);
  }
  made->msgmem =
      kind == 0   ? QMP_declare_msgmem(bases[0], blocks_bytes[0])
      : kind == 1 ? QMP_declare_strided_msgmem(bases[0], blocks_bytes[0], blocks[0], strides[0])
      : kind == 2
          ? QMP_declare_strided_array_msgmem((void **)bases, blocks_bytes, blocks, strides, 2)
          : QMP_declare_indexed_msgmem(bases[0], lengths, indices, 4, blocks[0]);
}

MPI_TEST(qmp, any_shape_fills_the_start_of_any_longer_one_at_any_address, "1 3") {
  use_new_comm();
  static char host[4][ROOM], expected[ROOM], peers[ROOM];
  char *device = gpu_alloc(sizeof host, GPU_RESERVED);
  static shape from, to;
  uint64_t seed = 17, own_seed = (uint64_t)world_rank;
  for (int trial = 0; trial < 300; trial++) {
    char *buffers[4], **sent = buffers, **received = buffers + 2;
    for (int i = 0; i < 4; i++) /* in the last third, each is on a GPU or not at random */
      buffers[i] = trial >= 200 && random_below(&own_seed, 2) ? device + (size_t)i * ROOM : host[i];
    draw_shape(&from, sent[0], true, &seed);
    draw_shape(&to, received[0], false, &seed);
    QMP_msghandle_t parts[] = {send_to(from.msgmem, next_node()),
                               receive_from(to.msgmem, previous_node())};
    QMP_msghandle_t both = QMP_declare_multiple(parts, 2);
    for (int copy = 0; copy < 2 && from.bytes <= to.bytes; copy++) {
      fill_pattern(gpu_bytes(sent[copy]), ROOM, seed + (uint64_t)(2 * world_rank + copy));
      fill_pattern(peers, ROOM, seed + (uint64_t)(2 * previous_node() + copy));
      memset(gpu_bytes(received[copy]), trial, ROOM);
      memset(expected, trial, ROOM);
      for (size_t i = 0; i < from.bytes; i++) expected[to.places[i]] = peers[from.places[i]];
      void *bases[] = {sent[1] + ROOM / 2, received[1] + ROOM / 2};
      if (copy) SUCCEEDS(QMP_change_address_multiple(both, bases, 2));
      SUCCEEDS(QMP_start(both));
      if (copy)
        while (!QMP_is_complete(both)) continue;
      else
        SUCCEEDS(QMP_wait(both));
      CHECK(!memcmp(gpu_bytes(received[copy]), expected, ROOM), "trial %d, copy %d", trial, copy);
    }
    QMP_free_msghandle(both);
  }
  gpu_free(device);
}

MPI_TEST(qmp, many_messages_match_in_the_order_of_their_starts, "3") {
  use_new_ring();
  enum { COUNT = 100 };
  int sent[COUNT], received[COUNT];
  QMP_msghandle_t sends[COUNT], receives[COUNT];
  for (int i = COUNT - 1; i >= 0; i--) {
    sent[i] = COUNT * world_rank + i;
    sends[i] = send_to(QMP_declare_msgmem(NULL, sizeof(int)), next_node());
    SUCCEEDS(QMP_change_address(sends[i], &sent[i]));
    receives[i] = receive_from(QMP_declare_msgmem(&received[i], sizeof(int)), previous_node());
  }
  QMP_msghandle_t all_sends = QMP_declare_multiple(sends, COUNT);
  SUCCEEDS(QMP_start(all_sends));
  for (int i = 0; i < COUNT; i++) SUCCEEDS(QMP_start(receives[i]));
  SUCCEEDS(QMP_wait_all(receives, COUNT));
  QMP_free_msghandle(all_sends); /* in flight */
  for (int i = 0; i < COUNT; i++) {
    CHECK(received[i] == COUNT * previous_node() + i, "message %d", i);
    QMP_free_msghandle(receives[i]);
  }
}

MPI_TEST(qmp, misused_handles_end_the_job_with_the_reason, "2") {
  allow_messages_that_are_too_long();
  use_new_ring();
  static char sent[8], received[8];
  QMP_msgmem_t msgmem = QMP_declare_msgmem(sent, 8);
  STOPS(QMP_declare_send_to(msgmem, 2, 0), "names node 2");
  STOPS(QMP_declare_receive_from(msgmem, MPI_PROC_NULL, 0), "has nodes 0 to 1");
  STOPS(QMP_declare_send_relative(msgmem, 1, 1, 0), "axis is 1");
  STOPS(QMP_declare_send_to(NULL, 0, 0), "memory is NULL");
  STOPS(QMP_start(NULL), "handle is NULL");
  QMP_msghandle_t send = send_to(msgmem, next_node()), multiple = QMP_declare_multiple(&send, 1);
  STOPS(QMP_free_msghandle(send), "belongs to a multiple");
  STOPS(QMP_change_address_multiple(multiple, NULL, 2), "is given 2 addresses");
  SUCCEEDS(QMP_start(multiple));
  STOPS(QMP_start(multiple), "in flight");
  STOPS(QMP_change_address(send, sent), "in flight");

  QMP_msghandle_t receive = receive_from(QMP_declare_msgmem(received, 7), previous_node());
  SUCCEEDS(QMP_start(receive));
  STOPS(QMP_wait(receive), "bytes is 7, but rank");
  QMP_free_msghandle(receive);
  QMP_free_msghandle(multiple);

  QMP_msghandle_t lonely = receive_from(QMP_declare_msgmem(received, 8), world_rank);
  SUCCEEDS(QMP_start(lonely));
  STOPS(QMP_wait(lonely), "could never return");
  QMP_msghandle_t late = send_to(QMP_declare_msgmem(sent, 8), world_rank);
  SUCCEEDS(QMP_start(late));
  QMP_free_msghandle(late);
  QMP_free_msghandle(lonely);
}

enum { THREAD_ROUNDS = 100 };

/* One stream of messages round the ring, a handle each. Gives NULL if all were right. */
static void *stream(void *direction) {
  int dir = *(int *)direction, wrong = 0;
  for (int round = 0; round < THREAD_ROUNDS; round++) {
    int sent = dir * round + 1000 * world_rank, received = 0;
    QMP_msgmem_t out = QMP_declare_msgmem(&sent, sizeof sent);
    QMP_msgmem_t in = QMP_declare_msgmem(&received, sizeof received);
    run_once(QMP_declare_receive_relative(in, 0, -dir, 0),
             QMP_declare_send_relative(out, 0, dir, 0));
    wrong += received != dir * round + 1000 * (dir > 0 ? previous_node() : next_node());
    QMP_free_msgmem(out);
    QMP_free_msgmem(in);
  }
  return wrong ? direction : NULL;
}

static void *sum(void *unused) {
  int nodes = 1;
  QMP_sum_int(&nodes);
  return nodes == world_size ? NULL : unused;
}

/* Node 0 runs all three at once, and the others in turn. So on node 0 the sum and one stream are
 * blocked while the other stream must advance. */
static void share_a_communicator_between_threads(void) {
  use_new_ring();
  void *(*const tasks[])(void *) = {stream, stream, sum};
  int directions[] = {1, -1, 0};
  pthread_t threads[3];
  void *failures[3] = {0};
  for (int i = 0; i < 3 && world_rank; i++) failures[i] = tasks[i](&directions[i]);
  for (int i = 2; i >= 0 && !world_rank; i--)
    pthread_create(&threads[i], NULL, tasks[i], &directions[i]);
  for (int i = 0; i < 3 && !world_rank; i++) pthread_join(threads[i], &failures[i]);
  cr_assert(!failures[0] && !failures[1] && !failures[2]);
}

Test(qmp, threads_that_wait_hold_no_other_up, .description = "1 3") {
  thread_level = MPI_THREAD_MULTIPLE;
  run_under_mpi(share_a_communicator_between_threads, true);
}

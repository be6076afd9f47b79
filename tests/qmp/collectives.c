#include "tests/qmp/fixture.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

/* Node 0 gives `first`, and the others `rest`. */
#define REDUCES(name, type, first, rest, expected)                                                 \
  do {                                                                                             \
    type value = world_rank ? (rest) : (first), again = value;                                     \
    SUCCEEDS(QMP_##name(&value));                                                                  \
    SUCCEEDS(QMP_comm_##name(QMP_comm_get_default(), &again));                                     \
    CHECK(value == (type)(expected) && again == value, #name " gives %Lg", (long double)value);    \
  } while (0)

MPI_TEST(qmp, reductions_keep_their_precision, "3") {
  use_new_comm();
  REDUCES(sum_int, int, -7, world_rank, -4);
  REDUCES(sum_uint64_t, uint64_t, UINT64_C(1) << 63, 1, (UINT64_C(1) << 63) + 2);
  REDUCES(sum_double, double, 0.25, world_rank, 3.25);
  /* In the narrower type, any order of the sum loses a small term or rounds it. */
  REDUCES(sum_float, float, 1, world_rank == 1 ? 0x1p-24F : 0x1p-50F, 1 + FLT_EPSILON);
  REDUCES(sum_double_extended, double, 1, world_rank == 1 ? 0x1p-60 : -1, 0x1p-60);
  REDUCES(sum_long_double, long double, 1, LDBL_EPSILON, 1 + 2 * LDBL_EPSILON);
  REDUCES(max_float, float, -1, (float)world_rank, 2);
  REDUCES(max_double, double, -1, -world_rank - 1, -1);
  REDUCES(min_float, float, 5, (float)world_rank, 1);
  REDUCES(min_double, double, 5, -world_rank, -2);
  REDUCES(xor_ulong, unsigned long, ~0UL, (unsigned long)world_rank, ~3UL);
}

enum { LENGTH = 20000 };

/* It is wrong on a part of the buffer, and in the wrong direction. */
static void keep_the_greater_head(void *inout, void *in) {
  if (*(int *)in > *(int *)inout) memcpy(inout, in, LENGTH * sizeof(int));
}

MPI_TEST(qmp, collectives_take_whole_arrays, "1 4") {
  use_new_comm();
  static float floats[LENGTH];
  static double doubles[LENGTH];
  static long double longs[LENGTH];
  static int ints[LENGTH];
  for (int i = 0; i < LENGTH; i++) {
    doubles[i] = floats[i] = (float)(i + world_rank);
    longs[i] = world_rank ? 4 * i * LDBL_EPSILON : 1;
    ints[i] = i ? i - world_rank : world_rank == world_size / 2;
  }
  SUCCEEDS(QMP_sum_float_array(floats, LENGTH));
  SUCCEEDS(QMP_sum_double_array(doubles, LENGTH));
  SUCCEEDS(QMP_sum_long_double_array(longs, LENGTH));
  SUCCEEDS(QMP_sum_double_array(NULL, 0));
  SUCCEEDS(QMP_binary_reduction(ints, sizeof ints, keep_the_greater_head));
  for (int i = 1; i < LENGTH; i++) {
    int sum = world_size * i + world_size * (world_size - 1) / 2;
    CHECK(floats[i] == (float)sum && doubles[i] == sum, "element %d", i);
    CHECK(longs[i] == 1 + (world_size - 1) * 4 * i * LDBL_EPSILON, "long double %d", i);
    CHECK(ints[i] == i - world_size / 2, "int %d", i);
  }
  STOPS(QMP_sum_float_array(floats, -1), "count is -1");

  fill_pattern(ints, sizeof ints, (uint64_t)world_rank);
  SUCCEEDS(QMP_broadcast(ints, sizeof ints));
  cr_assert(has_pattern(ints, sizeof ints, 0));

  int sent[4], received[4];
  for (int node = 0; node < world_size; node++) sent[node] = 10 * world_rank + node;
  SUCCEEDS(QMP_comm_alltoall(QMP_comm_get_default(), (char *)received, (char *)sent, sizeof(int)));
  for (int node = 0; node < world_size; node++)
    cr_assert_eq(received[node], 10 * node + world_rank);
}

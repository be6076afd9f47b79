/* Puts, gets and accumulates. */
#include "lattice/core/cache.h"
#include "lattice/core/large_count.h"
#include "lattice/observe/call.h"
#include "lattice/window/window.h"

#include <inttypes.h>
#include <string.h>

enum { SCRATCH_BYTES = 16384, LARGEST_ELEMENT = 16 };

static lat_status check_access(lat_window *window, const void *data, size_t count, int rank,
                               size_t offset) {
  LAT_REQUIRE_SET(window);
  LAT_TRY(lat_check_rank(window->grid, "rank", rank));
  LAT_REQUIRE(data || !count, "data is NULL");
  LAT_TRY(lat_check_locked(window, rank));
  uint64_t limit = window->least_count;
  if (offset > limit || count > limit - offset) LAT_TRY(lat_window_count_of(window, rank, &limit));
  LAT_REQUIRE(offset <= limit && count <= limit - offset,
              "%zu elements at offset %zu are out of bounds: rank %d has %" PRIu64, count, offset,
              rank, limit);
  return LAT_OK;
}

static void copy_directly(char *to, const char *from, size_t bytes) {
  if (lat_ranges_overlap(to, bytes, from, bytes))
    memmove(to, from, bytes);
  else
    lat_copy_over(to, from, bytes);
}

/* A put if `from` is set, else a get into `to`. */
static lat_status copy(lat_window *window, const char *from, char *to, size_t count, int rank,
                       size_t offset) {
  size_t bytes = count * window->desc.element_size, start = offset * window->desc.element_size;
  if (window->is_direct && bytes) {
    char *target = lat_window_base_of(window, rank) + start;
    copy_directly(from ? target : to, from ? from : target, bytes);
    return LAT_OK;
  }
  for (size_t done = 0; done < bytes; done += LAT_MPI_CHUNK_BYTES) {
    int n = (int)lat_min_size(LAT_MPI_CHUNK_BYTES, bytes - done);
    MPI_Aint at = lat_window_displacement(window, rank, start + done);
    if (from) {
      LAT_TRY(LAT_MPI(MPI_Put(from + done, n, MPI_BYTE, rank, at, n, MPI_BYTE, window->elements)));
    } else {
      LAT_TRY(LAT_MPI(MPI_Get(to + done, n, MPI_BYTE, rank, at, n, MPI_BYTE, window->elements)));
    }
  }
  return LAT_OK;
}

lat_status lat_window_put(lat_window *window, const void *data, size_t count, int rank,
                          size_t offset) {
  LAT_TRY(check_access(window, data, count, rank, offset));
  return copy(window, data, NULL, count, rank, offset);
}

lat_status lat_window_get(lat_window *window, void *data, size_t count, int rank, size_t offset) {
  LAT_TRY(check_access(window, data, count, rank, offset));
  return copy(window, NULL, data, count, rank, offset);
}

typedef struct {
  lat_window *window;
  const char *operands;
  void *before; /* NULL, or room for the one element */
  size_t count, offset;
  int rank;
  const lat_combiner *combiner;
} update;

/* Open MPI 5.0 gives wrong results for bitwise operators on 64 bits. */
#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION >= 5
#define BITWISE_IS_SOUND false
#else
#define BITWISE_IS_SOUND true
#endif

/* MPI's accumulates take only its predefined operators, and some MPIs get some of those wrong: they
 * drop NaN, saturate bytes, garble complex sums, or treat unsigned values as signed. This gives an
 * operator only where it is known to be right. */
static MPI_Op trusted_operator(lat_type type, lat_op op) {
  bool is_signed = type == LAT_I32 || type == LAT_I64;
  switch (op) {
  case LAT_SUM:
    return type == LAT_BYTE || type == LAT_LONG_DOUBLE || lat_is_complex(type) ? MPI_OP_NULL
                                                                               : MPI_SUM;
  case LAT_MIN: return is_signed ? MPI_MIN : MPI_OP_NULL;
  case LAT_MAX: return is_signed ? MPI_MAX : MPI_OP_NULL;
  case LAT_XOR: return BITWISE_IS_SOUND ? MPI_BXOR : MPI_OP_NULL;
  case LAT_BIT_AND: return BITWISE_IS_SOUND ? MPI_BAND : MPI_OP_NULL;
  case LAT_BIT_OR: return BITWISE_IS_SOUND ? MPI_BOR : MPI_OP_NULL;
  default: return MPI_OP_NULL;
  }
}

static lat_status update_by_mpi(const update *u, MPI_Op op) {
  MPI_Win elements = u->window->elements;
  MPI_Datatype type = lat_mpi_type(u->window->desc.type);
  size_t size = u->window->desc.element_size, chunk = LAT_MPI_CHUNK_BYTES / size;
  MPI_Aint start = lat_window_displacement(u->window, u->rank, u->offset * size);
  if (u->before) {
    LAT_TRY(LAT_MPI(MPI_Fetch_and_op(u->operands, u->before, type, u->rank, start, op, elements)));
    return LAT_MPI(MPI_Win_flush(u->rank, elements));
  }
  for (size_t done = 0; done < u->count; done += chunk) {
    int n = (int)lat_min_size(chunk, u->count - done);
    LAT_TRY(LAT_MPI(MPI_Accumulate(u->operands + done * size, n, type, u->rank,
                                   start + (MPI_Aint)(done * size), n, type, op, elements)));
  }
  return LAT_OK;
}

static lat_status update_by_copies(const update *u) {
  _Alignas(max_align_t) char scratch[SCRATCH_BYTES];
  size_t size = u->window->desc.element_size, chunk = sizeof scratch / size;
  LAT_TRY(lat_window_flush(u->window, u->rank));
  for (size_t done = 0; done < u->count; done += chunk) {
    size_t n = lat_min_size(chunk, u->count - done);
    LAT_TRY(copy(u->window, NULL, scratch, n, u->rank, u->offset + done));
    LAT_TRY(lat_window_flush(u->window, u->rank));
    if (u->before) memcpy(u->before, scratch, size);
    u->combiner->combine(scratch, scratch, u->operands + done * size, n);
    LAT_TRY(copy(u->window, scratch, NULL, n, u->rank, u->offset + done));
    LAT_TRY(lat_window_flush(u->window, u->rank));
  }
  return LAT_OK;
}

static lat_status update_directly(const update *u) {
  if (!u->count) return LAT_OK;
  size_t size = u->window->desc.element_size;
  char *target = lat_window_base_of(u->window, u->rank) + u->offset * size;
  lat_signal *latch = &lat_window_locks_of(u->window, u->rank)->update;
  lat_latch_take(latch, &(lat_waiter){.pace = &u->window->grid->pace});
  if (u->before) memcpy(u->before, target, size);
  u->combiner->combine(target, target, u->operands, u->count);
  lat_latch_release(latch);
  return LAT_OK;
}

static lat_status run_update(update u, lat_op op) {
  lat_window *window = u.window;
  LAT_TRY(check_access(window, u.operands, u.count, u.rank, u.offset));
  LAT_REQUIRE(window->desc.type, "a window of records has no type to accumulate");
  LAT_TRY(lat_find_combiner(window->desc.type, op, &u.combiner));
  if (u.before) lat_window_polled(window);
  if (window->is_direct) return update_directly(&u);
  MPI_Op mpi_op = trusted_operator(window->desc.type, op);
  if (mpi_op != MPI_OP_NULL) return update_by_mpi(&u, mpi_op);

  uint64_t count = 0;
  LAT_TRY(lat_directory_lock(window, u.rank, MPI_LOCK_EXCLUSIVE, &count));
  lat_status status = update_by_copies(&u);
  return lat_first_failure(status, LAT_MPI(MPI_Win_unlock(u.rank, window->directory)));
}

lat_status lat_window_accumulate(lat_window *window, const void *data, size_t count, lat_op op,
                                 int rank, size_t offset) {
  LAT_CALL_ON(window, window->grid);
  return run_update((update){window, data, .count = count, .offset = offset, .rank = rank}, op);
}

lat_status lat_window_fetch_and_op(lat_window *window, const void *operand, void *before, lat_op op,
                                   int rank, size_t offset) {
  LAT_CALL_ON(window, window->grid);
  LAT_REQUIRE(operand && before, "operand or before is NULL");
  _Alignas(max_align_t) char fetched[LARGEST_ELEMENT]; /* apart, since `before` may be `operand` */
  LAT_TRY(run_update((update){window, operand, fetched, 1, offset, .rank = rank}, op));
  memcpy(before, fetched, window->desc.element_size);
  return LAT_OK;
}

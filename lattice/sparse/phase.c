#include "lattice/core/cache.h"
#include "lattice/core/large_count.h"
#include "lattice/core/list.h"
#include "lattice/memory/memory.h"
#include "lattice/observe/call.h"
#include "lattice/sparse/outbox.h"

#include <latcomm/phase.h>

/* A frame is padding, a header and an aligned payload. The header is the length XORed with a mask.
 * If the program reads other data as a frame, the length is then almost surely too large, and the
 * mistake is reported. */
#define ALIGNMENT _Alignof(max_align_t)
#define FRAME_MASK UINT64_C(0xf7a3e5c1d9b48267)

enum { PACK_AHEAD_BYTES = LAT_ROUGHLY(1024) };

typedef enum { IDLE, PACKING, SENT, DELIVERING } phase_state;

struct lat_phase {
  lat_grid *grid;
  int64_t serial;
  lat_delivery delivery;
  void *storage; /* shared memory; rank 0's holds the context's `arrivals` */
  phase_state state;
  lat_sparse_context context;
  lat_sparse sparse;
  lat_outbox outbox;
  lat_parcels arrived; /* in sender order; from `delivered` on they are still to be given */
  size_t delivered;
  lat_parcel current; /* without data if there is none */
  size_t position;
  lat_parcels views; /* aligned copies out of the current message */
};

static lat_status start(lat_grid *grid, const lat_phase_desc *desc, lat_phase **phase,
                        lat_phase **made) {
  LAT_REQUIRE(desc && phase, "desc or phase is NULL");
  lat_delivery delivery = desc->delivery;
  LAT_REQUIRE((unsigned)delivery <= LAT_ARRIVAL_ORDER, "delivery is %d, which is no lat_delivery",
              (int)delivery);
  *made = malloc(sizeof **made);
  if (!*made) return LAT_OUT_OF_MEMORY("a phase");
  **made = (lat_phase){.grid = grid, .delivery = delivery, .context.comm = MPI_COMM_NULL};
  return LAT_OK;
}

static lat_status open_context(lat_phase *phase) {
  lat_grid *grid = phase->grid;
  MPI_Comm control = lat_control(grid);
  LAT_TRY(lat_agree(control, LAT_OK, LAT_VALUE("delivery", phase->delivery)));
  LAT_TRY(lat_agree(control, LAT_MPI(MPI_Comm_dup(control, &phase->context.comm)), NULL));
  if (grid->node_count > 1) return LAT_OK;

  LAT_TRY(lat_storage_alloc(grid, sizeof(lat_signal), &phase->storage));
  lat_ref arrivals = lat_arena_ref(&grid->arena, phase->storage, sizeof(lat_signal));
  LAT_TRY(
      lat_agree(control, LAT_MPI(MPI_Bcast(&arrivals, 1, MPI_UINT64_T, LAT_BOSS, control)), NULL));
  if (arrivals) phase->context.arrivals = (lat_signal *)lat_arena_at(&grid->arena, arrivals);
  return LAT_OK;
}

static void release(lat_phase *phase) {
  if (phase->context.comm != MPI_COMM_NULL) MPI_Comm_free(&phase->context.comm);
  lat_storage_free(phase->grid, phase->storage);
  lat_outbox_release(&phase->outbox);
  free(phase);
}

lat_status lat_phase_create(lat_grid *grid, const lat_phase_desc *desc, lat_phase **phase) {
  if (phase) *phase = NULL;
  LAT_REQUIRE_SET(grid);
  lat_phase *made = NULL;
  lat_status status = lat_grid_agree(grid, start(grid, desc, phase, &made), NULL);
  if (status == LAT_OK) status = open_context(made);
  if (status != LAT_OK) {
    if (made) release(made);
    return status;
  }
  made->serial = ++grid->objects_made;
  grid->children++;
  *phase = made;
  return LAT_OK;
}

static const char *describe_state(phase_state state) {
  if (state == IDLE) return "no phase has begun";
  if (state == PACKING) return "the phase has begun, and has not been sent";
  return "the phase has been sent, and has not ended";
}

static inline lat_status expect(const lat_phase *phase, phase_state first, phase_state last) {
  LAT_REQUIRE_SET(phase);
  if (phase->state >= first && phase->state <= last) return LAT_OK;
  return LAT_FAIL(LAT_ERR_STATE, "%s", describe_state(phase->state));
}

lat_status lat_phase_destroy(lat_phase **phase) {
  if (!phase || !*phase) return LAT_OK;
  lat_grid *grid = (*phase)->grid;
  LAT_TRY(lat_grid_agree(grid, expect(*phase, IDLE, IDLE), LAT_OBJECT("phase", (*phase)->serial)));
  grid->children--;
  release(*phase);
  *phase = NULL;
  return LAT_OK;
}

lat_status lat_phase_begin(lat_phase *phase) {
  LAT_TRY(expect(phase, IDLE, IDLE));
  phase->state = PACKING;
  return LAT_OK;
}

static lat_status check_packing(const lat_phase *phase, int dest, const void *data, size_t bytes) {
  LAT_TRY(expect(phase, PACKING, PACKING));
  LAT_TRY(lat_check_peer(phase->grid, "dest", dest));
  LAT_REQUIRE(data || !bytes, "data is NULL");
  return lat_multiply_sizes(1, bytes, "bytes", &bytes);
}

/* The slow path of lat_phase_pack. It is not inlined, so that the fast path needs no stack
 * frame. */
__attribute__((noinline)) static lat_status pack_checked(lat_phase *phase, int dest,
                                                         const void *data, size_t bytes) {
  LAT_TRY(check_packing(phase, dest, data, bytes));
  if (dest == MPI_PROC_NULL) return LAT_OK;
  char *room = NULL;
  LAT_TRY(lat_outbox_extend(&phase->outbox, dest, bytes, &room));
  if (bytes) memcpy(room, data, bytes);
  return LAT_OK;
}

/* A call of memcpy would cost more than a short record's copy. */
static inline void copy_record(char *to, const char *from, size_t bytes) {
  enum { STEP = 16, LONGEST = 8 * STEP };
  if (bytes < STEP || bytes > LONGEST) {
    memcpy(to, from, bytes);
    return;
  }
  for (size_t at = 0; at < LONGEST - STEP && at + STEP < bytes; at += STEP)
    memcpy(to + at, from + at, STEP);
  memcpy(to + bytes - STEP, from + bytes - STEP, STEP);
}

lat_status lat_phase_pack(lat_phase *phase, int dest, const void *data, size_t bytes) {
  bool ready = phase && data && phase->state == PACKING;
  char *room = ready ? lat_outbox_extend_recent(&phase->outbox, dest, bytes) : NULL;
  if (!room) return pack_checked(phase, dest, data, bytes);
  lat_prefetch_to_write(room + PACK_AHEAD_BYTES); /* the last receiver may have it cached */
  copy_record(room, data, bytes);
  return LAT_OK;
}

/* The padding and the header of a frame that starts at `offset`. */
static size_t frame_overhead(size_t offset) {
  return lat_round_up(offset + sizeof(uint64_t), ALIGNMENT) - offset;
}

lat_status lat_phase_write_frame(lat_phase *phase, int dest, const void *data, size_t bytes) {
  LAT_TRY(check_packing(phase, dest, data, bytes));
  if (dest == MPI_PROC_NULL) return LAT_OK;
  size_t overhead = frame_overhead(lat_outbox_bytes(&phase->outbox, dest));
  uint64_t header = bytes ^ FRAME_MASK;
  char *room = NULL;
  LAT_TRY(lat_outbox_extend(&phase->outbox, dest, overhead + bytes, &room));
  memset(room, 0, overhead);
  memcpy(room + overhead - sizeof header, &header, sizeof header);
  if (bytes) memcpy(room + overhead, data, bytes);
  return LAT_OK;
}

lat_status lat_phase_packed(const lat_phase *phase, int dest, size_t *bytes) {
  LAT_TRY(expect(phase, PACKING, DELIVERING));
  LAT_TRY(lat_check_peer(phase->grid, "dest", dest));
  LAT_REQUIRE_SET(bytes);
  *bytes = lat_outbox_bytes(&phase->outbox, dest);
  return LAT_OK;
}

lat_status lat_phase_send(lat_phase *phase) {
  LAT_CALL_ON(phase, phase->grid);
  LAT_TRY(expect(phase, PACKING, PACKING));
  lat_sparse_begin(&phase->sparse, phase->grid, &phase->context, phase->outbox.parcels.items,
                   phase->outbox.parcels.count);
  phase->state = SENT;
  return phase->sparse.status;
}

static bool take_in_sender_order(lat_phase *phase) {
  if (phase->state == SENT)
    phase->sparse.status = lat_sparse_collect(&phase->sparse, &phase->arrived);
  if (phase->delivered == phase->arrived.count) return false;
  phase->current = phase->arrived.items[phase->delivered];
  phase->arrived.items[phase->delivered++].data = NULL;
  return true;
}

lat_status lat_phase_receive(lat_phase *phase, bool *received) {
  LAT_CALL_ON(phase, phase->grid);
  LAT_REQUIRE_SET(received);
  *received = false;
  LAT_TRY(expect(phase, SENT, DELIVERING));
  lat_parcels_release(&phase->views);
  free(phase->current.data);
  phase->position = 0;
  *received = phase->delivery == LAT_SENDER_ORDER
                  ? take_in_sender_order(phase)
                  : lat_sparse_next(&phase->sparse, &phase->current);
  phase->state = *received ? DELIVERING : IDLE;
  if (*received) return LAT_OK;

  phase->current = (lat_parcel){0};
  phase->delivered = 0;
  lat_parcels_release(&phase->arrived);
  lat_outbox_clear(&phase->outbox);
  return phase->sparse.status;
}

int lat_phase_sender(const lat_phase *phase) {
  return phase->current.data ? phase->current.rank : MPI_PROC_NULL;
}

size_t lat_phase_size(const lat_phase *phase) { return phase->current.bytes; }
size_t lat_phase_remaining(const lat_phase *phase) {
  return phase->current.bytes - phase->position;
}

static lat_status peek(const lat_phase *phase, size_t bytes, const char **next) {
  LAT_REQUIRE_SET(phase);
  if (!phase->current.data) return LAT_FAIL(LAT_ERR_STATE, "no message has been received");
  LAT_REQUIRE(bytes <= lat_phase_remaining(phase),
              "%zu bytes are past the end of the message from rank %d, which has %zu left", bytes,
              phase->current.rank, lat_phase_remaining(phase));
  *next = (const char *)phase->current.data + phase->position;
  return LAT_OK;
}

lat_status lat_phase_unpack(lat_phase *phase, void *data, size_t bytes) {
  const char *next = NULL;
  LAT_REQUIRE(data || !bytes, "data is NULL");
  LAT_TRY(peek(phase, bytes, &next));
  if (bytes) memcpy(data, next, bytes);
  phase->position += bytes;
  return LAT_OK;
}

lat_status lat_phase_view(lat_phase *phase, size_t bytes, const void **data) {
  const char *next = NULL;
  LAT_REQUIRE_SET(data);
  LAT_TRY(peek(phase, bytes, &next));
  /* A type's alignment is a power of two that divides its size. */
  if (bytes && phase->position % lat_min_size(bytes & -bytes, ALIGNMENT)) {
    lat_parcel copy = {.data = malloc(bytes)};
    lat_status status = copy.data ? LAT_APPEND(&phase->views, &copy) : LAT_OUT_OF_MEMORY("a view");
    if (status != LAT_OK) {
      free(copy.data);
      return status;
    }
    next = memcpy(copy.data, next, bytes);
  }
  *data = next;
  phase->position += bytes;
  return LAT_OK;
}

lat_status lat_phase_read_frame(lat_phase *phase, const void **data, size_t *bytes) {
  LAT_REQUIRE(phase && data && bytes, "phase, data or bytes is NULL");
  *data = NULL;
  *bytes = 0;
  for (bool received = false; !lat_phase_remaining(phase);) {
    LAT_TRY(lat_phase_receive(phase, &received));
    if (!received) return LAT_OK;
  }
  size_t overhead = frame_overhead(phase->position), left = lat_phase_remaining(phase);
  const char *frame = (const char *)phase->current.data + phase->position;
  uint64_t header = 0;
  if (overhead <= left) memcpy(&header, frame + overhead - sizeof header, sizeof header);
  if (overhead > left || (header ^ FRAME_MASK) > left - overhead)
    return LAT_FAIL(LAT_ERR_MISMATCH, "the message from rank %d has no frame at byte %zu",
                    phase->current.rank, phase->position);
  *data = frame + overhead;
  *bytes = header ^ FRAME_MASK;
  phase->position += overhead + *bytes;
  return LAT_OK;
}

#include "tests/device/watched.h"

#include "tests/support/gpu_mpi.h"

#include <latcomm/device_kernel.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#ifdef WITH_OFFLOAD
#include <omp.h>
#endif

enum { MOST_BLOCKS = 128 };

device_calls calls;
bool on_real_gpu;

static struct block {
  const lat_device_desc *owner;
  char *raw, *start, *view; /* the inner device's; its whole pages; MPI's view of those */
  size_t bytes;
} blocks[MOST_BLOCKS];

static lat_device_desc inner_devices[2];

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses): the linker's names
#define COUNT(Result, name, parameters, arguments)                                                 \
  Result __real_##name parameters;                                                                 \
  Result __wrap_##name parameters {                                                                \
    calls.host_allocations++;                                                                      \
    return __real_##name arguments;                                                                \
  }
COUNT(void *, malloc, (size_t bytes), (bytes))
COUNT(void *, calloc, (size_t count, size_t size), (count, size))
COUNT(void *, realloc, (void *old, size_t bytes), (old, bytes))
COUNT(void *, reallocarray, (void *old, size_t count, size_t size), (old, count, size))
COUNT(int, posix_memalign, (void **memory, size_t unit, size_t bytes), (memory, unit, bytes))
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)

int MPIX_Query_cuda_support(void) { return !gpu_mpi_refuses; }
void make_mpi_gpu_aware(bool aware) { gpu_mpi_refuses = !aware; }

static bool fails_now(void) {
  if (!calls.countdown || --calls.countdown) return false;
  lat_set_last_error("the device was told to fail");
  return true;
}

/* The other device's memory stays closed. */
static void set_access(const lat_device_desc *inner, int access) {
  for (struct block *b = blocks; b < blocks + MOST_BLOCKS; b++)
    if (b->owner == inner) CHECK(!mprotect(b->start, b->bytes, access), "mprotect");
}

static void *allocate(void *context, size_t bytes) {
  const lat_device_desc *inner = context;
  if (fails_now()) return NULL;
  calls.allocations++;
  calls.held++;
  if (on_real_gpu) return inner->allocate(inner->context, bytes);
  struct block *b = blocks;
  while (b->owner) CHECK(++b < blocks + MOST_BLOCKS, "too many blocks");
  size_t page = (size_t)sysconf(_SC_PAGESIZE), whole = (bytes + page - 1) / page * page;
  *b = (struct block){inner, inner->allocate(inner->context, whole + page), .bytes = whole};
  b->start = b->raw + -(uintptr_t)b->raw % page;
  int file = memfd_create("device", 0);
  CHECK(file >= 0 && !ftruncate(file, (off_t)whole), "memfd_create");
  b->view = mmap(NULL, whole, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  CHECK(b->view != MAP_FAILED &&
            mmap(b->start, whole, PROT_NONE, MAP_SHARED | MAP_FIXED, file, 0) == b->start,
        "mmap");
  close(file);
  memset(b->view, 0xdb, whole); /* a device's new memory is not zeroed */
  gpu_adopt(b->start, b->view, whole);
  return b->start;
}

static void deallocate(void *context, void *memory) {
  const lat_device_desc *inner = context;
  calls.held--;
  if (!on_real_gpu) {
    struct block *b = blocks;
    while (b->start != memory || b->owner != inner)
      CHECK(++b < blocks + MOST_BLOCKS, "the memory is not this device's");
    gpu_forget(b->start);
    munmap(b->view, b->bytes);
    CHECK(mmap(b->start, b->bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
               -1, 0) == b->start,
          "mmap");
    memory = b->raw;
    *b = (struct block){0};
  }
  inner->deallocate(inner->context, memory);
}

static void check_sides(const void *on_device, const void *on_host, size_t bytes) {
  const char *last = (const char *)on_device + bytes - 1;
  CHECK(on_real_gpu ||
            (gpu_bytes(on_device) != on_device &&
             gpu_bytes(last) == gpu_bytes(on_device) + bytes - 1 && gpu_bytes(on_host) == on_host),
        "a copy is not between one block of the device and the host");
}

#define WATCH(counter, function, ...)                                                              \
  if (fails_now()) return LAT_ERR_DEVICE;                                                          \
  calls.counter++;                                                                                 \
  set_access(inner, PROT_READ | PROT_WRITE);                                                       \
  lat_status status = inner->function(inner->context, __VA_ARGS__);                                \
  set_access(inner, PROT_NONE);                                                                    \
  return status

static lat_status copy_to_device(void *context, void *to, const void *from, size_t bytes) {
  const lat_device_desc *inner = context;
  check_sides(to, from, bytes);
  WATCH(copies_to_device, copy_to_device, to, from, bytes);
}

static lat_status copy_to_host(void *context, void *to, const void *from, size_t bytes) {
  const lat_device_desc *inner = context;
  check_sides(from, to, bytes);
  WATCH(copies_to_host, copy_to_host, to, from, bytes);
}

static lat_status launch(void *context, const lat_launch *work) {
  const lat_device_desc *inner = context;
  CHECK(work->elements > 0, "an empty launch");
  WATCH(launches, launch, work);
}

static void *loop_allocate(void *context, size_t bytes) {
  (void)context;
  return malloc(bytes);
}

static void loop_deallocate(void *context, void *memory) {
  (void)context;
  free(memory);
}

static lat_status loop_copy(void *context, void *to, const void *from, size_t bytes) {
  (void)context;
  memcpy(to, from, bytes);
  return LAT_OK;
}

/* Backwards, so that a launch whose elements depend on each other gives a wrong result. */
static lat_status loop_launch(void *context, const lat_launch *work) {
  (void)context;
  for (int64_t i = work->elements; i--;) lat_launch_element(work, i);
  return LAT_OK;
}

static lat_device_desc inner_device(int index) {
#ifdef WITH_OFFLOAD
  /* Without a real device, the second is the loop, so that both are tested in every build. */
  int devices = omp_get_num_devices();
  CHECK(devices || !getenv("OMP_TARGET_OFFLOAD"), "OpenMP has no device");
  if (devices || !index) {
    lat_device *device = NULL;
    OK(lat_device_openmp(devices ? (world_rank + index) % devices : omp_get_initial_device(),
                         &device));
    lat_device_desc desc = lat_device_describe(device);
    OK(lat_device_destroy(&device));
    return desc;
  }
#endif
  (void)index;
  return (lat_device_desc){NULL,      LAT_DEVICE_OTHER, loop_allocate,        loop_deallocate,
                           loop_copy, loop_copy,        .launch = loop_launch};
}

lat_device *open_device(int index, lat_device_kind kind) {
  inner_devices[index] = inner_device(index);
  lat_device_desc desc = {&inner_devices[index], kind,         allocate,        deallocate,
                          copy_to_device,        copy_to_host, .launch = launch};
  if (index) {
    desc.allocate_host = loop_allocate;
    desc.deallocate_host = loop_deallocate;
  }
  const lat_device_desc *inner = &inner_devices[index];
  void *probe = inner->allocate(inner->context, 1);
  on_real_gpu = lat_memory_is_on_device(probe, 1);
  inner->deallocate(inner->context, probe);
  if (on_real_gpu) desc.kind = LAT_DEVICE_OTHER;
  lat_device *device = NULL;
  OK(lat_device_create(&desc, &device));
  return device;
}

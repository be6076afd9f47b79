/* A device whose memory is unreadable outside its own copies and kernels, so that any access by the
 * glue, or any temporary that the compiler makes, ends the test. */
#include <latcomm.h>
#include <latcomm/device_kernel.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { ARENA_BYTES = 1 << 24, ALIGNMENT = 64 };

static char *arena;
static size_t used;

static void set_access(int access) {
  if (mprotect(arena, ARENA_BYTES, access)) abort();
}

/* Memory is never used again, so freeing does nothing. */
static void *allocate(void *context, size_t bytes) {
  (void)context;
  if (bytes > ARENA_BYTES - used) return NULL;
  void *memory = arena + used;
  used += (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
  return memory;
}

static void deallocate(void *context, void *memory) { (void)context, (void)memory; }

static lat_status copy(void *context, void *to, const void *from, size_t bytes) {
  (void)context;
  set_access(PROT_READ | PROT_WRITE);
  memcpy(to, from, bytes);
  set_access(PROT_NONE);
  return LAT_OK;
}

static lat_status launch(void *context, const lat_launch *work) {
  (void)context;
  set_access(PROT_READ | PROT_WRITE);
  for (int64_t i = 0; i < work->elements; i++) lat_launch_element(work, i);
  set_access(PROT_NONE);
  return LAT_OK;
}

/* For device.f90. */
lat_device *protected_device(void);
void *device_memory(size_t bytes);
void show_to_host(bool shown);

lat_device *protected_device(void) {
  arena = mmap(NULL, ARENA_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (arena == MAP_FAILED) abort();
  lat_device *device = NULL;
  LAT_CHECK(lat_device_create(&(lat_device_desc){.allocate = allocate,
                                                 .deallocate = deallocate,
                                                 .copy_to_device = copy,
                                                 .copy_to_host = copy,
                                                 .launch = launch},
                              &device));
  return device;
}

void *device_memory(size_t bytes) { return allocate(NULL, bytes); }

void show_to_host(bool shown) { set_access(shown ? PROT_READ | PROT_WRITE : PROT_NONE); }

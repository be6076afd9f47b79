#include "core/workload.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

struct cleanup {
  void (*release)(void *object);
  void *object;
  cleanup *next;
};

void workload_add(workload *work, const char *name, method_role role, const payload *data,
                  void (*run)(void *plan), void *plan) {
  if (work->method_count == MAX_METHODS) cli_fail("%s has too many methods", work->name);
  work->methods[work->method_count++] = (method){name, role, data, run, plan};
}

void workload_defer(workload *work, void (*release)(void *object), void *object) {
  cleanup *entry = allocate(1, sizeof *entry);
  *entry = (cleanup){release, object, work->cleanups};
  work->cleanups = entry;
}

void workload_release(workload *work) {
  while (work->cleanups) {
    cleanup *entry = work->cleanups;
    work->cleanups = entry->next;
    entry->release(entry->object);
    free(entry);
  }
}

void *workload_malloc(workload *work, size_t bytes) {
  void *memory = allocate(bytes, 1);
  workload_defer(work, free, memory);
  return memory;
}

const payload *workload_payload(workload *work, const payload *data) {
  return memcpy(workload_malloc(work, sizeof *data), data, sizeof *data);
}

typedef struct {
  lat_grid *grid;
  void *memory;
} allocation;

static void release_allocation(void *object) {
  allocation *made = object;
  cli_check(lat_free(made->grid, made->memory));
}

void *workload_lat_alloc(workload *work, lat_grid *grid, size_t bytes) {
  allocation *made = workload_malloc(work, sizeof *made);
  made->grid = grid;
  cli_check(lat_alloc(grid, bytes, &made->memory));
  workload_defer(work, release_allocation, made);
  return made->memory;
}

static void release_grid(void *object) {
  lat_grid *grid = object;
  cli_check(lat_grid_destroy(&grid));
}

lat_grid *workload_grid(workload *work, const lat_grid_desc *desc) {
  lat_grid *grid = NULL;
  cli_check(lat_grid_create(MPI_COMM_WORLD, desc, &grid));
  workload_defer(work, release_grid, grid);
  return grid;
}

void append(char *text, const char *format, ...) {
  size_t used = strlen(text);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text + used, TEXT_SIZE - used, format, arguments);
  va_end(arguments);
}

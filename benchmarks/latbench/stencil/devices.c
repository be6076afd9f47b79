/* Halos on OpenMP's device, beside an exchange by hand with a kernel for each face. */
#include "core/buffers.h"
#include "groups.h"

#ifdef LATBENCH_OFFLOAD
#include <omp.h>
#include <stdio.h>

enum { AXES = 3, FACES = 2 * AXES };

/* A periodic block of n^3 sites, with one layer of ghosts. */
typedef struct {
  int n, components, number; /* the last of OpenMP's device */
  size_t count, face_count;  /* of doubles */
  double *array, *on_host;
  lat_grid *grid;
  lat_device *device;
  lat_domain *domain;
  lat_field *field;
  lat_halo *halo;

  /* For the exchange by hand: the faces that leave, and then those that come. */
  int neighbours[FACES];
  double *faces, *staged_faces; /* the second is NULL if MPI takes the first */
} block;

/* Of the element `i` of the layer at `layer` along an axis, counted from the low ghosts. */
#pragma omp declare target
static int place_in_array(int n, int components, int axis, int layer, int i) {
  int site = i / components, a = 1 + site % n, b = 1 + site / n;
  int x = axis == 0 ? layer : a, y = axis == 0 ? a : axis == 1 ? layer : b;
  return (((axis == 2 ? layer : b) * (n + 2) + y) * (n + 2) + x) * components + i % components;
}
#pragma omp end declare target

static void copy_face(const block *on, int face, bool packs) {
  int n = on->n, components = on->components, count = (int)on->face_count, axis = face / 2;
  int layer = face % 2 ? n + !packs : packs;
  double *array = on->array, *packed = on->faces + (face + (packs ? 0 : FACES)) * on->face_count;
#pragma omp target teams distribute parallel for device(on->number) is_device_ptr(array, packed)
  for (int i = 0; i < count; i++) {
    double *element = &array[place_in_array(n, components, axis, layer, i)];
    if (packs)
      packed[i] = *element;
    else
      *element = packed[i];
  }
}

static void copy(const block *on, double *to, const double *from, size_t count, bool to_device) {
  lat_device_desc table = lat_device_describe(on->device);
  LAT_CHECK((to_device ? table.copy_to_device : table.copy_to_host)(table.context, to, from,
                                                                    count * sizeof *to));
}

static void exchange_by_hand(void *plan) {
  const block *on = plan;
  size_t half = FACES * on->face_count;
  double *messages = on->staged_faces ? on->staged_faces : on->faces;
  MPI_Comm comm = lat_grid_comm(on->grid);
  MPI_Request requests[2 * FACES];
  for (int face = 0; face < FACES; face++)
    MPI_Irecv(messages + half + face * on->face_count, (int)on->face_count, MPI_DOUBLE,
              on->neighbours[face], face ^ 1, comm, &requests[face]);
  for (int face = 0; face < FACES; face++) copy_face(on, face, true);
  if (on->staged_faces) copy(on, messages, on->faces, half, false);
  for (int face = 0; face < FACES; face++)
    MPI_Isend(messages + face * on->face_count, (int)on->face_count, MPI_DOUBLE,
              on->neighbours[face], face, comm, &requests[FACES + face]);
  MPI_Waitall(2 * FACES, requests, MPI_STATUSES_IGNORE);
  if (on->staged_faces) copy(on, on->faces + half, messages + half, half, true);
  for (int face = 0; face < FACES; face++) copy_face(on, face, false);
}

static void exchange_by_library(void *plan) { LAT_CHECK(lat_halo_exchange(((block *)plan)->halo)); }

static void fill(void *state, int salt) {
  const block *on = state;
  fill_known(on->on_host, on->count, lat_grid_rank(on->grid), 0, salt);
  copy(on, on->array, on->on_host, on->count, true);
}

static bool check(void *state, int salt) {
  const block *on = state;
  copy(on, on->on_host, on->array, on->count, false);
  for (int face = 0; face < FACES; face++)
    for (int i = 0; i < (int)on->face_count; i++) {
      int ghost = place_in_array(on->n, on->components, face / 2, face % 2 ? on->n + 1 : 0, i);
      int site = place_in_array(on->n, on->components, face / 2, face % 2 ? 1 : on->n, i);
      if (on->on_host[ghost] != known_value(on->neighbours[face], (size_t)site, salt)) return false;
    }
  return true;
}

static void open_block(workload *work, block *on) {
  on->grid = workload_grid(work, &(lat_grid_desc){AXES, .periodic = {true, true, true}});
  int devices = omp_get_num_devices();
  on->number = devices ? lat_grid_node_rank(on->grid) % devices : omp_get_initial_device();
  LAT_CHECK(lat_device_openmp(on->number, &on->device));
  lat_domain_desc sites = {0};
  for (int axis = 0; axis < AXES; axis++) {
    sites.extent[axis] = (int64_t)on->n * lat_grid_ranks(on->grid, axis);
    MPI_Cart_shift(lat_grid_comm(on->grid), axis, 1, &on->neighbours[(size_t)2 * axis],
                   &on->neighbours[2 * axis + 1]);
  }
  LAT_CHECK(lat_domain_create(on->grid, &sites, &on->domain));
  lat_field_desc desc = {LAT_F64, on->components, .ghost_low = {1, 1, 1}, .ghost_high = {1, 1, 1},
                         .device = on->device};
  LAT_CHECK(lat_field_create(on->domain, &desc, &on->field));
  LAT_CHECK(lat_halo_create(&(lat_halo_desc){&on->field, 1, .shape = LAT_STAR}, &on->halo));

  size_t side = (size_t)on->n + 2;
  on->count = side * side * side * (size_t)on->components;
  on->face_count = (size_t)on->n * (size_t)on->n * (size_t)on->components;
  work->bytes = FACES * on->face_count * sizeof(double);
  on->array = lat_field_describe(on->field).data;
  on->on_host = workload_malloc(work, on->count * sizeof(double));
  on->faces = omp_target_alloc(2 * work->bytes, on->number);
  if (!on->faces) cli_fail("the device is out of memory");
  if (!lat_mpi_takes_device(on->grid, on->device))
    on->staged_faces = workload_malloc(work, 2 * work->bytes);
  append(work->note, "%s, %s", on->staged_faces ? "staged" : "device addresses to MPI",
         devices ? "on a device of OpenMP" : "on the host, for want of a device");
}

static void close_block(void *object) {
  block *on = object;
  omp_target_free(on->faces, on->number);
  LAT_CHECK(lat_halo_destroy(&on->halo));
  LAT_CHECK(lat_field_destroy(&on->field));
  LAT_CHECK(lat_domain_destroy(&on->domain));
  LAT_CHECK(lat_device_destroy(&on->device));
}

void device_rows(bench *run) {
  for (int n = 8; n <= 256; n *= 2)
    for (int components = 1; components <= 5; components += 4) {
      workload work = {0};
      append(work.name, "device halo %d^3 c%d", n, components);
      if (!bench_wants(run, &work)) continue;
      block on = {n, .components = components};
      open_block(&work, &on);
      workload_defer(&work, close_block, &on);
      payload data = {.state = &on, .fill = fill, .check = check};
      workload_add(&work, "latcomm", ROLE_LIBRARY, &data, exchange_by_library, &on);
      workload_add(&work, "face-kernels", ROLE_PEER, &data, exchange_by_hand, &on);
      bench_measure(run, &work);
    }
}
#else
void device_rows(bench *run) {
  bench_skip_group(run, "latbench was built without LATCOMM_OFFLOAD_FLAGS");
}
#endif

/* What the oracle cannot see of plans on a device: their last bits, their cost and their errors. */
#include "tests/device/watched.h"
#include "tests/stencil/oracle.h"

#include <math.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static lattice open_box(lat_grid_desc settings) {
  settings.ndims = 3;
  settings.periodic[0] = settings.periodic[2] = true;
  settings.ranks[2] = 1;
  return open_lattice(settings, (lat_domain_desc){.extent = {6, 5, 3}});
}

static sample open_on(const lattice *l, lat_device *device, lat_type type) {
  lat_field_desc desc = with_ghosts((lat_field_desc){type, 2, .device = device}, 3, 2);
  return open_sample(l, desc, USER_DENSE, 0);
}

/* Numbers whose sums and products are rounded, among them -0 and ones too small for a float. */
static void fill_with_noise(const sample *s) {
  uint64_t seed = world_rank;
  for (const element *e = s->elements; e < s->elements + s->element_count; e++) {
    double complex x = (double)random_below(&seed, 2001) / 997 - 1;
    x += I * ((double)random_below(&seed, 2001) / 991 - 1);
    uint64_t kind = random_below(&seed, 20);
    store(s, e, s->desc.type > LAT_COMPLEX_F32 ? x * 1e6 : x * (kind > 1 ? 1 : kind ? 1e-40 : 0));
  }
  upload_sample(s);
}

static lat_part inexact_part(lat_type type) {
  bool floating = type <= LAT_COMPLEX_F32;
  bool is_complex = type == LAT_COMPLEX_F64 || type == LAT_COMPLEX_F32;
  lat_edge phase = {LAT_EDGE_PHASE, floating ? 0.6 : -1, is_complex ? 0.8 : 0,
                    .jump = floating ? 0.1 : 3};
  return (lat_part){.edge_low = {phase, {LAT_EDGE_ODD_FACE, .value = floating ? 0.3 : 4}},
                    .edge_high = {phase, {.rule = LAT_EDGE_NEAREST}, phase},
                    .as_float = type == LAT_F64};
}

/* With `copies` of 2 the halo lists its field twice, so that a reverse halo adds everything twice.
 */
static void compare_with_host(const lattice *l, lat_device *device, lat_type type, int copies) {
  sample samples[] = {open_on(l, NULL, type), open_on(l, device, type)};
  lat_part parts[] = {inexact_part(type), inexact_part(type)};
  lat_halo *halos[2];
  for (int i = 0; i < 2; i++)
    OK(lat_halo_create(&(lat_halo_desc){(lat_field *[]){samples[i].field, samples[i].field}, copies,
                                        .parts = parts},
                       &halos[i]));
  for (int op = 0; op <= LAT_BIT_OR; op++) {
    lat_status statuses[2];
    for (int i = 0; i < 2; i++) {
      fill_with_noise(&samples[i]);
      statuses[i] = op ? lat_halo_reverse(halos[i], (lat_op)op) : lat_halo_exchange(halos[i]);
    }
    download_sample(&samples[1]);
    CHECK(statuses[0] == statuses[1] && (statuses[0] == LAT_OK || op > LAT_SUM) &&
              !memcmp(samples[0].memory, samples[1].memory, samples[0].memory_bytes),
          "type %d, op %d, %d fields: the device differs from the host", type, op, copies);
  }
  for (int i = 0; i < 2; i++) {
    OK(lat_halo_destroy(&halos[i]));
    close_sample(&samples[i]);
  }
}

MPI_TEST(device, rounded_results_have_the_hosts_bits, "4") {
  lattice l = open_box((lat_grid_desc){0});
  for (int index = 0; index < 2; index++) {
    lat_device *device = open_device(index, LAT_DEVICE_CUDA);
    for (lat_type type = LAT_F64; type <= LAT_BYTE; type++) {
      make_mpi_gpu_aware((type + index) % 2);
      compare_with_host(&l, device, type, 1);
      if (type <= LAT_F32) compare_with_host(&l, device, type, 2);
    }
    OK(lat_device_destroy(&device));
  }
  close_lattice(&l);
}

static void check_cost(device_calls before, long launches, long copies) {
  cr_assert_eq(calls.launches - before.launches, launches);
  cr_assert_eq(calls.copies_to_host - before.copies_to_host, copies);
  cr_assert_eq(calls.copies_to_device - before.copies_to_device, copies);
  cr_assert_eq(calls.allocations, before.allocations);
  cr_assert_eq(calls.host_allocations, before.host_allocations);
}

static void count_rounds(lat_switch setting, lat_device_kind kind, bool direct) {
  enum { FIELDS = 5 };
  lat_device *device = open_device(0, kind);
  lattice l = open_box((lat_grid_desc){.gpu_aware_mpi = setting});
  cr_assert_eq(lat_mpi_takes_device(l.grid, device), direct);
  sample samples[2 * FIELDS];
  lat_field *fields[2 * FIELDS];
  void *data[2 * FIELDS];
  for (int f = 0; f < 2 * FIELDS; f++) {
    samples[f] = open_on(&l, device, (lat_type)(LAT_F64 + f % FIELDS));
    fields[f] = samples[f].field;
    data[f] = samples[f].desc.data;
    stamp_sample(&samples[f], NULL, 1);
  }
  lat_halo *halo = NULL;
  OK(lat_halo_create(&(lat_halo_desc){fields, .field_count = FIELDS}, &halo));
  long launches = world_size > 1 ? 2 : 1, copies = world_size > 1 && !direct;
  for (int round = 0; round < 4; round++) {
    device_calls before = calls;
    OK(round % 2 ? lat_halo_exchange_on(halo, data + FIELDS) : lat_halo_exchange(halo));
    if (round == 1) calls.copies_to_device -= 2; /* the addresses of arrays that are new */
    check_cost(before, launches, copies);
  }
  for (int f = 0; f < 2 * FIELDS; f++) check_halo(&samples[f], LAT_BOX, NULL, 1);

  device_calls before = calls;
  OK(lat_halo_reverse(halo, LAT_SUM));
  /* One to pack, and at most one for each face, edge and corner, whatever the number of fields. */
  cr_assert_leq(calls.launches - before.launches, 1 + 26);
  check_cost(before, calls.launches - before.launches, copies);
  OK(lat_halo_destroy(&halo));
  for (int f = 0; f < 2 * FIELDS; f++) close_sample(&samples[f]);
  close_lattice(&l);
  OK(lat_device_destroy(&device));
}

MPI_TEST(device, a_round_is_two_launches_and_at_most_two_copies, "1 4") {
  make_mpi_gpu_aware(true);
  count_rounds(LAT_OFF, LAT_DEVICE_CUDA, false);
  if (on_real_gpu) return;
  count_rounds(LAT_ON, LAT_DEVICE_OTHER, true);
  count_rounds(LAT_DEFAULT, LAT_DEVICE_CUDA, true);
  count_rounds(LAT_DEFAULT, LAT_DEVICE_OTHER, false);
  make_mpi_gpu_aware(false);
  count_rounds(LAT_DEFAULT, LAT_DEVICE_CUDA, false);
}

static void check_shifted(const sample *s, int shift, int stamp) {
  download_sample(s);
  for (const element *e = s->elements; e < s->elements + s->element_count; e++) {
    int64_t source[] = {(e->global[0] + shift) % s->extent[0], e->global[1], e->global[2]};
    CHECK(load(s, e) == (e->owned ? site_value(s, source, e->component, stamp) : SENTINEL),
          "the array shifted by %d is wrong", shift);
  }
}

/* Each array goes to the next, so that every target is also a source. */
MPI_TEST(device, a_transfer_moves_several_arrays_in_place, "2") {
  enum { ARRAYS = 3 };
  lat_device *device = open_device(0, LAT_DEVICE_CUDA);
  make_mpi_gpu_aware(route == ROUTE_SHARED);
  lattice l = open_box((lat_grid_desc){.ranks = {2}});
  sample samples[ARRAYS];
  void *data[ARRAYS + 1];
  for (int i = 0; i < ARRAYS; i++) {
    samples[i] = open_on(&l, device, LAT_F64);
    data[i] = samples[i].desc.data;
  }
  data[ARRAYS] = data[0];
  lat_transfer *transfer = NULL;
  OK(lat_transfer_create(
      &(lat_transfer_desc){samples->field, samples->field, {1}, .array_count = ARRAYS}, &transfer));
  for (int round = 0; round < 2; round++) {
    for (int i = 0; i < ARRAYS; i++) stamp_sample(&samples[i], NULL, i);
    device_calls before = calls;
    OK(lat_transfer_run_many(transfer, (const void *const *)data, data + 1));
    if (round) check_cost(before, 3, !lat_mpi_takes_device(l.grid, device));
    for (int i = 0; i < ARRAYS; i++) check_shifted(&samples[(i + 1) % ARRAYS], 1, i);
  }
  OK(lat_transfer_destroy(&transfer));
  for (int i = 0; i < ARRAYS; i++) close_sample(&samples[i]);
  close_lattice(&l);
  OK(lat_device_destroy(&device));
}

/* Each shift sends more than the one before, so the shared buffers grow as the plans are made. */
MPI_TEST(device, large_transfers_share_buffers_unless_they_are_in_flight_together, "2") {
  enum { PLANS = 3, LEAST_SHIFT = 8 };
  lat_device *device = open_device(0, LAT_DEVICE_CUDA);
  make_mpi_gpu_aware(route == ROUTE_SPLIT_NODE);
  lattice l = open_lattice((lat_grid_desc){3, .ranks = {2}, .periodic = {true}},
                           (lat_domain_desc){.extent = {24, 32, 32}});
  lat_field_desc desc = {LAT_F64, 1, .device = device};
  sample from = open_sample(&l, desc, USER_DENSE, 0), to[PLANS];
  lat_transfer *plans[PLANS];
  long held[PLANS];
  for (int i = 0; i < PLANS; i++) {
    to[i] = open_sample(&l, desc, USER_DENSE, 0);
    held[i] = -calls.held;
    OK(lat_transfer_create(
        &(lat_transfer_desc){from.field, to[i].field, .shift = {LEAST_SHIFT + i}}, &plans[i]));
    held[i] += calls.held;
  }
  cr_assert_eq(held[1], held[0] - 2, "the second plan has buffers of its own");

  for (int round = 0; round < 4; round++) {
    bool together = round > 0;
    stamp_sample(&from, NULL, round);
    long before = calls.allocations;
    for (int i = 0; i < PLANS; i++)
      OK((together ? lat_transfer_begin : lat_transfer_run)(plans[(i + round) % PLANS]));
    for (int i = 0; together && i < PLANS; i++) OK(lat_transfer_complete(plans[i]));
    cr_assert_eq(calls.allocations - before, round == 1 ? 2 * (PLANS - 1) : 0, "round %d", round);
    for (int i = 0; i < PLANS; i++) check_shifted(&to[i], LEAST_SHIFT + i, round);
  }
  for (int i = 0; i < PLANS; i++) {
    OK(lat_transfer_destroy(&plans[i]));
    close_sample(&to[i]);
  }
  close_sample(&from);
  cr_assert_eq(calls.held, 0);
  close_lattice(&l);
  OK(lat_device_destroy(&device));
}

MPI_TEST_ONCE(device, more_arrays_than_a_plan_remembers, "2") {
  enum { ARRAYS = 40 };
  lat_device *device = open_device(0, LAT_DEVICE_OTHER);
  lattice l = open_box((lat_grid_desc){0});
  sample samples[ARRAYS];
  for (int i = 0; i < ARRAYS; i++) samples[i] = open_on(&l, device, LAT_F64);
  lat_halo *halo = open_halo(samples, LAT_STAR, NULL);
  for (int i = 0; i < 3 * ARRAYS; i++) {
    const sample *s = &samples[i < ARRAYS ? i : (3 * ARRAYS - 1 - i) % ARRAYS];
    stamp_sample(s, NULL, i);
    OK(lat_halo_begin_with(halo, &s->field));
    OK(lat_halo_complete(halo));
    check_halo(s, LAT_STAR, NULL, i);
  }
  OK(lat_halo_destroy(&halo));
  for (int i = 0; i < ARRAYS; i++) close_sample(&samples[i]);
  close_lattice(&l);
  OK(lat_device_destroy(&device));
}

static void check_refusals(const lattice *l, lat_device **device, const sample *s) {
  sample host = open_on(l, NULL, LAT_F64);
  lat_halo *halo = NULL;
  double sum = 0;
  FAILS(lat_field_exact_dot(host.field, s->field, &sum), LAT_ERR_ARGUMENT, "transfer it");
  FAILS(lat_halo_create(&(lat_halo_desc){(lat_field *[]){s->field, host.field}, .field_count = 2},
                        &halo),
        LAT_ERR_ARGUMENT, "fields[1]: its device");
  halo = open_halo(&host, LAT_BOX, NULL);
  FAILS(lat_halo_begin_with(halo, &s->field), LAT_ERR_ARGUMENT, "differs in its device");
  OK(lat_halo_destroy(&halo));
  close_sample(&host);
  FAILS(lat_device_destroy(device), LAT_ERR_STATE, "1 fields still lie");
  lat_device_desc table = lat_device_describe(*device);
  table.launch = NULL;
  lat_device *made = NULL;
  FAILS(lat_device_create(&table, &made), LAT_ERR_ARGUMENT, "desc->launch is NULL");
#ifdef WITH_OFFLOAD
  FAILS(lat_device_openmp(1000, &made), LAT_ERR_ARGUMENT, "number is 1000, but OpenMP has");
#endif
}

/* Each call of the device fails in turn, on one rank. */
static void check_failed_creation(const lattice *l, const sample *s) {
  lat_field *field = NULL;
  lat_halo *halo = NULL;
  lat_field_desc desc = {LAT_F64, .device = s->desc.device};
  for (int makes_halo = 0; makes_halo < 2; makes_halo++) {
    long held = calls.held, failures = 0;
    for (;; failures++) {
      calls.countdown = world_rank == 1 ? failures + 1 : 0;
      lat_status status =
          makes_halo ? lat_halo_create(&(lat_halo_desc){&s->field, .field_count = 1}, &halo)
                     : lat_field_create(l->domain, &desc, &field);
      if (status == LAT_OK) break;
      FAILS(status, status == LAT_ERR_DEVICE ? status : LAT_ERR_MEMORY, "the device");
      cr_assert_eq(calls.held, held);
    }
    cr_assert_geq(failures, makes_halo ? 10 : 2);
    cr_assert(world_rank != 1 || calls.countdown == 1, "a failure went unreported");
    calls.countdown = 0;
  }
  OK(lat_halo_destroy(&halo));
  OK(lat_field_destroy(&field));
}

/* A round makes four calls: two before it sends anything, and two once all has come. */
static void check_failed_rounds(const sample *s) {
  lat_halo *halo = open_halo(s, LAT_BOX, NULL);
  for (int call = 1; call <= 4; call++) {
    stamp_sample(s, NULL, call);
    calls.countdown = world_rank == 1 ? call : 0;
    if (calls.countdown) FAILS(lat_halo_exchange(halo), LAT_ERR_DEVICE, "told to fail");
    if (world_rank == 1 && call > 2) continue;
    OK(lat_halo_exchange(halo));
    check_halo(s, LAT_BOX, NULL, call);
  }
  OK(lat_halo_destroy(&halo));
}

static void check_the_checking_mode(lat_device *device) {
  lattice l = open_box((lat_grid_desc){.check = LAT_ON});
  sample s = open_on(&l, device, LAT_F64);
  lat_halo *halo = open_halo(&s, LAT_STAR, NULL);
  stamp_sample(&s, NULL, 1);
  OK(lat_halo_begin(halo));
  download_sample(&s);
  for (const element *e = s.elements; e < s.elements + s.element_count; e++)
    CHECK(isnan(creal(load(&s, e))) == trace_element(&s, e, LAT_STAR, &(lat_part){0}).filled,
          "the ghosts in flight, and only they, should be poisoned");
  stamp_sample(&s, NULL, 2);
  FAILS(lat_halo_complete(halo), LAT_ERR_CHECK, "was changed in flight");
  OK(lat_halo_destroy(&halo));
  close_sample(&s);
  close_lattice(&l);
}

MPI_TEST(device, misuse_and_failures_are_reported, "2") {
  lat_device *device = open_device(0, LAT_DEVICE_OTHER);
  lattice l = open_box((lat_grid_desc){0});
  sample s = open_on(&l, device, LAT_F64);
  check_refusals(&l, &device, &s);
  check_failed_creation(&l, &s);
  check_failed_rounds(&s);
  check_the_checking_mode(device);
  close_sample(&s);
  close_lattice(&l);
  OK(lat_device_destroy(&device));
  cr_assert_eq(calls.held, 0);
}

static sigjmp_buf after_fault;

static void leave_fault(int signal) { siglongjmp(after_fault, signal); }

static bool read_faults(const volatile char *address) {
  struct sigaction old;
  sigaction(SIGSEGV, &(struct sigaction){.sa_handler = leave_fault}, &old);
  bool faulted = sigsetjmp(after_fault, true) || (*address & 0);
  sigaction(SIGSEGV, &old, NULL);
  return faulted;
}

/* Without this, the other tests would pass even if the host did the device's work. */
Test(device, a_stray_access_from_the_host_crashes) {
  lat_device *device = open_device(0, LAT_DEVICE_OTHER);
  lat_device_desc table = lat_device_describe(device);
  char *memory = table.allocate(table.context, 100), byte = 7;
  OK(table.copy_to_device(table.context, memory, &byte, 1));
  cr_assert(read_faults(memory));
  cr_assert_not(read_faults(&byte));
  table.deallocate(table.context, memory);
  OK(lat_device_destroy(&device));
}

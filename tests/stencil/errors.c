/* Bad descriptions and misuse: an error on every rank that names the cause, and nothing harmed. */
#include "tests/stencil/oracle.h"

#include <float.h>
#include <limits.h>
#include <math.h>

static lattice channel(void) {
  return open_lattice((lat_grid_desc){2, {1}, .periodic = {true, false}},
                      (lat_domain_desc){.extent = {5, 4}});
}

#define BAD_DOMAIN(status, words, ...)                                                             \
  FAILS(lat_domain_create(l.grid, &(lat_domain_desc){__VA_ARGS__}, &domain), status, words)

MPI_TEST_ONCE(domain, bad_descriptions_are_refused, "2") {
  lattice l = channel();
  lat_domain *domain = NULL;
  BAD_DOMAIN(LAT_ERR_ARGUMENT, "extent[1] is 0", .extent = {4});
  BAD_DOMAIN(LAT_ERR_ARGUMENT, "rank 1: extent[0] is -1", .extent = {world_rank ? -1 : 4, 4});
  BAD_DOMAIN(LAT_ERR_ARGUMENT, "extent[2] is 4", .extent = {4, 4, 4});
  BAD_DOMAIN(LAT_ERR_MISMATCH, "extent[1]: some give 4, some 5", .extent = {4, 4 + world_rank});
  BAD_DOMAIN(LAT_ERR_LIMIT, "2^62", .extent = {INT64_C(1) << 40, INT64_C(1) << 40});
  BAD_DOMAIN(LAT_ERR_ARGUMENT, "multiple[1]", .extent = {4, 6}, .multiple = {0, 4});
  BAD_DOMAIN(LAT_ERR_ARGUMENT, "add up to 3", .extent = {4, 4}, .counts[1] = (int64_t[]){1, 2});
  BAD_DOMAIN(LAT_ERR_ARGUMENT, "add up to more", .extent = {4, 4},
             .counts[1] = (int64_t[]){1, INT64_MAX});
  BAD_DOMAIN(LAT_ERR_ARGUMENT, "counts[1][0] is -1", .extent = {4, 4},
             .counts[1] = (int64_t[]){-1, 5});
  BAD_DOMAIN(LAT_ERR_MISMATCH, "counts[1]", .extent = {4, 4},
             .counts[1] = (int64_t[]){world_rank, 4 - world_rank});
  cr_assert_null(domain);
  close_lattice(&l);
}

MPI_TEST_ONCE(domain, counts_sites_past_32_bits_and_finds_their_owners, "1 3") {
  lattice l = open_lattice((lat_grid_desc){3, {0, 1, 1}, .periodic = {true}},
                           (lat_domain_desc){.extent = {2048, 1024, 1024}});
  cr_assert_eq(lat_domain_global_sites(l.domain), INT64_C(2147483648));
  int64_t sites = lat_domain_local_sites(l.domain), first = lat_domain_start(l.domain, 0);
  OK(lat_sum_one(l.grid, &sites));
  cr_assert_eq(sites, INT64_C(2147483648));
  int owner = -1;
  OK(lat_domain_owner(l.domain, (int64_t[]){first + 4096, 0, 1023}, &owner));
  cr_assert_eq(owner, world_rank);
  OK(lat_domain_owner(l.domain, (int64_t[]){first - 1, 0, 0}, &owner));
  cr_assert_eq(owner, (world_rank + world_size - 1) % world_size);
  OK(lat_domain_owner(l.domain, (int64_t[]){0, 0, 1024}, &owner));
  cr_assert_eq(owner, MPI_PROC_NULL);
  close_lattice(&l);
}

#define BAD_FIELD(status, words, ...)                                                              \
  FAILS(lat_field_create(l.domain, &(lat_field_desc){__VA_ARGS__}, &field), status, words)

MPI_TEST_ONCE(field, bad_descriptions_are_refused, "2") {
  lattice l = channel();
  lat_field *field = NULL;
  double data[100];
  BAD_FIELD(LAT_ERR_ARGUMENT, "type is 0", .components = 1);
  BAD_FIELD(LAT_ERR_ARGUMENT, "components is -1", LAT_F64, .components = -1);
  BAD_FIELD(LAT_ERR_ARGUMENT, "ghost_high[1] is -2", LAT_F64, .ghost_high = {0, -2});
  BAD_FIELD(LAT_ERR_ARGUMENT, "axis 2", LAT_F64, .ghost_low = {1, 1, 1});
  BAD_FIELD(LAT_ERR_MISMATCH, "ghost_low[0]: some give 1, some 2", LAT_F64,
            .ghost_low = {1 + world_rank});
  BAD_FIELD(LAT_ERR_ARGUMENT, "stride[1] is 5", LAT_F64, .ghost_low = {1}, .data = data,
            .stride = {1, 5});
  BAD_FIELD(LAT_ERR_ARGUMENT, "stride[0] is 1", LAT_F64, 2, .data = data, .stride = {1, 20});
  BAD_FIELD(LAT_ERR_ARGUMENT, "component_stride is 0", LAT_F64, 2, true, .data = data,
            .stride = {1, 5});
  BAD_FIELD(LAT_ERR_ARGUMENT, "not planar", LAT_F64, 2, .component_stride = 10);
  BAD_FIELD(LAT_ERR_ARGUMENT, "aligned", LAT_F64, .data = (char *)data + 4);
  BAD_FIELD(LAT_ERR_ARGUMENT, "axis 0, whose extent, 5, is odd", LAT_F64, .parity = LAT_EVEN);
  BAD_FIELD(LAT_ERR_LIMIT, "2^60", LAT_F64, INT_MAX, .ghost_low = {INT_MAX, INT_MAX});
  BAD_FIELD(LAT_ERR_LIMIT, "2^60", LAT_F64, .data = data, .stride = {1, INT64_MIN});
  cr_assert_null(field);
  close_lattice(&l);
}

MPI_TEST(field, the_librarys_array_is_zeroed_also_when_its_memory_is_reused, "1 2") {
  lattice l = channel();
  for (int turn = 0; turn < 2; turn++) {
    sample s = open_sample(&l, with_ghosts((lat_field_desc){LAT_I32, .components = 3}, 2, 1),
                           LIBRARY_ARRAY, 0);
    cr_assert_eq((uintptr_t)lat_field_origin(s.field) % 64, 0);
    for (size_t i = 0; i < s.element_count; i++)
      CHECK(load(&s, &s.elements[i]) == 0, "element %zu", i);
    stamp_sample(&s, NULL, 1);
    close_sample(&s);
  }
  close_lattice(&l);
}

static lat_field *field_on(const lattice *l, void *data) {
  lat_field *field = NULL;
  OK(lat_field_create(l->domain, &(lat_field_desc){LAT_F64, .data = data}, &field));
  return field;
}

MPI_TEST(field, is_not_destroyed_under_a_view_a_window_or_a_request, "2") {
  lattice l = channel(), other = channel();
  lat_field *owner = field_on(&l, NULL);
  double *values = lat_field_origin(owner), mine[10];
  lat_field *view = field_on(&l, values), *second = field_on(&other, world_rank ? values : mine);
  FAILS(lat_field_destroy(&owner), LAT_ERR_STATE, "array is the data of a live field");
  OK(lat_field_destroy(&view));
  FAILS(lat_field_destroy(&owner), LAT_ERR_STATE, "rank 1: the field's array");
  OK(lat_field_destroy(&second));

  lat_window *window = NULL;
  OK(lat_window_create(l.grid, &(lat_window_desc){.type = LAT_F64, .count = 1, .data = values + 9},
                       &window));
  FAILS(lat_field_destroy(&owner), LAT_ERR_STATE, "live field or window");
  OK(lat_window_destroy(&window));

  lat_request *request = NULL;
  int peer = 1 - world_rank;
  values[0] = world_rank;
  OK(lat_send_to_recv_from_begin(l.grid, values, peer, values + 1, peer, 8, 0, &request));
  FAILS(lat_field_destroy(&owner), LAT_ERR_STATE, "request in flight");
  OK(lat_wait(&request, NULL));
  cr_assert_eq(values[1], peer);
  OK(lat_field_destroy(&owner));
  close_lattice(&other);
  close_lattice(&l);
}

MPI_TEST_ONCE(field, keeps_the_memory_of_another_grid_from_being_freed, "2") {
  lattice l = channel();
  lat_grid *other = ring_grid();
  void *memory = NULL;
  OK(lat_alloc(other, 10 * sizeof(double), &memory));
  lat_field *view = field_on(&l, memory);
  FAILS(lat_free(other, memory), LAT_ERR_STATE, "live field");
  OK(lat_field_destroy(&view));
  OK(lat_free(other, memory));

  lat_window *window = NULL;
  size_t count = 0;
  OK(lat_window_create(other, &(lat_window_desc){.type = LAT_F64, .count = 10}, &window));
  OK(lat_window_view(window, world_rank, sizeof(double), &memory, &count));
  view = field_on(&l, memory);
  FAILS(lat_window_destroy(&window), LAT_ERR_STATE, "live field");
  OK(lat_field_destroy(&view));
  OK(lat_window_destroy(&window));
  OK(lat_grid_destroy(&other));
  close_lattice(&l);
}

#define BAD_PART(status, words, ...)                                                               \
  FAILS(lat_halo_create(                                                                           \
            &(lat_halo_desc){fields, 2, .parts = (lat_part[]){{.parity = 0}, {__VA_ARGS__}}},      \
            &halo),                                                                                \
        status, words)

MPI_TEST_ONCE(halo, senseless_parts_are_refused_by_field_and_member, "2") {
  lattice l = channel();
  sample s = open_sample(&l, with_ghosts((lat_field_desc){LAT_I32, .components = 2}, 2, 5),
                         LIBRARY_ARRAY, 0);
  lat_field *fields[] = {s.field, s.field};
  lat_halo *halo = NULL;
  const lat_offset far = {{0, -6}}, near = {{1, 0}};
  BAD_PART(LAT_ERR_ARGUMENT, "fields[1]: depth_low[1] is 6", .depth_low = {0, 6});
  BAD_PART(LAT_ERR_MISMATCH, "parts[1].depth_high[0]", .depth_high = {1 + world_rank});
  BAD_PART(LAT_ERR_ARGUMENT, "components_low[0] lists 2", .components_low = {{(int[]){0, 2}, 2}});
  BAD_PART(LAT_ERR_ARGUMENT, "components_high[1] lists 0",
           .components_high[1] = {(int[]){1, 0}, 2});
  BAD_PART(LAT_ERR_ARGUMENT, "offsets[0] is -6", .offsets = &far, .offset_count = 1);
  BAD_PART(LAT_ERR_ARGUMENT, "so is offsets", .depth_low = {1}, .offsets = &near,
           .offset_count = 1);
  BAD_PART(LAT_ERR_ARGUMENT, "as_float", .as_float = true);
  BAD_PART(LAT_ERR_ARGUMENT, "is odd", .parity = LAT_ODD);
  BAD_PART(LAT_ERR_ARGUMENT, "edge_low[0] is a wall", .edge_low[0].rule = LAT_EDGE_EVEN_FACE);
  BAD_PART(LAT_ERR_ARGUMENT, "edge_high[1] is a phase",
           .edge_high[1] = {LAT_EDGE_PHASE, .value = -1});
  BAD_PART(LAT_ERR_ARGUMENT, "not complex", .edge_high[0] = {LAT_EDGE_PHASE, .imaginary = 1});
  BAD_PART(LAT_ERR_ARGUMENT, "cannot take", .edge_high[1] = {LAT_EDGE_CONSTANT, .value = 0.5});
  BAD_PART(LAT_ERR_ARGUMENT, "cannot take", .edge_high[0] = {LAT_EDGE_PHASE, .value = 2});
  BAD_PART(LAT_ERR_ARGUMENT, "takes none", .edge_high[1].value = 1);
  BAD_PART(LAT_ERR_ARGUMENT, "edge_low[1] reflects", .edge_low[1].rule = LAT_EDGE_ODD_FACE);
  FAILS(lat_halo_create(&(lat_halo_desc){fields, .field_count = 1 + world_rank}, &halo),
        LAT_ERR_MISMATCH, "field_count");
  FAILS(lat_halo_create(&(lat_halo_desc){fields, .field_count = 0}, &halo), LAT_ERR_ARGUMENT,
        "field_count");
  FAILS(lat_halo_create(&(lat_halo_desc){fields, 1, .shape = 2}, &halo), LAT_ERR_ARGUMENT,
        "shape is 2");
  fields[1] = world_rank ? NULL : s.field;
  FAILS(lat_halo_create(&(lat_halo_desc){fields, .field_count = 2}, &halo), LAT_ERR_ARGUMENT,
        "fields[1]: it is NULL");
  cr_assert_null(halo);
  exchange_and_check(&s, LAT_BOX, NULL);
  close_sample(&s);
  close_lattice(&l);
}

MPI_TEST_ONCE(halo, takes_a_constant_only_if_the_type_holds_it, "1") {
  static const struct {
    lat_type type;
    double held, not_held;
  } cases[] = {{LAT_BYTE, 255, 256},       {LAT_U32, UINT32_MAX, -1}, {LAT_I32, INT32_MIN, 0x1p31},
               {LAT_I64, -0x1p50, 0x1p51}, {LAT_F32, FLT_MAX, 1e39},  {LAT_F64, DBL_MAX, NAN}};
  lattice l = channel();
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    sample s = open_sample(&l, (lat_field_desc){cases[i].type, .ghost_low = {0, 1}}, USER_DENSE, 0);
    lat_part part = {.edge_low[1] = {LAT_EDGE_CONSTANT, .value = cases[i].not_held}};
    lat_halo *halo = NULL;
    FAILS(lat_halo_create(&(lat_halo_desc){&s.field, 1, .parts = &part}, &halo), LAT_ERR_ARGUMENT,
          "edge_low[1] has a value that the field's type cannot take");
    part.edge_low[1].value = cases[i].held;
    exchange_and_check(&s, LAT_STAR, &part);
    close_sample(&s);
  }
  close_lattice(&l);
}

MPI_TEST_ONCE(halo, too_many_boxes_are_refused, "1") {
  lattice l = open_lattice((lat_grid_desc){2, .periodic = {true, true}},
                           (lat_domain_desc){.extent = {1, 1}});
  lat_field *field = NULL;
  lat_halo *halo = NULL;
  lat_field_desc desc = with_ghosts((lat_field_desc){.type = LAT_BYTE}, 2, 1000);
  OK(lat_field_create(l.domain, &desc, &field));
  FAILS(lat_halo_create(&(lat_halo_desc){&field, .field_count = 1}, &halo), LAT_ERR_LIMIT, "boxes");
  OK(lat_field_destroy(&field));
  close_lattice(&l);
}

MPI_TEST(halo, misuse_is_reported_and_harms_nothing, "2") {
  lattice l = channel();
  sample s =
      open_sample(&l, with_ghosts((lat_field_desc){.type = LAT_COMPLEX_F64}, 2, 1), USER_SHARED, 0);
  sample other = open_sample(&l, (lat_field_desc){.type = LAT_COMPLEX_F64}, LIBRARY_ARRAY, 0);
  lat_halo *halo = open_halo(&s, LAT_BOX, NULL), *second = open_halo(&s, LAT_STAR, NULL);
  bool done = false;
  FAILS(lat_halo_complete(halo), LAT_ERR_STATE, "not in flight");
  FAILS(lat_halo_test(halo, &done), LAT_ERR_STATE, "not in flight");
  FAILS(lat_halo_reverse(halo, LAT_MAX), LAT_ERR_ARGUMENT, "LAT_MAX");
  FAILS(lat_halo_begin_with(halo, &other.field), LAT_ERR_ARGUMENT, "ghost_low");
  FAILS(lat_halo_destroy(world_rank ? &halo : &second), LAT_ERR_MISMATCH, "halo");
  stamp_sample(&s, NULL, 1);
  OK(lat_halo_begin(halo));
  FAILS(lat_halo_begin(halo), LAT_ERR_STATE, "in flight");
  if (world_rank == 0) OK(lat_halo_complete(halo));
  FAILS(lat_halo_destroy(&halo), LAT_ERR_STATE, "rank 1: the halo is in flight");
  FAILS(lat_field_destroy(&s.field), LAT_ERR_STATE, "still used");
  FAILS(lat_free(l.grid, s.memory), LAT_ERR_STATE, "live field");
  FAILS(lat_domain_destroy(&l.domain), LAT_ERR_STATE, "2 fields");
  cr_assert_eq(lat_grid_destroy(&l.grid), LAT_ERR_STATE);
  if (world_rank == 1) OK(lat_halo_complete(halo));
  check_halo(&s, LAT_BOX, NULL, 1);
  OK(lat_halo_destroy(&halo));
  OK(lat_halo_destroy(&halo));
  OK(lat_halo_destroy(&second));
  close_sample(&other);
  close_sample(&s);
  close_lattice(&l);
}

MPI_TEST_ONCE(transfer, unlike_fields_are_refused, "2") {
  lattice l = channel(),
          larger = open_lattice((lat_grid_desc){.ndims = 2}, (lat_domain_desc){.extent = {5, 6}});
  sample s[] = {open_sample(&l, (lat_field_desc){.type = LAT_F64}, LIBRARY_ARRAY, 0),
                open_sample(&l, (lat_field_desc){.type = LAT_COMPLEX_F32}, LIBRARY_ARRAY, 0),
                open_sample(&l, (lat_field_desc){LAT_F64, .components = 2}, LIBRARY_ARRAY, 0),
                open_sample(&larger, (lat_field_desc){.type = LAT_F64}, LIBRARY_ARRAY, 0)};
  static const char *const words[] = {"", "type", "components", "extent 4 along axis 1"};
  lat_transfer *transfer = NULL;
  for (int i = 1; i < 4; i++)
    FAILS(lat_transfer_create(&(lat_transfer_desc){s[0].field, .to = s[i].field}, &transfer),
          LAT_ERR_ARGUMENT, words[i]);
  FAILS(lat_transfer_create(&(lat_transfer_desc){s[0].field, s[0].field, .shift = {world_rank}},
                            &transfer),
        LAT_ERR_MISMATCH, "shift[0]");
  OK(lat_transfer_create(
      &(lat_transfer_desc){s[0].field, s[0].field, .shift = {INT64_MIN, INT64_MAX}}, &transfer));
  FAILS(lat_transfer_complete(transfer), LAT_ERR_STATE, "not in flight");
  OK(lat_transfer_run(transfer));
  OK(lat_transfer_destroy(&transfer));
  for (int i = 0; i < 4; i++) close_sample(&s[i]);
  close_lattice(&larger);
  close_lattice(&l);
}

#define BAD_TRANSFER(status, words, ...)                                                           \
  FAILS(lat_transfer_create(&(lat_transfer_desc){__VA_ARGS__}, &transfer), status, words)

MPI_TEST_ONCE(transfer, unfit_regions_are_refused, "2") {
  lattice l = channel();
  lat_field *field = field_on(&l, NULL);
  lat_transfer *transfer = NULL;
  BAD_TRANSFER(LAT_ERR_ARGUMENT, "from_region.start[1] is 4", field, field,
               .from_region.start = {0, 4});
  BAD_TRANSFER(LAT_ERR_ARGUMENT, "to_region.count[0] is 4", field, field,
               .to_region = {.count = {4}, .step = {2}});
  BAD_TRANSFER(LAT_ERR_ARGUMENT, "extent 3 along axis 0, but to has 5", field, field,
               .from_region.step = {2});
  BAD_TRANSFER(LAT_ERR_MISMATCH, "to_region.start[0]", field, field,
               .to_region.start = {world_rank});
  OK(lat_field_destroy(&field));
  close_lattice(&l);
}

/* A line of sites over the ranks that give one colour. */
static lattice line_over(int colour) {
  MPI_Comm comm = MPI_COMM_NULL;
  lattice l = {0};
  MPI_Comm_split(MPI_COMM_WORLD, colour, 0, &comm);
  OK(lat_grid_create(comm, &(lat_grid_desc){.ndims = 1}, &l.grid));
  OK(lat_domain_create(l.grid, &(lat_domain_desc){.extent = {6}}, &l.domain));
  MPI_Comm_free(&comm);
  return l;
}

MPI_TEST_ONCE(transfer, fields_that_are_not_on_one_whole_grid_are_refused, "4") {
  lattice l[] = {line_over(0), line_over(world_rank / 2), line_over(world_rank % 2)};
  lat_field *all = field_on(&l[0], NULL), *row = field_on(&l[1], NULL),
            *column = field_on(&l[2], NULL);
  lat_field *first_row = world_rank < 2 ? row : NULL,
            *first_column = world_rank % 2 ? NULL : column;
  lat_transfer *transfer = NULL;
  BAD_TRANSFER(LAT_ERR_MISMATCH, "NULL", all, .to = world_rank ? all : NULL);
  BAD_TRANSFER(LAT_ERR_MISMATCH, "disagree on to: ranks 0 and 2", all, .to = row);
  BAD_TRANSFER(LAT_ERR_ARGUMENT, "from is NULL on 1 of the ranks", world_rank ? NULL : row,
               .to = all);
  BAD_TRANSFER(LAT_ERR_ARGUMENT, "set grid", first_row, .to = first_row ? NULL : row);
  if (world_rank < 3) BAD_TRANSFER(LAT_ERR_ARGUMENT, "set grid", first_row, .to = first_column);
  OK(lat_transfer_create(&(lat_transfer_desc){first_row, first_column, .grid = l[0].grid},
                         &transfer));
  OK(lat_transfer_destroy(&transfer));
  OK(lat_field_destroy(&all));
  OK(lat_field_destroy(&row));
  OK(lat_field_destroy(&column));
  for (int i = 0; i < 3; i++) close_lattice(&l[i]);
}

MPI_TEST_ONCE(field, of_layout_only_is_refused_wherever_an_array_is_needed, "2") {
  lattice l = channel();
  lat_field *field = NULL;
  lat_halo *halo = NULL;
  lat_transfer *transfer = NULL;
  lat_file *file = NULL;
  double data[100] = {0};
  BAD_FIELD(LAT_ERR_ARGUMENT, "so is data", LAT_F64, .data = data, .layout_only = true);
  BAD_FIELD(LAT_ERR_MISMATCH, "layout_only", LAT_F64, .layout_only = world_rank);
  OK(lat_field_create(
      l.domain, &(lat_field_desc){LAT_F64, .ghost_low = {1, 1}, .layout_only = true}, &field));
  cr_assert_null(lat_field_origin(field));
  OK(lat_halo_create(&(lat_halo_desc){&field, .field_count = 1}, &halo));
  OK(lat_transfer_create(&(lat_transfer_desc){field, .to = field}, &transfer));
  FAILS(lat_halo_exchange(halo), LAT_ERR_ARGUMENT, "layout_only");
  FAILS(lat_halo_reverse(halo, LAT_SUM), LAT_ERR_ARGUMENT, "layout_only");
  FAILS(lat_halo_begin_with(halo, &field), LAT_ERR_ARGUMENT, "layout_only");
  FAILS(lat_transfer_run(transfer), LAT_ERR_ARGUMENT, "layout_only");
  FAILS(lat_field_exact_sum(field, data), LAT_ERR_ARGUMENT, "layout_only");
  FAILS(lat_halo_exchange_on(halo, (void *[]){NULL}), LAT_ERR_ARGUMENT, "data[0] is NULL");
  FAILS(lat_transfer_run_on(transfer, data, (char *)data + 1), LAT_ERR_ARGUMENT,
        "to is not aligned");
  OK(lat_file_open(l.grid, "layout_only.bin", LAT_FILE_REPLACE, &file));
  FAILS(lat_field_write(field, file, 0, LAT_NATIVE_ENDIAN), LAT_ERR_ARGUMENT, "layout_only");
  OK(lat_file_close(&file));

  OK(lat_halo_begin_on(halo, (void *[]){data}));
  FAILS(lat_halo_exchange_on(halo, (void *[]){data + 50}), LAT_ERR_STATE, "in flight");
  FAILS(lat_halo_shear(halo, 0, 1, 1), LAT_ERR_STATE, "in flight");
  OK(lat_halo_complete(halo));
  FAILS(lat_halo_shear(halo, 0, 1, 1), LAT_ERR_ARGUMENT, "axis 1 is not periodic");
  OK(lat_transfer_destroy(&transfer));
  OK(lat_halo_destroy(&halo));
  OK(lat_field_destroy(&field));
  close_lattice(&l);
}

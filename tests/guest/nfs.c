/* Two ranks on two NFSv4 clients, each of which remembers names. The server's disk is /srv. */
#include "tests/support/texts.h"

#include <sys/stat.h>

enum { SITES = 2 * 1001 }; /* so that the ranks share a page */

static lat_grid *grid;
static lat_domain *domain;
static lat_field *field;

static void open_field(void) {
  enter_new_folder();
  grid = ring_grid();
  OK(lat_domain_create(grid, &(lat_domain_desc){.extent = {SITES}}, &domain));
  OK(lat_field_create(domain, &(lat_field_desc){.type = LAT_BYTE}, &field));
}

static void close_field(void) {
  OK(lat_field_destroy(&field));
  OK(lat_domain_destroy(&domain));
  OK(lat_grid_destroy(&grid));
  remove_folder();
}

static void store(const char *path, lat_file_mode mode, uint64_t stamp) {
  lat_file *file = NULL;
  fill_pattern(lat_field_origin(field), SITES / 2, 2 * stamp + (uint64_t)world_rank);
  OK(lat_file_open(grid, path, mode, &file));
  OK(lat_field_write(field, file, lat_file_size(file), LAT_NATIVE_ENDIAN));
  OK(lat_file_commit(&file));
}

/* The file holds `count` fields, from that of the `first` stamp on. */
static void expect(const char *path, uint64_t first, int64_t count) {
  lat_file *file = NULL;
  OK(lat_file_open(grid, path, LAT_FILE_READ, &file));
  cr_assert_eq(lat_file_size(file), count * SITES, "the size of %s", path);
  for (int64_t i = 0; i < count; i++) {
    OK(lat_field_read(field, file, i * SITES, LAT_NATIVE_ENDIAN));
    cr_assert(has_pattern(lat_field_origin(field), SITES / 2, 2 * (first + i) + world_rank),
              "rank %d has read another %s", world_rank, path);
  }
  OK(lat_file_close(&file));
}

#define ON_RANK(rank, call)                                                                        \
  do {                                                                                             \
    MPI_Barrier(MPI_COMM_WORLD);                                                                   \
    if (world_rank == (rank)) cr_assert_eq(call, 0);                                               \
    MPI_Barrier(MPI_COMM_WORLD);                                                                   \
  } while (0)

/* The client that changes a name is by turns the boss's and the other's. */
MPI_TEST_ONCE(nfs, all_ranks_open_the_file_that_a_name_has_now, "2") {
  open_field();
  for (int mover = 0; mover < 2; mover++) {
    ON_RANK(0, mkdir("run", 0700));
    cr_assert_neq(access("run/k", F_OK), 0);
    store("run/k", LAT_FILE_REPLACE, 1);
    expect("run/k", 1, 1);

    ON_RANK(mover, rename("run/k", "run/k.old"));
    store("run/k", LAT_FILE_REPLACE, 2);
    expect("run/k", 2, 1);
    ON_RANK(mover, link("run/k", "run/k.linked"));
    store("run/k", LAT_FILE_REPLACE, 3);
    expect("run/k", 3, 1);

    ON_RANK(mover, rename("run/k", "run/k.3"));
    store("run/k", LAT_FILE_APPEND, 4);
    store("run/k", LAT_FILE_APPEND, 5);
    store("run/k", LAT_FILE_UPDATE, 6);
    expect("run/k", 4, 3);
    expect("run/k.3", 3, 1);

    ON_RANK(mover, rename("run", mover ? "run.1" : "run.0") || mkdir("run", 0700));
    store("run/k", LAT_FILE_APPEND, 7);
    expect("run/k", 7, 1);
    ON_RANK(0, unlink("run/k") || rmdir("run"));
    files_in_folder();
  }
  close_field();
}

/* /private is another folder on each client. */
MPI_TEST_ONCE(nfs, ranks_that_see_different_files_all_fail, "2") {
  lat_grid *ring = ring_grid();
  lat_file *file = NULL;
  for (int i = 0; i <= world_rank; i++) { /* or the two could have the same number */
    unlink("/private/a");
    FILE *stream = fopen("/private/a", "we");
    cr_assert(stream && fprintf(stream, "%d", world_rank) == 1 && fclose(stream) == 0);
  }
  for (lat_file_mode mode = LAT_FILE_READ; mode <= LAT_FILE_APPEND; mode++)
    FAILS(lat_file_open(ring, "/private/a", mode, &file), LAT_ERR_IO, "rank 1");
  OK(lat_grid_destroy(&ring));
}

static int on_server(const char *command) {
  char line[2 * PATH_MAX];
  snprintf(line, sizeof line, "cd /srv/%s && %s", strrchr(folder, '/') + 1, command);
  return system(line); // NOLINT(cert-env33-c): the test's own commands
}

MPI_TEST_ONCE(nfs, a_save_keeps_the_access_list, "2") {
  open_field();
  store("a", LAT_FILE_REPLACE, 1);
  ON_RANK(0, on_server("setfacl -m u:1234:rw,g::-,o::- a && getfacl -cn a >before"));
  for (lat_file_mode mode = LAT_FILE_REPLACE; mode <= LAT_FILE_APPEND; mode++) {
    store("a", mode, 2);
    ON_RANK(0, on_server("getfacl -cn a | diff before -"));
  }
  close_field();
}

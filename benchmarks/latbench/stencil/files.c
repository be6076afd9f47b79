/* Saving and loading a field with ghosts, beside collective MPI-IO with subarray types. Both sides
 * open and close the file each time, and a save is flushed and then renamed into place. latcomm
 * also flushes the folder, without which a power cut can undo the rename; one peer does so too. */
#include "groups.h"
#include "stencil/halo_case.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { AXES = 3, NAME_ROOM = 16 };

typedef struct {
  char folder[PATH_MAX - NAME_ROOM], path[PATH_MAX], temporary[PATH_MAX];
} scratch;

typedef struct {
  const scratch *files;
  bool saving;
  lat_grid *grid;
  lat_field *field;
  array block;
  MPI_Datatype in_file, in_memory;
} field_file;

static double value_at(int64_t index, int salt) { return (double)index * 2 + salt; }

/* Fills the owned sites, or with `checking` compares them. */
static bool visit_sites(const array *block, int salt, bool checking) {
  lat_box owned = array_owned(block);
  int64_t x[LAT_MAX_DIMS] = {0};
  do {
    double *site = array_site(block, x);
    int64_t index = array_global_index(block, x);
    for (int c = 0; c < block->components; c++) {
      if (!checking) site[c] = value_at(index + c, salt);
      if (site[c] != value_at(index + c, salt)) return false;
    }
  } while (next_site(&owned, AXES, x));
  return true;
}

/* The same for the whole file, by stdio on rank 0. */
static bool visit_file(const field_file *job, int salt, bool checking) {
  if (world_rank() != 0) return true;
  FILE *file = fopen(job->files->path, checking ? "re" : "we");
  if (!file) return false;
  bool right = true;
  int64_t count = lat_field_file_bytes(job->field) / (int64_t)sizeof(double);
  for (int64_t i = 0; right && i < count; i++) {
    double value = value_at(i, salt), found = 0;
    right = checking ? fread_unlocked(&found, sizeof found, 1, file) && found == value
                     : fwrite_unlocked(&value, sizeof value, 1, file);
  }
  return fclose(file) == 0 && right;
}

static void fill_source(void *state, int salt) {
  const field_file *job = state;
  visit_sites(&job->block, job->saving ? salt : -1, false);
  int written = visit_file(job, job->saving ? -1 : salt, false);
  MPI_Bcast(&written, 1, MPI_INT, 0, MPI_COMM_WORLD);
  if (!written) cli_fail("cannot write %s", job->files->path);
}

static bool check_copy(void *state, int salt) {
  const field_file *job = state;
  return job->saving ? visit_file(job, salt, true) : visit_sites(&job->block, salt, true);
}

static void library_io(void *plan) {
  const field_file *job = plan;
  lat_file *file = NULL;
  cli_check(lat_file_open(job->grid, job->files->path,
                          job->saving ? LAT_FILE_REPLACE : LAT_FILE_READ, &file));
  cli_check(job->saving ? lat_field_write(job->field, file, 0, LAT_NATIVE_ENDIAN)
                        : lat_field_read(job->field, file, 0, LAT_NATIVE_ENDIAN));
  cli_check(job->saving ? lat_file_commit(&file) : lat_file_close(&file));
}

static void put_in_place(const scratch *files, bool durably) {
  if (rename(files->temporary, files->path) != 0) cli_fail("cannot replace %s", files->path);
  if (!durably) return;
  int folder = open(files->folder, O_RDONLY | O_CLOEXEC);
  if (folder < 0) cli_fail("cannot open %s", files->folder);
  fsync(folder);
  close(folder);
}

static void run_mpi_io(const field_file *job, bool durably) {
  MPI_Comm comm = lat_grid_comm(job->grid);
  MPI_File file;
  const char *path = job->saving ? job->files->temporary : job->files->path;
  int mode = job->saving ? MPI_MODE_WRONLY | MPI_MODE_CREATE : MPI_MODE_RDONLY;
  if (MPI_File_open(comm, path, mode, MPI_INFO_NULL, &file) != MPI_SUCCESS)
    cli_fail("MPI cannot open %s", path);
  MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
  MPI_File_set_view(file, 0, MPI_DOUBLE, job->in_file, "native", MPI_INFO_NULL);
  if (job->saving) {
    MPI_File_write_all(file, job->block.data, 1, job->in_memory, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
  } else {
    MPI_File_read_all(file, job->block.data, 1, job->in_memory, MPI_STATUS_IGNORE);
  }
  MPI_File_close(&file);
  if (!job->saving) return;
  if (world_rank() == 0) put_in_place(job->files, durably);
  MPI_Barrier(comm);
}

static void mpi_io(void *plan) { run_mpi_io(plan, false); }
static void durable_mpi_io(void *plan) { run_mpi_io(plan, true); }

static void release_type(void *type) { MPI_Type_free(type); }

static void describe_block(workload *work, const array *block, bool in_file, MPI_Datatype *type) {
  int sizes[AXES + 1] = {block->components}, counts[AXES + 1] = {block->components};
  int starts[AXES + 1] = {0};
  for (int a = 0; a < AXES; a++) {
    sizes[a + 1] = (int)(in_file ? block->extent[a] : block->stored.count[a]);
    starts[a + 1] = (int)(in_file ? block->start[a] : -block->stored.start[a]);
    counts[a + 1] = (int)block->count[a];
  }
  MPI_Type_create_subarray(AXES + 1, sizes, counts, starts, MPI_ORDER_FORTRAN, MPI_DOUBLE, type);
  MPI_Type_commit(type);
  workload_defer(work, release_type, type);
}

static void remove_folder(void *object) {
  const scratch *files = object;
  MPI_Barrier(MPI_COMM_WORLD);
  if (world_rank() != 0) return;
  unlink(files->path);
  unlink(files->temporary);
  rmdir(files->folder);
}

/* False if some rank cannot reach it. */
static bool make_folder(workload *work, scratch *files) {
  const char *parent = getenv("TMPDIR");
  if (!parent || !*parent) parent = P_tmpdir;
  snprintf(files->folder, sizeof files->folder, "%s/latbench-XXXXXX", parent);
  int failure = world_rank() == 0 && !mkdtemp(files->folder) ? errno : 0;
  MPI_Bcast(&failure, 1, MPI_INT, 0, MPI_COMM_WORLD);
  if (failure) cli_fail("cannot make a folder in \"%s\": %s", parent, strerror(failure));
  MPI_Bcast(files->folder, sizeof files->folder, MPI_CHAR, 0, MPI_COMM_WORLD);
  snprintf(files->path, sizeof files->path, "%s/field", files->folder);
  snprintf(files->temporary, sizeof files->temporary, "%s/temporary", files->folder);
  workload_defer(work, remove_folder, files);
  int reached = access(files->folder, W_OK) == 0;
  MPI_Allreduce(MPI_IN_PLACE, &reached, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
  return reached;
}

static bool file_row(bench *run, bool saving, int64_t edge, int cut) {
  halo_case shape = halo_cube(AXES, edge, 3, 1);
  halo_cut(&shape, cut);
  workload work = {.bytes = (size_t)(edge * edge * edge * shape.components) * sizeof(double)};
  append(work.name, "%s %d^3 c%d cut%d", saving ? "save" : "load", (int)edge, shape.components,
         cut);
  if (!bench_wants(run, &work)) return true;
  scratch files = {0};
  if (!make_folder(&work, &files)) {
    bench_skip_group(run, "set TMPDIR to a folder that all ranks share");
    workload_release(&work);
    return false;
  }
  lat_domain *domain = halo_domain(&work, &shape);
  lat_field_desc field = halo_field_desc(&shape);
  field_file job = {&files, saving, lat_domain_grid(domain),
                    .block = malloc_array(&work, domain, &field)};
  job.field = make_field(&work, domain, &field, &job.block, true);
  describe_block(&work, &job.block, true, &job.in_file);
  describe_block(&work, &job.block, false, &job.in_memory);
  payload data = {.state = &job, .fill = fill_source, .check = check_copy};
  workload_add(&work, "latcomm", ROLE_LIBRARY, &data, library_io, &job);
  workload_add(&work, "subarray", ROLE_PEER, &data, mpi_io, &job);
  if (saving) workload_add(&work, "durable", ROLE_PEER, &data, durable_mpi_io, &job);
  bench_measure(run, &work);
  return true;
}

void file_rows(bench *run) {
  static const int64_t edges[] = {8, 64};
  for (int saving = 0; saving < 2; saving++)
    for (int e = 0; e < COUNT_OF(edges); e++)
      for (int cut = 0; cut < AXES; cut += AXES - 1)
        if (!file_row(run, saving, edges[e], cut)) return;
}

/* Saving and loading a field with ghosts, beside collective MPI-IO with subarray types. Both sides
 * open and close the file each time, and a save is flushed and then renamed into place. latcomm
 * also flushes the folder, without which a power cut can undo the rename; one peer does so too.
 * In the rows for HDF5, the peers move the bare values. */
#include "groups.h"
#include "stencil/halo_case.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { AXES = 3, NAME_ROOM = 16, MOST_SNAPSHOTS = 16 };

/* A sample is every second site along each axis, as floats. */
typedef enum { LOAD, SAVE, APPEND, SAMPLE } operation;
static const lat_file_part sampled = {.region.step = {2, 2, 2}, .type = LAT_F32};

typedef struct {
  char folder[PATH_MAX - NAME_ROOM], path[PATH_MAX], temporary[PATH_MAX], hdf5[PATH_MAX];
} scratch;

typedef struct {
  const scratch *files;
  operation task;
  int snapshots;
  lat_grid *grid;
  lat_field *field;
  array block;
  lat_box stored; /* this rank's sites of the file */
  float *sample;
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

static bool check_sample(const field_file *job, int salt) {
  if (world_rank() != 0) return true;
  FILE *file = fopen(job->files->path, "re");
  if (!file) return false;
  const int64_t *extent = job->block.extent;
  bool right = true;
  for (int64_t z = 0; z < extent[2]; z += 2)
    for (int64_t y = 0; y < extent[1]; y += 2)
      for (int64_t x = 0; x < extent[0]; x += 2)
        for (int c = 0; c < job->block.components; c++) {
          int64_t index = ((z * extent[1] + y) * extent[0] + x) * job->block.components + c;
          float found = 0;
          right &= fread_unlocked(&found, sizeof found, 1, file) &&
                   found == (float)value_at(index, salt);
        }
  return fclose(file) == 0 && right;
}

static void fill_source(void *state, int salt) {
  field_file *job = state;
  visit_sites(&job->block, job->task == LOAD ? -1 : salt, false);
  int written = visit_file(job, job->task == LOAD ? salt : -1, false);
  MPI_Bcast(&written, 1, MPI_INT, 0, MPI_COMM_WORLD);
  if (!written) cli_fail("cannot write %s", job->files->path);
  job->snapshots = 0;
}

static bool check_copy(void *state, int salt) {
  const field_file *job = state;
  if (job->task == SAMPLE) return check_sample(job, salt);
  return job->task == LOAD ? visit_sites(&job->block, salt, true) : visit_file(job, salt, true);
}

/* Every method empties the file now and then, or the row could fill the disk. */
static void count_snapshot(field_file *job) {
  if (job->snapshots++ % MOST_SNAPSHOTS == 0 && world_rank() == 0 && truncate(job->files->path, 0))
    cli_fail("cannot empty %s", job->files->path);
}

static void library_io(void *plan) {
  static const lat_file_mode modes[] = {LAT_FILE_READ, LAT_FILE_REPLACE, LAT_FILE_APPEND,
                                        LAT_FILE_REPLACE};
  field_file *job = plan;
  lat_file *file = NULL;
  if (job->task == APPEND) count_snapshot(job);
  cli_check(lat_file_open(job->grid, job->files->path, modes[job->task], &file));
  cli_check(job->task == LOAD ? lat_field_read(job->field, file, 0, LAT_NATIVE_ENDIAN)
                              : lat_field_write_part(job->field, file, lat_file_size(file),
                                                     job->task == SAMPLE ? &sampled : NULL));
  cli_check(job->task == LOAD ? lat_file_close(&file) : lat_file_commit(&file));
}

static void move_dataset(const field_file *job, bool saving) {
  lat_file *file = NULL;
  cli_check(
      lat_file_open(job->grid, job->files->hdf5, saving ? LAT_FILE_REPLACE : LAT_FILE_READ, &file));
  cli_check(saving ? lat_field_write_dataset(job->field, file, "u", NULL)
                   : lat_field_read_dataset(job->field, file, "u", NULL));
  cli_check(saving ? lat_file_commit(&file) : lat_file_close(&file));
}

static void library_hdf5(void *plan) { move_dataset(plan, ((field_file *)plan)->task == SAVE); }

static void fill_dataset(void *state, int salt) {
  const field_file *job = state;
  visit_sites(&job->block, salt, false);
  if (job->task == SAVE) return;
  move_dataset(job, true);
  visit_sites(&job->block, -1, false);
}

static bool check_dataset(void *state, int salt) {
  const field_file *job = state;
  if (job->task == SAVE) {
    visit_sites(&job->block, -1, false);
    move_dataset(job, false);
  }
  return visit_sites(&job->block, salt, true);
}

static bool has_hdf5(const field_file *job) {
  lat_file *file = NULL;
  cli_check(lat_file_open(job->grid, job->files->hdf5, LAT_FILE_REPLACE, &file));
  lat_status status = lat_file_write_text(file, "/", "probe", "");
  cli_check(lat_file_discard(&file));
  return status != LAT_ERR_LIMIT;
}

static void put_in_place(const scratch *files, bool durably) {
  if (rename(files->temporary, files->path) != 0) cli_fail("cannot replace %s", files->path);
  if (!durably) return;
  int folder = open(files->folder, O_RDONLY | O_CLOEXEC);
  if (folder < 0) cli_fail("cannot open %s", files->folder);
  fsync(folder);
  close(folder);
}

static void pack_sample(const field_file *job) {
  const array *block = &job->block;
  const int64_t *count = job->stored.count;
  float *next = job->sample;
  for (int64_t z = 0; z < count[2]; z++)
    for (int64_t y = 0; y < count[1]; y++) {
      const double *site = array_site(block, (int64_t[LAT_MAX_DIMS]){0, 2 * y, 2 * z});
      for (int64_t x = 0; x < count[0]; x++, site += 2 * block->stride[0])
        for (int c = 0; c < block->components; c++) *next++ = (float)site[c];
    }
}

static void run_mpi_io(field_file *job, bool durably) {
  MPI_Comm comm = lat_grid_comm(job->grid);
  MPI_File file;
  bool replaces = job->task == SAVE || job->task == SAMPLE;
  const char *path = replaces ? job->files->temporary : job->files->path;
  int mode = job->task == LOAD ? MPI_MODE_RDONLY : MPI_MODE_WRONLY | MPI_MODE_CREATE;
  if (job->task == APPEND) count_snapshot(job);
  if (job->task == SAMPLE) pack_sample(job);
  if (MPI_File_open(comm, path, mode, MPI_INFO_NULL, &file) != MPI_SUCCESS)
    cli_fail("MPI cannot open %s", path);
  MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
  MPI_Offset offset = 0;
  if (job->task == APPEND) {
    if (world_rank() == 0) MPI_File_get_size(file, &offset);
    MPI_Bcast(&offset, 1, MPI_OFFSET, 0, MPI_COMM_WORLD);
  }
  MPI_File_set_view(file, offset, job->task == SAMPLE ? MPI_FLOAT : MPI_DOUBLE, job->in_file,
                    "native", MPI_INFO_NULL);
  void *data = job->task == SAMPLE ? (void *)job->sample : job->block.data;
  if (job->task == LOAD) {
    MPI_File_read_all(file, data, 1, job->in_memory, MPI_STATUS_IGNORE);
  } else {
    MPI_File_write_all(file, data, 1, job->in_memory, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
  }
  MPI_File_close(&file);
  if (!replaces) return;
  if (world_rank() == 0) put_in_place(job->files, durably);
  MPI_Barrier(comm);
}

static void mpi_io(void *plan) { run_mpi_io(plan, false); }
static void durable_mpi_io(void *plan) { run_mpi_io(plan, true); }

static void release_type(void *type) { MPI_Type_free(type); }

/* The box `part` of an array that holds `whole`. */
static void describe_box(workload *work, const field_file *job, const lat_box *whole,
                         const lat_box *part, MPI_Datatype *type) {
  int sizes[AXES + 1] = {job->block.components}, counts[AXES + 1] = {job->block.components};
  int starts[AXES + 1] = {0};
  for (int a = 0; a < AXES; a++) {
    sizes[a + 1] = (int)whole->count[a];
    starts[a + 1] = (int)(part->start[a] - whole->start[a]);
    counts[a + 1] = (int)part->count[a];
  }
  MPI_Datatype element = job->task == SAMPLE ? MPI_FLOAT : MPI_DOUBLE;
  MPI_Type_create_subarray(AXES + 1, sizes, counts, starts, MPI_ORDER_FORTRAN, element, type);
  MPI_Type_commit(type);
  workload_defer(work, release_type, type);
}

static void describe_block(workload *work, field_file *job) {
  const array *block = &job->block;
  int64_t step = job->task == SAMPLE ? 2 : 1, values = block->components;
  lat_box whole = {0}, owned = array_owned(block), *stored = &job->stored;
  for (int a = 0; a < AXES; a++) {
    whole.count[a] = block->extent[a] / step; /* blocks have even edges */
    stored->start[a] = block->start[a] / step;
    stored->count[a] = block->count[a] / step;
    values *= stored->count[a];
  }
  describe_box(work, job, &whole, stored, &job->in_file);
  if (job->task == SAMPLE) {
    work->bytes = (size_t)values * sizeof(float);
    job->sample = workload_malloc(work, work->bytes);
    describe_box(work, job, stored, stored, &job->in_memory);
  } else {
    describe_box(work, job, &block->stored, &owned, &job->in_memory);
  }
}

static void remove_folder(void *object) {
  const scratch *files = object;
  MPI_Barrier(MPI_COMM_WORLD);
  if (world_rank() != 0) return;
  unlink(files->path);
  unlink(files->temporary);
  unlink(files->hdf5);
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
  snprintf(files->hdf5, sizeof files->hdf5, "%s/field.h5", files->folder);
  workload_defer(work, remove_folder, files);
  int reached = access(files->folder, W_OK) == 0;
  MPI_Allreduce(MPI_IN_PLACE, &reached, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
  return reached;
}

static bool file_row(bench *run, operation task, bool in_hdf5, int64_t edge, int cut) {
  static const char *const names[] = {"load", "save", "append", "sample"};
  halo_case shape = halo_cube(AXES, edge, 3, 1);
  halo_cut(&shape, cut);
  workload work = {.bytes = (size_t)(edge * edge * edge * shape.components) * sizeof(double)};
  append(work.name, "%s%s %d^3 c%d cut%d", names[task], in_hdf5 ? " hdf5" : "", (int)edge,
         shape.components, cut);
  if (!bench_wants(run, &work)) return true;
  scratch files = {0};
  if (!make_folder(&work, &files)) {
    bench_skip_group(run, "set TMPDIR to a folder that all ranks share");
    workload_release(&work);
    return false;
  }
  lat_domain *domain = halo_domain(&work, &shape);
  lat_field_desc field = halo_field_desc(&shape);
  field_file job = {&files, task, .grid = lat_domain_grid(domain),
                    .block = malloc_array(&work, domain, &field)};
  job.field = make_field(&work, domain, &field, &job.block, true);
  if (in_hdf5 && !has_hdf5(&job)) {
    bench_skip_group(run, "latcomm was built without HDF5");
    workload_release(&work);
    return false;
  }
  describe_block(&work, &job);
  payload data = {.state = &job, .fill = fill_source, .check = check_copy};
  payload dataset = {.state = &job, .fill = fill_dataset, .check = check_dataset};
  workload_add(&work, "latcomm", ROLE_LIBRARY, in_hdf5 ? &dataset : &data,
               in_hdf5 ? library_hdf5 : library_io, &job);
  workload_add(&work, "subarray", ROLE_PEER, &data, mpi_io, &job);
  if (task == SAVE || task == SAMPLE)
    workload_add(&work, "durable", ROLE_PEER, &data, durable_mpi_io, &job);
  bench_measure(run, &work);
  return true;
}

void file_rows(bench *run) {
  static const int64_t edges[] = {8, 64};
  for (int in_hdf5 = 0; in_hdf5 < 2; in_hdf5++)
    for (operation task = LOAD; task <= (in_hdf5 ? SAVE : SAMPLE); task++)
      for (int e = 0; e < COUNT_OF(edges); e++)
        for (int cut = 0; cut < AXES; cut += AXES - 1)
          if (!file_row(run, task, in_hdf5, edges[e], cut)) return;
}

#include "tests/faults/shim.h"

#include <errno.h>
#include <fcntl.h>
#include <latcomm/base.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/types.h>
#include <sys/vfs.h>

shim_state shim;
static int agreeing, in_collective;

static bool fails(const char *call) {
  if ((shim.spares_posting || in_collective) &&
      (!strcmp(call, "MPI_Isend") || !strcmp(call, "MPI_Irecv")))
    return false;
  if (agreeing || shim.countdown <= 0 || --shim.countdown) return false;
  shim.failed = call;
  return true;
}

static bool blames(int mpi_error) {
  char words[MPI_MAX_ERROR_STRING];
  MPI_Error_string(mpi_error, words, &(int){0});
  return strstr(lat_last_error(), words);
}

bool blames_a_planted_failure(void) {
  return strstr(lat_last_error(), "out of memory") || strstr(lat_last_error(), strerror(ENOMEM)) ||
         strstr(lat_last_error(), strerror(EIO)) || blames(MPI_ERR_OTHER) || blames(MPI_ERR_NO_MEM);
}

// NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses): the linker's names
#define WRAP(type, name, ...)                                                                      \
  type __real_##name(__VA_ARGS__);                                                                 \
  type __wrap_##name(__VA_ARGS__)

WRAP(lat_status, lat_reach_agreement, MPI_Comm comm, lat_status status, void *arguments) {
  agreeing++;
  status = __real_lat_reach_agreement(comm, status, arguments);
  agreeing--;
  return status;
}

WRAP(bool, lat_all, MPI_Comm comm, bool mine) {
  agreeing++;
  bool all = __real_lat_all(comm, mine);
  agreeing--;
  return all;
}

WRAP(lat_status, lat_compare_calls, void *grid, const void *call, lat_status checked) {
  agreeing++;
  lat_status status = __real_lat_compare_calls(grid, call, checked);
  agreeing--;
  return status;
}

/* A collective's own messages are posted too, as those inside MPI's collectives are. */
WRAP(void, lat_signed_send, void *steps, const void *message, size_t bytes, int dest) {
  in_collective++;
  __real_lat_signed_send(steps, message, bytes, dest);
  in_collective--;
}

WRAP(bool, lat_signed_trade, void *steps, size_t bytes, int dest, int source) {
  in_collective++;
  bool has_come = __real_lat_signed_trade(steps, bytes, dest, source);
  in_collective--;
  return has_come;
}

static bool disk_fails(const char *call) {
  if (!shim.fails_files || !fails(call)) return false;
  errno = EIO;
  return true;
}

WRAP(int, open, const char *path, int flags, mode_t mode) {
  return disk_fails("open") ? -1 : __real_open(path, flags, mode);
}

static bool interrupted(void) {
  static bool last_was;
  if (!shim.halting_disk || !(last_was = !last_was)) return false;
  errno = EINTR;
  return true;
}

static size_t accepted(size_t bytes) { return shim.halting_disk ? (bytes + 1) / 2 : bytes; }

WRAP(ssize_t, pread, int descriptor, void *data, size_t bytes, off_t offset) {
  if (disk_fails("pread") || interrupted()) return -1;
  return __real_pread(descriptor, data, accepted(bytes), offset);
}
WRAP(ssize_t, pwrite, int descriptor, const void *data, size_t bytes, off_t offset) {
  if (disk_fails("pwrite") || interrupted()) return -1;
  shim.unflushed_writes++;
  if (shim.on_write) shim.on_write(offset, bytes);
  return __real_pwrite(descriptor, data, accepted(bytes), offset);
}
WRAP(int, fsync, int descriptor) {
  if (disk_fails("fsync") || interrupted()) return -1;
  if ((fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDWR) shim.unflushed_writes = 0;
  return __real_fsync(descriptor);
}
WRAP(int, close, int descriptor) {
  int code = __real_close(descriptor);
  return disk_fails("close") ? -1 : code;
}
WRAP(int, fstat, int descriptor, struct stat *about) {
  int code = __real_fstat(descriptor, about);
  if (shim.block_bytes) about->st_blksize = shim.block_bytes;
  return code;
}
WRAP(int, fstatfs, int descriptor, struct statfs *system) {
  return disk_fails("fstatfs") ? -1 : __real_fstatfs(descriptor, system);
}
WRAP(int, fchmod, int descriptor, mode_t mode) {
  return disk_fails("fchmod") ? -1 : __real_fchmod(descriptor, mode);
}
WRAP(int, rename, const char *from, const char *to) {
  return disk_fails("rename") ? -1 : __real_rename(from, to);
}

static void *counted(void *block, bool is_new) {
  shim.allocations++;
  shim.held.blocks += block && is_new;
  return block;
}

WRAP(void *, malloc, size_t bytes) {
  if (!fails("malloc")) return counted(__real_malloc(bytes), true);
  errno = ENOMEM;
  return NULL;
}
WRAP(void *, calloc, size_t count, size_t size) {
  return fails("calloc") ? NULL : counted(__real_calloc(count, size), true);
}
WRAP(void *, realloc, void *old, size_t bytes) {
  return fails("realloc") ? NULL : counted(__real_realloc(old, bytes), !old);
}
WRAP(void *, reallocarray, void *old, size_t count, size_t size) {
  return fails("reallocarray") ? NULL : counted(__real_reallocarray(old, count, size), !old);
}
WRAP(int, posix_memalign, void **block, size_t alignment, size_t bytes) {
  int code = fails("posix_memalign") ? ENOMEM : __real_posix_memalign(block, alignment, bytes);
  if (!code) counted(*block, true);
  return code;
}
WRAP(void, free, void *block) {
  shim.held.blocks -= block != NULL;
  __real_free(block);
}

#ifdef LAT_HAVE_NUMA
WRAP(int, numa_available, void) { return shim.no_libnuma ? -1 : __real_numa_available(); }

WRAP(long, mbind, void *start, unsigned long bytes, int mode, const unsigned long *mask,
     unsigned long nodes, unsigned flags) {
  shim.mbinds++;
  if (!shim.forbid_mbind) return __real_mbind(start, bytes, mode, mask, nodes, flags);
  errno = EPERM;
  return -1;
}
#endif

/* `then` runs after a success, `spoil` after a failure that was planted. */
#define LOCAL(name, parameters, arguments, then)                                                   \
  int MPI_##name parameters {                                                                      \
    int code = fails("MPI_" #name) ? MPI_ERR_OTHER : PMPI_##name arguments;                        \
    if (!code) then;                                                                               \
    return code;                                                                                   \
  }
#define JOINT(name, parameters, arguments, then, spoil)                                            \
  int MPI_##name parameters {                                                                      \
    int code = PMPI_##name arguments;                                                              \
    if (!code) then;                                                                               \
    if (code || !fails("MPI_" #name)) return code;                                                 \
    spoil;                                                                                         \
    return MPI_ERR_OTHER;                                                                          \
  }
#define FREES(name, handle_type, counter)                                                          \
  int MPI_##name##_free(handle_type *handle) {                                                     \
    shim.held.counter--;                                                                           \
    return PMPI_##name##_free(handle);                                                             \
  }
#define MAKES_COMM(name, parameters, arguments)                                                    \
  JOINT(name, parameters, arguments, shim.held.communicators += *made != MPI_COMM_NULL,            \
        if (*made != MPI_COMM_NULL) MPI_Comm_free(made))
#define NOTHING (void)0
// NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses)

static void wipe(void *data, int count, MPI_Datatype type) {
  int size = 0;
  PMPI_Type_size(type, &size);
  if (count) memset(data, 0, (size_t)count * (size_t)size);
}

static void saw_tag(int tag) {
  if (tag > shim.greatest_tag) shim.greatest_tag = tag;
}

static void saw_send(int tag) {
  shim.sends++;
  saw_tag(tag);
}

// clang-format off
FREES(Comm, MPI_Comm, communicators)
FREES(Win, MPI_Win, windows)
FREES(Type, MPI_Datatype, datatypes)
FREES(Group, MPI_Group, groups)

MAKES_COMM(Comm_dup, (MPI_Comm comm, MPI_Comm *made), (comm, made))
MAKES_COMM(Comm_split, (MPI_Comm comm, int color, int key, MPI_Comm *made), (comm, color, key, made))
MAKES_COMM(Comm_split_type, (MPI_Comm comm, int kind, int key, MPI_Info info, MPI_Comm *made),
           (comm, kind, key, info, made))
MAKES_COMM(Cart_create, (MPI_Comm comm, int ndims, const int dims[], const int periods[], int reorder,
           MPI_Comm *made), (comm, ndims, dims, periods, reorder, made))
MAKES_COMM(Comm_create, (MPI_Comm comm, MPI_Group group, MPI_Comm *made), (comm, group, made))

/* The handle stays: a window can be freed only by all its ranks. */
JOINT(Win_allocate_shared, (MPI_Aint bytes, int unit, MPI_Info info, MPI_Comm comm, void *base,
      MPI_Win *made), (bytes, unit, info, comm, base, made),
      (shim.held.windows++, shim.windows_made++), NOTHING)
JOINT(Win_create, (void *base, MPI_Aint bytes, int unit, MPI_Info info, MPI_Comm comm,
      MPI_Win *made), (base, bytes, unit, info, comm, made),
      (shim.held.windows++, shim.newest_window = *made), *made = MPI_WIN_NULL)
LOCAL(Win_shared_query, (MPI_Win window, int rank, MPI_Aint *bytes, int *unit, void *base),
      (window, rank, bytes, unit, base), NOTHING)
LOCAL(Win_set_errhandler, (MPI_Win window, MPI_Errhandler handler), (window, handler), NOTHING)

JOINT(Allreduce, (const void *in, void *out, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm),
      (in, out, count, type, op, comm), shim.reductions++, wipe(out, count, type))
JOINT(Scan, (const void *in, void *out, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm),
      (in, out, count, type, op, comm), NOTHING, wipe(out, count, type))
JOINT(Reduce, (const void *in, void *out, int count, MPI_Datatype type, MPI_Op op, int root,
      MPI_Comm comm), (in, out, count, type, op, root, comm), NOTHING, NOTHING)
JOINT(Bcast, (void *data, int count, MPI_Datatype type, int root, MPI_Comm comm),
      (data, count, type, root, comm), NOTHING, wipe(data, count, type))
JOINT(Allgather, (const void *in, int sent, MPI_Datatype sent_type, void *out, int count,
      MPI_Datatype type, MPI_Comm comm), (in, sent, sent_type, out, count, type, comm), NOTHING,
      wipe(out, count, type))
JOINT(Allgatherv, (const void *in, int sent, MPI_Datatype sent_type, void *out, const int counts[],
      const int at[], MPI_Datatype type, MPI_Comm comm),
      (in, sent, sent_type, out, counts, at, type, comm), NOTHING, wipe(out, counts[0], type))
JOINT(Alltoall, (const void *in, int sent, MPI_Datatype sent_type, void *out, int count,
      MPI_Datatype type, MPI_Comm comm), (in, sent, sent_type, out, count, type, comm), NOTHING,
      wipe(out, count, type))
JOINT(Alltoallv, (const void *in, const int sent[], const int sent_at[], MPI_Datatype sent_type,
      void *out, const int counts[], const int at[], MPI_Datatype type, MPI_Comm comm),
      (in, sent, sent_at, sent_type, out, counts, at, type, comm), NOTHING, wipe(out, counts[0], type))
JOINT(Barrier, (MPI_Comm comm), (comm), NOTHING, NOTHING)
JOINT(Ibarrier, (MPI_Comm comm, MPI_Request *request), (comm, request), NOTHING, NOTHING)

JOINT(Recv, (void *data, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
      MPI_Status *status), (data, count, type, source, tag, comm, status), saw_tag(tag),
      wipe(data, count, type))
JOINT(Send, (const void *data, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm),
      (data, count, type, dest, tag, comm), saw_tag(tag), NOTHING)
LOCAL(Irecv, (void *data, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
      MPI_Request *request), (data, count, type, source, tag, comm, request), saw_tag(tag))
LOCAL(Isend, (const void *data, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm,
      MPI_Request *request), (data, count, type, dest, tag, comm, request),
      (saw_send(tag), shim.last_sent = type == MPI_BYTE ? data : NULL))
LOCAL(Issend, (const void *data, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm,
      MPI_Request *request), (data, count, type, dest, tag, comm, request), saw_send(tag))

LOCAL(Type_contiguous, (int count, MPI_Datatype old, MPI_Datatype *made), (count, old, made),
      shim.held.datatypes++)
LOCAL(Type_create_hvector, (int count, int length, MPI_Aint stride, MPI_Datatype old,
      MPI_Datatype *made), (count, length, stride, old, made), shim.held.datatypes++)
LOCAL(Type_create_struct, (int count, const int lengths[], const MPI_Aint offsets[],
      const MPI_Datatype types[], MPI_Datatype *made), (count, lengths, offsets, types, made),
      shim.held.datatypes++)
LOCAL(Type_commit, (MPI_Datatype *type), (type), shim.commits++)
LOCAL(Comm_group, (MPI_Comm comm, MPI_Group *made), (comm, made), shim.held.groups++)
LOCAL(Group_range_incl, (MPI_Group from, int count, int ranges[][3], MPI_Group *made),
      (from, count, ranges, made), shim.held.groups++)
// clang-format on

/* Polls count only when they find something, so that their number does not depend on timing. */
int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status) {
  int code = PMPI_Test(request, flag, status);
  return !code && *flag && fails("MPI_Test") ? MPI_ERR_OTHER : code;
}

int MPI_Iprobe(int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status) {
  int code = PMPI_Iprobe(source, tag, comm, flag, status);
  if (code || !*flag || !fails("MPI_Iprobe")) return code;
  *flag = 0;
  return MPI_ERR_OTHER;
}

int MPI_Sendrecv(const void *data, int count, MPI_Datatype type, int dest, int tag, void *room,
                 int capacity, MPI_Datatype room_type, int source, int room_tag, MPI_Comm comm,
                 MPI_Status *status) {
  saw_send(tag);
  shim.sendrecvs++;
  shim.last_sent = type == MPI_BYTE ? data : NULL;
  return PMPI_Sendrecv(data, count, type, dest, tag, room, capacity, room_type, source, room_tag,
                       comm, status);
}

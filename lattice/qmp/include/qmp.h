/** @file
 * The API of QMP 2.5, served by latcomm. A "node" is a process.
 *
 * A call without a communicator uses the default one. QMP programs seldom look at a status, so
 * misuse and failed communication end the job, with a message. */
#ifndef LATCOMM_QMP_H
#define LATCOMM_QMP_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int QMP_bool_t;
#define QMP_FALSE 0
#define QMP_TRUE 1

typedef enum QMP_status {
  QMP_SUCCESS = 0,
  QMP_ERROR = 0x1001,
  QMP_NOT_INITED = 0x1002,
  QMP_RTENV_ERR = 0x1003,
  QMP_CPUINFO_ERR = 0x1004,
  QMP_NODEINFO_ERR = 0x1005,
  QMP_NOMEM_ERR = 0x1006,
  QMP_MEMSIZE_ERR = 0x1007,
  QMP_HOSTNAME_ERR = 0x1008,
  QMP_INITSVC_ERR = 0x1009,
  QMP_TOPOLOGY_EXISTS = 0x100a,
  QMP_CH_TIMEOUT = 0x100b,
  QMP_NOTSUPPORTED = 0x100c,
  QMP_SVC_BUSY = 0x100d,
  QMP_BAD_MESSAGE = 0x100e,
  QMP_INVALID_ARG = 0x100f,
  QMP_INVALID_TOPOLOGY = 0x1010,
  QMP_NONEIGHBOR_INFO = 0x1011,
  QMP_MEMSIZE_TOOBIG = 0x1012,
  QMP_BAD_MEMORY = 0x1013,
  QMP_NO_PORTS = 0x1014,
  QMP_NODE_OUTRANGE = 0x1015,
  QMP_CHDEF_ERR = 0x1016,
  QMP_MEMUSED_ERR = 0x1017,
  QMP_INVALID_OP = 0x1018,
  QMP_TIMEOUT = 0x1019,
  QMP_MAX_STATUS = 0x101a
} QMP_status_t;

typedef struct QMP_comm_struct *QMP_comm_t;
typedef struct QMP_mem_struct QMP_mem_t;
typedef struct QMP_msgmem_struct *QMP_msgmem_t;
typedef struct QMP_msghandle_struct *QMP_msghandle_t;

/* The run */

typedef enum QMP_thread_level {
  QMP_THREAD_SINGLE = 0,
  QMP_THREAD_FUNNELED = 1,
  QMP_THREAD_SERIALIZED = 2,
  QMP_THREAD_MULTIPLE = 3
} QMP_thread_level_t;

/** Collective. Starts MPI unless it is running, and takes the -qmp- options out of the arguments.
 *  `provided` is MPI's level, which the library then serves. */
QMP_status_t QMP_init_msg_passing(int *argc, char ***argv, QMP_thread_level_t required,
                                  QMP_thread_level_t *provided);

/** Whether QMP has been started, and not yet ended. */
QMP_bool_t QMP_is_initialized(void);

/** Collective. Ends MPI, whoever started it. Nothing has to be freed first. */
void QMP_finalize_msg_passing(void);

/** Prints the code, and ends the whole job with it. */
void QMP_abort(int error_code);

/** Prints the message, and then does as QMP_abort. */
void QMP_abort_string(int error_code, char *message);

/* What the command line has set up */

typedef enum QMP_ictype {
  QMP_SWITCH = 0,
  QMP_GRID = 1,
  QMP_MESH = 1,
  QMP_FATTREE = 2
} QMP_ictype_t;

/** QMP_MESH if -qmp-geom has given the allocated communicator a topology, else QMP_SWITCH. */
QMP_ictype_t QMP_get_msg_passing_type(void);

/** The axes of the allocated communicator's topology, which -qmp-geom gives; 0 without one. */
int QMP_get_allocated_number_of_dimensions(void);

/** The nodes along each axis of the allocated topology; NULL without one. */
const int *QMP_get_allocated_dimensions(void);

/** This node's coordinates in the allocated topology, which must exist. */
const int *QMP_get_allocated_coordinates(void);

/** The number of jobs that -qmp-job cuts the run into; 1 without it. */
int QMP_get_number_of_jobs(void);

/** The number of this node's job, from 0. */
int QMP_get_job_number(void);

/** The nodes of one job along each axis; NULL without both -qmp-geom and -qmp-job. */
const int *QMP_get_job_geometry(void);

/** The length of QMP_get_job_geometry; 0 if that is NULL. */
int QMP_get_number_of_job_geometry_dimensions(void);

/** The node that does the I/O of `node`: always `node` itself. */
int QMP_io_node(int node);

/** The node that leads I/O: always node 0. */
int QMP_master_io_node(void);

/* Communicators */

/** The allocated communicator, which at first has all nodes. */
QMP_comm_t QMP_comm_get_allocated(void);

/** The communicator of this job's nodes. */
QMP_comm_t QMP_comm_get_job(void);

/** The default communicator. At first it is a copy of the job's, with no topology. */
QMP_comm_t QMP_comm_get_default(void);

/** Local. Makes `comm` the allocated communicator. */
QMP_status_t QMP_comm_set_allocated(QMP_comm_t comm);

/** Local. Makes `comm` the job's communicator. */
QMP_status_t QMP_comm_set_job(QMP_comm_t comm);

/** Local. Makes `comm` the default communicator. */
QMP_status_t QMP_comm_set_default(QMP_comm_t comm);

/** Collective, as MPI_Comm_split. No colour is negative. */
QMP_status_t QMP_comm_split(QMP_comm_t comm, int color, int key, QMP_comm_t *newcomm);

/** Collective. Waits for its messages in flight. Its handles can then only be freed. */
QMP_status_t QMP_comm_free(QMP_comm_t comm);

/** How many communicators came of the split that made `comm`. */
int QMP_comm_get_number_of_colors(QMP_comm_t comm);

/** The colour that this node gave to the split that made `comm`. */
int QMP_comm_get_color(QMP_comm_t comm);

/** The key that this node gave to the split that made `comm`. */
int QMP_comm_get_key(QMP_comm_t comm);

/** The number of nodes, that is, of processes. */
int QMP_get_number_of_nodes(void);

/** This node's number, from 0. */
int QMP_get_node_number(void);

/** Whether this is node 0. */
QMP_bool_t QMP_is_primary_node(void);

/** QMP_get_number_of_nodes on `comm`. */
int QMP_comm_get_number_of_nodes(QMP_comm_t comm);

/** QMP_get_node_number on `comm`. */
int QMP_comm_get_node_number(QMP_comm_t comm);

/** QMP_is_primary_node on `comm`. */
QMP_bool_t QMP_comm_is_primary_node(QMP_comm_t comm);

/** Another name for QMP_get_mpi_comm. */
QMP_status_t QMP_get_hidden_comm(QMP_comm_t comm, void **mpi_comm);

/** Gives the address of an MPI_Comm whose ranks are the node numbers. The library sends nothing on
 *  it, and frees it with `comm`. */
QMP_status_t QMP_get_mpi_comm(QMP_comm_t comm, void **mpi_comm);

/* Topologies */

/** Collective. QMP_declare_logical_topology_map with the map of -qmp-logic-map. */
QMP_status_t QMP_declare_logical_topology(const int dims[], int ndim);

/** Collective, and once for a communicator. Arranges the nodes on a grid. Every axis is periodic,
 *  and nodes keep their numbers. `map` lists the axes from the one along which the number runs
 *  fastest; without it, that is axis 0. QMP_INVALID_ARG: `dims` does not hold the communicator's
 *  nodes. */
QMP_status_t QMP_declare_logical_topology_map(const int dims[], int ndim, const int map[],
                                              int mapdim);

/** Collective. QMP_comm_declare_logical_topology_map without a map. */
QMP_status_t QMP_comm_declare_logical_topology(QMP_comm_t comm, const int dims[], int ndim);

/** QMP_declare_logical_topology_map on `comm`. */
QMP_status_t QMP_comm_declare_logical_topology_map(QMP_comm_t comm, const int dims[], int ndim,
                                                   const int map[], int mapdim);

/** Whether there is a topology. */
QMP_bool_t QMP_logical_topology_is_declared(void);

/** The number of the topology's axes; 0 without a topology. */
int QMP_get_logical_number_of_dimensions(void);

/** The nodes along each axis; NULL without a topology. */
const int *QMP_get_logical_dimensions(void);

/** QMP_logical_topology_is_declared on `comm`. */
QMP_bool_t QMP_comm_logical_topology_is_declared(QMP_comm_t comm);

/** QMP_get_logical_number_of_dimensions on `comm`. */
int QMP_comm_get_logical_number_of_dimensions(QMP_comm_t comm);

/** QMP_get_logical_dimensions on `comm`. */
const int *QMP_comm_get_logical_dimensions(QMP_comm_t comm);

/** This node's coordinates. It needs a topology. */
const int *QMP_get_logical_coordinates(void);

/** A node's coordinates, in an array that the caller frees. It needs a topology. */
int *QMP_get_logical_coordinates_from(int node);

/** Writes a node's coordinates to `coords`. It needs a topology. */
void QMP_get_logical_coordinates_from2(int coords[], int node);

/** The node at the given coordinates. It needs a topology. */
int QMP_get_node_number_from(const int coords[]);

/** QMP_get_logical_coordinates on `comm`. */
const int *QMP_comm_get_logical_coordinates(QMP_comm_t comm);

/** QMP_get_logical_coordinates_from on `comm`. */
int *QMP_comm_get_logical_coordinates_from(QMP_comm_t comm, int node);

/** QMP_get_logical_coordinates_from2 on `comm`. */
void QMP_comm_get_logical_coordinates_from2(QMP_comm_t comm, int coords[], int node);

/** QMP_get_node_number_from on `comm`. */
int QMP_comm_get_node_number_from(QMP_comm_t comm, const int coords[]);

/** Collective. Cuts a lattice into equal blocks, and first declares a topology if there is none.
 *  QMP_ERROR: the nodes do not divide the lattice. */
QMP_status_t QMP_layout_grid(const int extents[], int ndim);

/** The extents of a node's block, after QMP_layout_grid. */
const int *QMP_get_subgrid_dimensions(void);

/** The sites in a node's block, after QMP_layout_grid. */
int QMP_get_number_of_subgrid_sites(void);

/* Memory */

#define QMP_ALIGN_ANY 0
#define QMP_ALIGN_DEFAULT 64

#define QMP_MEM_NONCACHE 1
#define QMP_MEM_COMMS 2
#define QMP_MEM_FAST 4
#define QMP_MEM_DEFAULT (QMP_MEM_COMMS | QMP_MEM_FAST)

/** QMP_allocate_aligned_memory with the default alignment. */
QMP_mem_t *QMP_allocate_memory(size_t nbytes);

/** Local. Allocates shared memory, whatever the flags, so that a message takes one copy. NULL:
 *  there is no memory. */
QMP_mem_t *QMP_allocate_aligned_memory(size_t nbytes, size_t alignment, int flags);

/** The address of the allocated memory. */
void *QMP_get_memory_pointer(QMP_mem_t *mem);

/** Local. Frees the memory; NULL is ignored. */
void QMP_free_memory(QMP_mem_t *mem);

/** Describes a message of `nbytes` contiguous bytes. They may be a GPU's, if MPI is GPU-aware.
 *  Gives NULL if there is no memory. */
QMP_msgmem_t QMP_declare_msgmem(const void *base, size_t nbytes);

/** QMP_declare_msgmem for `nblocks` blocks of `blksize` bytes, whose starts are `stride` bytes
 *  apart. */
QMP_msgmem_t QMP_declare_strided_msgmem(void *base, size_t blksize, int nblocks, ptrdiff_t stride);

/** QMP_declare_strided_msgmem for `count` arrays, which make one message. */
QMP_msgmem_t QMP_declare_strided_array_msgmem(void *base[], size_t blksize[], int nblocks[],
                                              ptrdiff_t stride[], int count);

/** QMP_declare_msgmem for `count` blocks. Block i has blocklen[i] elements of `elemsize` bytes, and
 *  starts at element index[i]. */
QMP_msgmem_t QMP_declare_indexed_msgmem(void *base, int blocklen[], int index[], int elemsize,
                                        int count);

/** Frees the description, not the buffer. Handles that were declared with it stay valid. */
void QMP_free_msgmem(QMP_msgmem_t msgmem);

/* Messages. Between two nodes they match in the order that they are started, in three streams: the
 * direct ones, those sent up an axis, and those sent down. A message may be shorter than its
 * receive. Priorities have no effect. */

/** Local. A handle that sends to `node` each time that it is started. */
QMP_msghandle_t QMP_declare_send_to(QMP_msgmem_t msgmem, int node, int priority);

/** Local. A handle that receives from `node` each time that it is started. */
QMP_msghandle_t QMP_declare_receive_from(QMP_msgmem_t msgmem, int node, int priority);

/** QMP_declare_send_to on `comm`. */
QMP_msghandle_t QMP_comm_declare_send_to(QMP_comm_t comm, QMP_msgmem_t msgmem, int node,
                                         int priority);

/** QMP_declare_receive_from on `comm`. */
QMP_msghandle_t QMP_comm_declare_receive_from(QMP_comm_t comm, QMP_msgmem_t msgmem, int node,
                                              int priority);

/** Local. A handle that sends to the next node along the axis if `dir` is positive, else to the one
 *  before. */
QMP_msghandle_t QMP_declare_send_relative(QMP_msgmem_t msgmem, int axis, int dir, int priority);

/** Local. A handle that receives from the next node along the axis if `dir` is positive, else from
 *  the one before. */
QMP_msghandle_t QMP_declare_receive_relative(QMP_msgmem_t msgmem, int axis, int dir, int priority);

/** QMP_declare_send_relative on `comm`. */
QMP_msghandle_t QMP_comm_declare_send_relative(QMP_comm_t comm, QMP_msgmem_t msgmem, int axis,
                                               int dir, int priority);

/** QMP_declare_receive_relative on `comm`. */
QMP_msghandle_t QMP_comm_declare_receive_relative(QMP_comm_t comm, QMP_msgmem_t msgmem, int axis,
                                                  int dir, int priority);

/** One handle that owns the given ones: free it alone. Multiples among them cease to exist. */
QMP_msghandle_t QMP_declare_multiple(QMP_msghandle_t handles[], int count);

/** Another name for QMP_declare_multiple. */
QMP_msghandle_t QMP_declare_send_recv_pairs(QMP_msghandle_t handles[], int count);

/** Frees the handle. If that is in flight, it waits first. */
void QMP_free_msghandle(QMP_msghandle_t handle);

/** Gives a handle that is not in flight a new `base`. */
QMP_status_t QMP_change_address(QMP_msghandle_t handle, void *base);

/** QMP_change_address with a base for each of the handle's messages. */
QMP_status_t QMP_change_address_multiple(QMP_msghandle_t handle, void *base[], int count);

typedef enum QMP_clear_to_send {
  QMP_CTS_DISABLED = -1,
  QMP_CTS_NOT_READY = 0,
  QMP_CTS_READY = 1
} QMP_clear_to_send_t;

/** A hint that the library does not need. */
QMP_status_t QMP_clear_to_send(QMP_msghandle_t handle, QMP_clear_to_send_t state);

/** Starts the handle's messages. Leave the buffers alone until a wait returns, or QMP_is_complete
 *  gives QMP_TRUE. */
QMP_status_t QMP_start(QMP_msghandle_t handle);

/** Waits for the handle's messages to end. */
QMP_status_t QMP_wait(QMP_msghandle_t handle);

/** Waits for the messages of all the handles to end. */
QMP_status_t QMP_wait_all(QMP_msghandle_t handles[], int count);

/** Whether the handle's messages have ended. It does not wait. */
QMP_bool_t QMP_is_complete(QMP_msghandle_t handle);

/* Collectives. Reductions work in place, and give every node the same bits. */

/** Collective. Returns once every node has called it. */
QMP_status_t QMP_barrier(void);

/** QMP_barrier on `comm`. */
QMP_status_t QMP_comm_barrier(QMP_comm_t comm);

/** Collective. Copies the buffer from node 0 to all others. */
QMP_status_t QMP_broadcast(void *buffer, size_t nbytes);

/** QMP_broadcast on `comm`. */
QMP_status_t QMP_comm_broadcast(QMP_comm_t comm, void *buffer, size_t nbytes);

/** Collective. Sends a block of `nbytes` to each node, and receives one from each. */
QMP_status_t QMP_comm_alltoall(QMP_comm_t comm, char *received, char *sent, int nbytes);

/** Collective. Sums an int over all nodes. */
QMP_status_t QMP_sum_int(int *value);

/** Collective. Sums a uint64_t over all nodes. */
QMP_status_t QMP_sum_uint64_t(uint64_t *value);

/** Collective. Sums a float over all nodes, in double precision. */
QMP_status_t QMP_sum_float(float *value);

/** Collective. Sums a double over all nodes. */
QMP_status_t QMP_sum_double(double *value);

/** Collective. Sums a double over all nodes, as a long double. */
QMP_status_t QMP_sum_double_extended(double *value);

/** Collective. Sums a long double over all nodes. */
QMP_status_t QMP_sum_long_double(long double *value);

/** Collective. Sums each of `count` floats over all nodes, in single precision. */
QMP_status_t QMP_sum_float_array(float values[], int count);

/** Collective. Sums each of `count` doubles over all nodes. */
QMP_status_t QMP_sum_double_array(double values[], int count);

/** Collective. Sums each of `count` long doubles over all nodes. */
QMP_status_t QMP_sum_long_double_array(long double values[], int count);

/** Collective. The greatest of all nodes' floats. */
QMP_status_t QMP_max_float(float *value);

/** Collective. The greatest of all nodes' doubles. */
QMP_status_t QMP_max_double(double *value);

/** Collective. The least of all nodes' floats. */
QMP_status_t QMP_min_float(float *value);

/** Collective. The least of all nodes' doubles. */
QMP_status_t QMP_min_double(double *value);

/** Collective. The bitwise exclusive or of all nodes' values. */
QMP_status_t QMP_xor_ulong(unsigned long *value);

/** QMP_sum_int on `comm`. */
QMP_status_t QMP_comm_sum_int(QMP_comm_t comm, int *value);

/** QMP_sum_uint64_t on `comm`. */
QMP_status_t QMP_comm_sum_uint64_t(QMP_comm_t comm, uint64_t *value);

/** QMP_sum_float on `comm`. */
QMP_status_t QMP_comm_sum_float(QMP_comm_t comm, float *value);

/** QMP_sum_double on `comm`. */
QMP_status_t QMP_comm_sum_double(QMP_comm_t comm, double *value);

/** QMP_sum_double_extended on `comm`. */
QMP_status_t QMP_comm_sum_double_extended(QMP_comm_t comm, double *value);

/** QMP_sum_long_double on `comm`. */
QMP_status_t QMP_comm_sum_long_double(QMP_comm_t comm, long double *value);

/** QMP_sum_float_array on `comm`. */
QMP_status_t QMP_comm_sum_float_array(QMP_comm_t comm, float values[], int count);

/** QMP_sum_double_array on `comm`. */
QMP_status_t QMP_comm_sum_double_array(QMP_comm_t comm, double values[], int count);

/** QMP_sum_long_double_array on `comm`. */
QMP_status_t QMP_comm_sum_long_double_array(QMP_comm_t comm, long double values[], int count);

/** QMP_max_float on `comm`. */
QMP_status_t QMP_comm_max_float(QMP_comm_t comm, float *value);

/** QMP_max_double on `comm`. */
QMP_status_t QMP_comm_max_double(QMP_comm_t comm, double *value);

/** QMP_min_float on `comm`. */
QMP_status_t QMP_comm_min_float(QMP_comm_t comm, float *value);

/** QMP_min_double on `comm`. */
QMP_status_t QMP_comm_min_double(QMP_comm_t comm, double *value);

/** QMP_xor_ulong on `comm`. */
QMP_status_t QMP_comm_xor_ulong(QMP_comm_t comm, unsigned long *value);

/** Combines two whole buffers into the first, and leaves the second as it is. It must be
 *  associative and commutative. */
typedef void (*QMP_binary_func)(void *inout, void *in);

/** Collective. Combines all nodes' buffers by the program's function. */
QMP_status_t QMP_binary_reduction(void *buffer, size_t nbytes, QMP_binary_func combine);

/** QMP_binary_reduction on `comm`. */
QMP_status_t QMP_comm_binary_reduction(QMP_comm_t comm, void *buffer, size_t nbytes,
                                       QMP_binary_func combine);

/* Errors, printing and time */

/** A status in words. */
const char *QMP_error_string(QMP_status_t status);

/** The status of the handle; or with NULL, of this thread's last call that returned no handle or
 *  memory. */
QMP_status_t QMP_get_error_number(QMP_msghandle_t handle);

/** QMP_get_error_number in words. */
const char *QMP_get_error_string(QMP_msghandle_t handle);

/** Writes a line to stdout that starts with the node's number and host. */
int QMP_printf(const char *format, ...);

/** QMP_printf to `stream`. */
int QMP_fprintf(FILE *stream, const char *format, ...);

/** QMP_printf, with the line marked "info". */
int QMP_info(const char *format, ...);

/** QMP_printf to stderr, with the line marked "error". It does not end the job. */
int QMP_error(const char *format, ...);

/** Keeps a level, which has no effect, and returns the one before. */
int QMP_verbose(int level);

/** Keeps a level, which has no effect, and returns the one before. */
int QMP_profcontrol(int level);

/** Seconds on a steady clock. */
double QMP_time(void);

/** Seconds in which any thread was in a collective, or declared, started, tested, waited for or
 *  freed a message. The timer starts at the first call of this or of QMP_reset_total_qmp_time, or
 *  with QMP if LATCOMM_STATS is on. */
double QMP_get_total_qmp_time(void);

/** Sets QMP_get_total_qmp_time to 0. */
void QMP_reset_total_qmp_time(void);

/** The API's version and latcomm's, as in "2.5.3+latcomm-0.3.0". */
const char *QMP_version_str(void);

/** The API's version as one number. */
int QMP_version_int(void);

/* QMP's own examples use it. NOLINTNEXTLINE(bugprone-reserved-identifier) */
#define _QMP_UNUSED_ARGUMENT(name) ((void)(name))

#ifdef __cplusplus
}
#endif

#endif

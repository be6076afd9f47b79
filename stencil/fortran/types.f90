!> The constants, handles and descriptions of the C headers, under the same names. Arrays over axes
!> start at 0, so that an index is an axis. Each member starts as zero, the safe default.
module latcomm_types
  use, intrinsic :: iso_c_binding
  implicit none

  integer(c_int), parameter :: LAT_MAX_DIMS = 8, LAT_ALL_AXES = -1, LAT_MAX_TAG = 32767, &
                               LAT_BOSS = 0, LAT_NO_DEPTH = -1, LAT_MAX_ARRAYS = 256
  integer, parameter, private :: last = LAT_MAX_DIMS - 1

  !> Statuses. lat_last_error describes any but the first.
  enum, bind(c)
    enumerator :: LAT_OK = 0, LAT_ERR_ARGUMENT, LAT_ERR_MISMATCH, LAT_ERR_STATE, LAT_ERR_MEMORY, &
                  LAT_ERR_MPI, LAT_ERR_LIMIT, LAT_ERR_IO, LAT_ERR_CHECK, LAT_ERR_DEVICE
  end enum
  !> Element types: real, complex, integer and unsigned, with the bits of one number.
  enum, bind(c)
    enumerator :: LAT_F64 = 1, LAT_F32, LAT_COMPLEX_F64, LAT_COMPLEX_F32, LAT_I32, LAT_I64, &
                  LAT_U32, LAT_U64, LAT_BYTE, LAT_LONG_DOUBLE
  end enum
  !> The operations of reductions and reverse halos.
  enum, bind(c)
    enumerator :: LAT_SUM = 1, LAT_MIN, LAT_MAX, LAT_XOR, LAT_PRODUCT, LAT_BIT_AND, LAT_BIT_OR, &
                  LAT_LOGICAL_AND, LAT_LOGICAL_OR
  end enum
  !> The values of a grid's setting. The first leaves it to the environment variable.
  enum, bind(c)
    enumerator :: LAT_DEFAULT = 0, LAT_ON, LAT_OFF
  end enum
  !> The parity of the sum of a site's global coordinates.
  enum, bind(c)
    enumerator :: LAT_BOTH_PARITIES = 0, LAT_EVEN, LAT_ODD
  end enum
  !> A halo's shape: faces, edges and corners, or faces alone.
  enum, bind(c)
    enumerator :: LAT_BOX = 0, LAT_STAR
  end enum
  !> The order in which a phase delivers its messages: by rank, or as they come.
  enum, bind(c)
    enumerator :: LAT_SENDER_ORDER = 0, LAT_ARRIVAL_ORDER
  end enum
  !> Boundary rules. The formulas are for the first low ghost, `u(0)`, of sites that start at 1.
  enum, bind(c)
    enumerator :: LAT_EDGE_DEFAULT = 0 !< left alone on an open axis, and wrapped on a periodic one
    enumerator :: LAT_EDGE_CONSTANT !< `u(0) = value`
    enumerator :: LAT_EDGE_EVEN_FACE !< `u(0) = u(1)`
    enumerator :: LAT_EDGE_ODD_FACE !< `u(0) = 2*value - u(1)`
    enumerator :: LAT_EDGE_EVEN_VERTEX !< `u(0) = u(2)`
    enumerator :: LAT_EDGE_ODD_VERTEX !< `u(0) = 2*value - u(2)`
    enumerator :: LAT_EDGE_USER !< the program sets them, and the halo passes them on to corners
    enumerator :: LAT_EDGE_PHASE !< `u(0) = value*u(n) + jump`, on a periodic axis
    enumerator :: LAT_EDGE_GRADIENT_FACE !< `u(0) = u(1) - value`
    enumerator :: LAT_EDGE_GRADIENT_VERTEX !< `u(0) = u(2) - 2*value`
    enumerator :: LAT_EDGE_NEAREST !< every layer gets `u(1)`
  end enum
  !> What a file is opened for.
  enum, bind(c)
    enumerator :: LAT_FILE_READ = 0, LAT_FILE_REPLACE, LAT_FILE_UPDATE, LAT_FILE_APPEND
  end enum
  !> The byte order of the numbers in a file.
  enum, bind(c)
    enumerator :: LAT_NATIVE_ENDIAN = 0, LAT_LITTLE_ENDIAN, LAT_BIG_ENDIAN
  end enum

  ! Linux's 64-bit ABIs pass a struct of one pointer as they pass the pointer, so that these go
  ! straight to the C functions.

  !> The ranks of a communicator, arranged along axes. lat_grid_create makes one.
  type, bind(c) :: lat_grid
    type(c_ptr) :: handle = c_null_ptr
  end type
  !> Something that was begun, for lat_wait or lat_test.
  type, bind(c) :: lat_request
    type(c_ptr) :: handle = c_null_ptr
  end type
  !> Exchanges whose senders are not known beforehand. lat_phase_create makes one.
  type, bind(c) :: lat_phase
    type(c_ptr) :: handle = c_null_ptr
  end type
  !> A global lattice, cut into a block for each rank. lat_domain_create makes one.
  type, bind(c) :: lat_domain
    type(c_ptr) :: handle = c_null_ptr
  end type
  !> A GPU, or another device with memory of its own. lat_device_openmp gives one.
  type, bind(c) :: lat_device
    type(c_ptr) :: handle = c_null_ptr
  end type
  !> An array over a domain, with ghosts. lat_field_wrap and lat_field_create make one.
  type, bind(c) :: lat_field
    type(c_ptr) :: handle = c_null_ptr
  end type
  !> A plan that fills ghosts. lat_halo_create makes one.
  type, bind(c) :: lat_halo
    type(c_ptr) :: handle = c_null_ptr
  end type
  !> A plan that copies one field to another. lat_transfer_create makes one.
  type, bind(c) :: lat_transfer
    type(c_ptr) :: handle = c_null_ptr
  end type
  !> A file that all ranks of a grid have open. lat_file_open gives one.
  type, bind(c) :: lat_file
    type(c_ptr) :: handle = c_null_ptr
  end type

  !> Describes a grid. A setting that is left at 0 is as its environment variable says.
  type, bind(c) :: lat_grid_desc
    integer(c_int) :: ndims = 0 !< the number of axes
    integer(c_int) :: ranks(0:last) = 0 !< along each axis; 0 lets the library choose
    logical(c_bool) :: periodic(0:last) = .false. !< whether each axis wraps round
    integer(c_int64_t) :: extent(0:last) = 0 !< optional: the global sites, to guide the choice
    logical(c_bool) :: reorder = .false. !< renumber the ranks, so that nodes get compact blocks
    integer(c_int) :: multiple(0:last) = 0 !< choose equal blocks that are multiples of this
    integer(c_int) :: shm = 0 !< `LATCOMM_SHM`: use shared memory within a node
    integer(c_int) :: node_size = 0 !< `LATCOMM_NODE_SIZE`: treat so many ranks as a node
    integer(c_int) :: tune = 0 !< `LATCOMM_TUNE`: time the ways to send, and keep the fastest
    integer(c_int) :: check = 0 !< `LATCOMM_CHECK`: look for corrupt data and unmatched calls
    integer(c_int) :: stats = 0 !< `LATCOMM_STATS`: time plans and exchanges
    integer(c_int) :: report = 0 !< `LATCOMM_REPORT`: print those times at the end
    real(c_double) :: stall_seconds = 0 !< `LATCOMM_STALL`: report a wait that lasts this long
    type(c_ptr) :: trace_folder = c_null_ptr !< `LATCOMM_TRACE`, as a C string
    integer(c_int) :: gpu_aware_mpi = 0 !< `LATCOMM_GPU_AWARE_MPI`: give MPI a device's addresses
  end type

  !> What a request received.
  type, bind(c) :: lat_message_info
    integer(c_int) :: source = 0 !< `MPI_PROC_NULL` if there was nothing to receive
    integer(c_int) :: tag = 0 !< of the message
    integer(c_size_t) :: count = 0 !< the bytes of an exchange
  end type

  !> Describes a lat_phase.
  type, bind(c) :: lat_phase_desc
    integer(c_int) :: delivery = 0 !< `LAT_SENDER_ORDER` or `LAT_ARRIVAL_ORDER`
  end type

  !> A sum that has not been rounded. It starts empty, may be copied, and needs no release.
  type, bind(c) :: lat_accumulator
    integer(c_int64_t) :: words(144) = 0 !< the library's own
  end type

  !> Describes a domain.
  type, bind(c) :: lat_domain_desc
    integer(c_int64_t) :: extent(0:last) = 0 !< the global sites along each axis
    type(c_ptr) :: counts(0:last) = c_null_ptr !< as in C; lat_domain_create takes plain arrays
    integer(c_int) :: multiple(0:last) = 0 !< every rank's count is a multiple of this
  end type

  !> Describes a field. lat_field_wrap takes the type, components, data and strides from its array.
  type, bind(c) :: lat_field_desc
    integer(c_int) :: type = 0 !< of the elements, such as `LAT_F64`
    integer(c_int) :: components = 0 !< the elements of a site; 0 means 1
    logical(c_bool) :: planar = .false. !< components come last, `u(i,j,k,c)`, and not first
    integer(c_int) :: ghost_low(0:last) = 0 !< the layers of ghosts below the owned sites
    integer(c_int) :: ghost_high(0:last) = 0 !< the layers above them
    type(c_ptr) :: data = c_null_ptr !< the address of the array's first element
    integer(c_int64_t) :: stride(0:last) = 0 !< in elements; all 0 means dense, axis 0 fastest
    integer(c_int64_t) :: component_stride = 0 !< goes with `stride`, for a planar field
    logical(c_bool) :: staggered(0:last) = .false. !< values lie between cells: one more a rank
    integer(c_int) :: parity = 0 !< store only the `LAT_EVEN` or the `LAT_ODD` sites
    logical(c_bool) :: layout_only = .false. !< it has no array, and its plans are given arrays
    type(lat_device) :: device = lat_device() !< where the arrays lie; by default, on the host
  end type

  !> The global sites `start + i*step`, for `i` from 0 to `count - 1`. By default, all sites.
  type, bind(c) :: lat_region
    integer(c_int64_t) :: start(0:last) = 0 !< counted from 0
    integer(c_int64_t) :: count(0:last) = 0 !< 0 means as many as fit
    integer(c_int64_t) :: step(0:last) = 0 !< 0 means 1; it may be negative
  end type

  !> Which sites of a field a file holds, and in what form.
  type, bind(c) :: lat_file_part
    type(lat_region) :: region = lat_region() !< the sites
    integer(c_int) :: type = 0 !< the field's other precision; 0 means its own
    integer(c_int) :: order = 0 !< of the bytes, such as `LAT_BIG_ENDIAN`
  end type

  !> What the ghosts past one edge of the global lattice get.
  type, bind(c) :: lat_edge
    integer(c_int) :: rule = 0 !< such as `LAT_EDGE_EVEN_FACE`
    real(c_double) :: value = 0 !< the wall's value, the rise from site to site, or the phase
    real(c_double) :: imaginary = 0 !< the imaginary part of `value`, for a complex field
    integer(c_int64_t) :: shift(0:last) = 0 !< moves the source along other, periodic axes
    logical(c_bool) :: mirror(0:last) = .false. !< mirrors it along them, before the shift
    type(c_ptr) :: per_component = c_null_ptr !< as in C; lat_part_lists takes a plain array
    real(c_double) :: jump = 0 !< for `LAT_EDGE_PHASE`: added after the factor, at each wrap
  end type

  !> A list of components, as C takes it. lat_part_lists takes a plain array.
  type, bind(c) :: lat_components
    type(c_ptr) :: list = c_null_ptr !< ascending, and counted from 0
    integer(c_int) :: count = 0 !< 0 means all components
  end type

  !> An offset of a stencil, as C takes it. lat_part_lists takes a plain array.
  type, bind(c) :: lat_offset
    integer(c_int) :: along(0:last) = 0 !< in sites, along each axis
  end type

  !> What a halo exchanges of one field. Low and high name the side of the ghosts that are filled.
  type, bind(c) :: lat_part
    integer(c_int) :: depth_low(0:last) = 0 !< layers to fill; 0 means all, `LAT_NO_DEPTH` none
    integer(c_int) :: depth_high(0:last) = 0 !< the same on the high side
    type(lat_components) :: components_low(0:last) = lat_components() !< see lat_part_lists
    type(lat_components) :: components_high(0:last) = lat_components() !< see lat_part_lists
    type(c_ptr) :: offsets = c_null_ptr !< see lat_part_lists
    integer(c_int) :: offset_count = 0 !< goes with `offsets`
    integer(c_int) :: parity = 0 !< fill only the `LAT_EVEN` or the `LAT_ODD` ghosts
    type(lat_edge) :: edge_low(0:last) = lat_edge() !< the boundary rule at each low edge
    type(lat_edge) :: edge_high(0:last) = lat_edge() !< and at each high edge
    logical(c_bool) :: as_float = .false. !< send double precision as single
  end type

  !> Describes a halo. Leave the pointers null: lat_halo_create takes those as arguments.
  type, bind(c) :: lat_halo_desc
    type(c_ptr) :: fields = c_null_ptr
    integer(c_int) :: field_count = 0
    integer(c_int) :: shape = 0 !< `LAT_BOX` or `LAT_STAR`
    type(c_ptr) :: parts = c_null_ptr
    integer(c_int) :: threads = 0 !< that share large copies, if the program uses OpenMP
    type(c_ptr) :: name = c_null_ptr
  end type

  !> A box of sites. It is C's lat_box, which Fortran could not tell from `LAT_BOX`.
  type, bind(c) :: lat_site_box
    integer(c_int64_t) :: start(0:last) = 0 !< 0 is the rank's first owned site
    integer(c_int64_t) :: count(0:last) = 0 !< the sites along each axis
  end type

  !> Which owned sites may be worked on while a halo is in flight.
  type, bind(c) :: lat_overlap
    type(lat_site_box) :: interior !< a stencil reads no ghosts here
    type(lat_site_box) :: rim(2*LAT_MAX_DIMS) !< the other owned sites, each once
    integer(c_int) :: rim_count = 0 !< how many boxes of `rim` are in use
    type(lat_site_box) :: writable !< these sites are not sent, and may be written
  end type

  !> Describes a transfer, which sets `to(x) = from(x + shift)` for the owned sites of `to`.
  type, bind(c) :: lat_transfer_desc
    type(lat_field) :: from = lat_field() !< left null on a rank that is not in its grid
    type(lat_field) :: to = lat_field() !< likewise
    integer(c_int64_t) :: shift(0:last) = 0 !< it wraps where the grid of `from` is periodic
    integer(c_int) :: threads = 0 !< that share large copies, if the program uses OpenMP
    type(c_ptr) :: name = c_null_ptr !< as in C; lat_transfer_create takes a character string
    type(lat_region) :: from_region = lat_region() !< the sites that are read
    type(lat_region) :: to_region = lat_region() !< the sites that are written: as many
    type(lat_grid) :: grid = lat_grid() !< all ranks of both fields; by default, the larger grid
    integer(c_int) :: array_count = 0 !< how many arrays each run moves, up to 8; 0 means 1
  end type
end module

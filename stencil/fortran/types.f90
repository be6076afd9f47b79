!> The constants, handles and descriptions of the C headers, under the same names. Arrays over axes
!> start at 0, so that an index is an axis. Each member starts as zero, the safe default.
module latcomm_types
  use, intrinsic :: iso_c_binding
  implicit none

  integer(c_int), parameter :: LAT_MAX_DIMS = 8, LAT_ALL_AXES = -1, LAT_MAX_TAG = 32767, &
                               LAT_BOSS = 0, LAT_NO_DEPTH = -1, LAT_MAX_ARRAYS = 256
  integer, parameter, private :: last = LAT_MAX_DIMS - 1

  enum, bind(c)
    enumerator :: LAT_OK = 0, LAT_ERR_ARGUMENT, LAT_ERR_MISMATCH, LAT_ERR_STATE, LAT_ERR_MEMORY, &
                  LAT_ERR_MPI, LAT_ERR_LIMIT, LAT_ERR_IO, LAT_ERR_CHECK, LAT_ERR_DEVICE
    enumerator :: LAT_F64 = 1, LAT_F32, LAT_COMPLEX_F64, LAT_COMPLEX_F32, LAT_I32, LAT_I64, &
                  LAT_U32, LAT_U64, LAT_BYTE, LAT_LONG_DOUBLE
    enumerator :: LAT_SUM = 1, LAT_MIN, LAT_MAX, LAT_XOR, LAT_PRODUCT, LAT_BIT_AND, LAT_BIT_OR, &
                  LAT_LOGICAL_AND, LAT_LOGICAL_OR
    enumerator :: LAT_DEFAULT = 0, LAT_ON, LAT_OFF
    enumerator :: LAT_BOTH_PARITIES = 0, LAT_EVEN, LAT_ODD
    enumerator :: LAT_BOX = 0, LAT_STAR
    enumerator :: LAT_SENDER_ORDER = 0, LAT_ARRIVAL_ORDER
    enumerator :: LAT_EDGE_DEFAULT = 0, LAT_EDGE_CONSTANT, LAT_EDGE_EVEN_FACE, LAT_EDGE_ODD_FACE, &
                  LAT_EDGE_EVEN_VERTEX, LAT_EDGE_ODD_VERTEX, LAT_EDGE_USER, LAT_EDGE_PHASE, &
                  LAT_EDGE_GRADIENT_FACE, LAT_EDGE_GRADIENT_VERTEX, LAT_EDGE_NEAREST
    enumerator :: LAT_FILE_READ = 0, LAT_FILE_REPLACE, LAT_FILE_UPDATE, LAT_FILE_APPEND
    enumerator :: LAT_NATIVE_ENDIAN = 0, LAT_LITTLE_ENDIAN, LAT_BIG_ENDIAN
  end enum

  ! Linux's 64-bit ABIs pass a struct of one pointer as they pass the pointer, so that these go
  ! straight to the C functions.
  type, bind(c) :: lat_grid
    type(c_ptr) :: handle = c_null_ptr
  end type
  type, bind(c) :: lat_request
    type(c_ptr) :: handle = c_null_ptr
  end type
  type, bind(c) :: lat_phase
    type(c_ptr) :: handle = c_null_ptr
  end type
  type, bind(c) :: lat_domain
    type(c_ptr) :: handle = c_null_ptr
  end type
  type, bind(c) :: lat_device
    type(c_ptr) :: handle = c_null_ptr
  end type
  type, bind(c) :: lat_field
    type(c_ptr) :: handle = c_null_ptr
  end type
  type, bind(c) :: lat_halo
    type(c_ptr) :: handle = c_null_ptr
  end type
  type, bind(c) :: lat_transfer
    type(c_ptr) :: handle = c_null_ptr
  end type
  type, bind(c) :: lat_file
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(c) :: lat_grid_desc
    integer(c_int) :: ndims = 0, ranks(0:last) = 0
    logical(c_bool) :: periodic(0:last) = .false.
    integer(c_int64_t) :: extent(0:last) = 0
    logical(c_bool) :: reorder = .false.
    integer(c_int) :: multiple(0:last) = 0
    integer(c_int) :: shm = 0, node_size = 0, tune = 0, check = 0, stats = 0, report = 0
    real(c_double) :: stall_seconds = 0
    type(c_ptr) :: trace_folder = c_null_ptr
    integer(c_int) :: gpu_aware_mpi = 0
  end type

  type, bind(c) :: lat_message_info
    integer(c_int) :: source = 0, tag = 0
    integer(c_size_t) :: count = 0
  end type

  type, bind(c) :: lat_phase_desc
    integer(c_int) :: delivery = 0
  end type

  type, bind(c) :: lat_accumulator
    integer(c_int64_t) :: words(144) = 0
  end type

  type, bind(c) :: lat_domain_desc
    integer(c_int64_t) :: extent(0:last) = 0
    type(c_ptr) :: counts(0:last) = c_null_ptr
    integer(c_int) :: multiple(0:last) = 0
  end type

  type, bind(c) :: lat_field_desc
    integer(c_int) :: type = 0, components = 0
    logical(c_bool) :: planar = .false.
    integer(c_int) :: ghost_low(0:last) = 0, ghost_high(0:last) = 0
    type(c_ptr) :: data = c_null_ptr
    integer(c_int64_t) :: stride(0:last) = 0, component_stride = 0
    logical(c_bool) :: staggered(0:last) = .false.
    integer(c_int) :: parity = 0
    logical(c_bool) :: layout_only = .false.
    type(lat_device) :: device = lat_device()
  end type

  type, bind(c) :: lat_region
    integer(c_int64_t) :: start(0:last) = 0, count(0:last) = 0, step(0:last) = 0
  end type

  type, bind(c) :: lat_file_part
    type(lat_region) :: region = lat_region()
    integer(c_int) :: type = 0, order = 0
  end type

  type, bind(c) :: lat_edge
    integer(c_int) :: rule = 0
    real(c_double) :: value = 0, imaginary = 0
    integer(c_int64_t) :: shift(0:last) = 0
    logical(c_bool) :: mirror(0:last) = .false.
    type(c_ptr) :: per_component = c_null_ptr
    real(c_double) :: jump = 0
  end type

  type, bind(c) :: lat_components
    type(c_ptr) :: list = c_null_ptr
    integer(c_int) :: count = 0
  end type

  type, bind(c) :: lat_offset
    integer(c_int) :: along(0:last) = 0
  end type

  type, bind(c) :: lat_part
    integer(c_int) :: depth_low(0:last) = 0, depth_high(0:last) = 0
    type(lat_components) :: components_low(0:last) = lat_components(), &
                            components_high(0:last) = lat_components()
    type(c_ptr) :: offsets = c_null_ptr
    integer(c_int) :: offset_count = 0, parity = 0
    type(lat_edge) :: edge_low(0:last) = lat_edge(), edge_high(0:last) = lat_edge()
    logical(c_bool) :: as_float = .false.
  end type

  type, bind(c) :: lat_halo_desc
    type(c_ptr) :: fields = c_null_ptr
    integer(c_int) :: field_count = 0, shape = 0
    type(c_ptr) :: parts = c_null_ptr
    integer(c_int) :: threads = 0
    type(c_ptr) :: name = c_null_ptr
  end type

  !> C's lat_box, which Fortran could not tell from LAT_BOX.
  type, bind(c) :: lat_site_box
    integer(c_int64_t) :: start(0:last) = 0, count(0:last) = 0
  end type

  type, bind(c) :: lat_overlap
    type(lat_site_box) :: interior, rim(2*LAT_MAX_DIMS)
    integer(c_int) :: rim_count = 0
    type(lat_site_box) :: writable
  end type

  type, bind(c) :: lat_transfer_desc
    type(lat_field) :: from = lat_field(), to = lat_field()
    integer(c_int64_t) :: shift(0:last) = 0
    integer(c_int) :: threads = 0
    type(c_ptr) :: name = c_null_ptr
    type(lat_region) :: from_region = lat_region(), to_region = lat_region()
    type(lat_grid) :: grid = lat_grid()
    integer(c_int) :: array_count = 0
  end type
end module

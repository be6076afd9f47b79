!> Starting MPI, and grids of ranks.
module latcomm_grids
  use latcomm_types
  implicit none
  private
  public :: lat_init, lat_finalize, lat_grid_create, lat_grid_adopt, lat_grid_split, lat_grid_dup, &
            lat_grid_destroy, lat_grid_comm, lat_grid_rank, lat_grid_size, lat_grid_ndims, &
            lat_grid_is_boss, lat_shifted_ranks, lat_grid_rank_at, lat_grid_coords_of, &
            lat_grid_node_count, lat_grid_node_rank, lat_grid_node_size, lat_alloc, lat_free, &
            lat_alloc_local, lat_free_local

  !> As the MPI standard declares it. To Fortran, interoperable types that are declared alike are
  !> one type, so this is mpi_f08's, and no MPI module of this compiler's is needed.
  type, bind(c) :: MPI_Comm
    integer(c_int) :: MPI_VAL
  end type

  interface lat_grid_create
    integer(c_int) function create_on_f08(comm, desc, grid) bind(c, name='lat_fortran_grid_create')
      import
      type(MPI_Comm), intent(in) :: comm
      type(lat_grid_desc), intent(in) :: desc
      type(lat_grid), intent(out) :: grid
    end function
  end interface

  interface lat_grid_adopt
    integer(c_int) function adopt_f08(cartesian, grid, settings) &
        bind(c, name='lat_fortran_grid_adopt')
      import
      type(MPI_Comm), intent(in) :: cartesian
      type(lat_grid), intent(out) :: grid
      type(lat_grid_desc), intent(in), optional :: settings
    end function
  end interface

  interface
    integer(c_int) function c_init(argc, argv) bind(c, name='lat_init')
      import
      type(c_ptr), value :: argc, argv
    end function
    integer(c_int) function lat_finalize() bind(c)
      import
    end function
    !> Axes past the end of `ranks` stay whole.
    integer(c_int) function lat_grid_split(grid, ranks, part, index) &
        bind(c, name='lat_fortran_grid_split')
      import
      type(lat_grid), value :: grid
      type(*), intent(in) :: ranks(:)
      type(lat_grid), intent(out) :: part
      type(*), intent(inout), optional :: index(..)
    end function
    integer(c_int) function lat_grid_dup(grid, copy) bind(c)
      import
      type(lat_grid), value :: grid
      type(lat_grid), intent(out) :: copy
    end function
    integer(c_int) function lat_grid_destroy(grid) bind(c)
      import
      type(lat_grid), intent(inout) :: grid
    end function
    integer(c_int) function c_grid_comm(grid) bind(c, name='lat_fortran_grid_comm')
      import
      type(lat_grid), value :: grid
    end function
    integer(c_int) function lat_shifted_ranks(grid, axis, shift, source, dest) &
        bind(c, name='lat_fortran_shifted_ranks')
      import
      type(lat_grid), value :: grid
      type(*), intent(in) :: axis(..), shift(..)
      type(*), intent(inout) :: source(..), dest(..)
    end function
    integer(c_int) function lat_grid_rank_at(grid, coords, rank) &
        bind(c, name='lat_fortran_grid_rank_at')
      import
      type(lat_grid), value :: grid
      type(*), intent(in) :: coords(..)
      type(*), intent(inout) :: rank(..)
    end function
    integer(c_int) function lat_grid_coords_of(grid, rank, coords) &
        bind(c, name='lat_fortran_grid_coords_of')
      import
      type(lat_grid), value :: grid
      type(*), intent(in) :: rank(..)
      type(*), intent(inout) :: coords(..)
    end function
    integer(c_int) function lat_alloc(grid, bytes, memory) bind(c)
      import
      type(lat_grid), value :: grid
      integer(c_size_t), value :: bytes
      type(c_ptr), intent(out) :: memory
    end function
    integer(c_int) function lat_free(grid, memory) bind(c)
      import
      type(lat_grid), value :: grid
      type(c_ptr), value :: memory
    end function
    integer(c_int) function lat_alloc_local(bytes, memory) bind(c)
      import
      integer(c_size_t), value :: bytes
      type(c_ptr), intent(out) :: memory
    end function
    integer(c_int) function lat_free_local(memory) bind(c)
      import
      type(c_ptr), value :: memory
    end function
    pure integer(c_int) function lat_grid_rank(grid) bind(c)
      import
      type(lat_grid), value :: grid
    end function
    pure integer(c_int) function lat_grid_size(grid) bind(c)
      import
      type(lat_grid), value :: grid
    end function
    pure integer(c_int) function lat_grid_ndims(grid) bind(c)
      import
      type(lat_grid), value :: grid
    end function
    pure logical(c_bool) function lat_grid_is_boss(grid) bind(c)
      import
      type(lat_grid), value :: grid
    end function
    pure integer(c_int) function lat_grid_node_count(grid) bind(c)
      import
      type(lat_grid), value :: grid
    end function
    pure integer(c_int) function lat_grid_node_rank(grid) bind(c)
      import
      type(lat_grid), value :: grid
    end function
    pure integer(c_int) function lat_grid_node_size(grid) bind(c)
      import
      type(lat_grid), value :: grid
    end function
  end interface

contains

  integer(c_int) function lat_init()
    lat_init = c_init(c_null_ptr, c_null_ptr)
  end function

  !> For `use mpi`, take the result's MPI_VAL.
  function lat_grid_comm(grid) result(comm)
    type(lat_grid), intent(in) :: grid
    type(MPI_Comm) :: comm
    comm%MPI_VAL = c_grid_comm(grid)
  end function
end module

!> Starting MPI, and grids of ranks.
module latcomm_grids
  use latcomm_types
  implicit none
  private
  public :: lat_init, lat_finalize, lat_grid_create, lat_grid_adopt, lat_grid_sub, &
            lat_grid_split, lat_grid_dup, lat_grid_destroy, lat_grid_comm, lat_grid_rank, &
            lat_grid_size, lat_grid_ndims, lat_grid_ranks, lat_grid_coord, lat_grid_periodic, &
            lat_grid_is_boss, lat_shifted_ranks, lat_grid_rank_at, lat_grid_coords_of, &
            lat_grid_node_count, lat_grid_node_rank, lat_grid_node_size, lat_grid_on_my_node, &
            lat_grid_insert_axis, lat_alloc, lat_free, lat_alloc_local, lat_free_local

  interface lat_grid_create
    integer(c_int) function create_on_integer(comm, desc, grid) &
        bind(c, name='lat_fortran_grid_create')
      import
      integer(c_int), value :: comm
      type(lat_grid_desc), intent(in) :: desc
      type(lat_grid), intent(out) :: grid
    end function
    module procedure create_on_f08
  end interface

  interface lat_grid_adopt
    integer(c_int) function adopt_integer(cartesian, grid, settings) &
        bind(c, name='lat_fortran_grid_adopt')
      import
      integer(c_int), value :: cartesian
      type(lat_grid), intent(out) :: grid
      type(lat_grid_desc), intent(in), optional :: settings
    end function
    module procedure adopt_f08
  end interface

  interface
    integer(c_int) function c_init(argc, argv) bind(c, name='lat_init')
      import
      type(c_ptr), value :: argc, argv
    end function
    integer(c_int) function lat_finalize() bind(c)
      import
    end function
    integer(c_int) function c_grid_sub(grid, keep, sub) bind(c, name='lat_grid_sub')
      import
      type(lat_grid), value :: grid
      logical(c_bool), intent(in) :: keep(*)
      type(lat_grid), intent(out) :: sub
    end function
    integer(c_int) function c_grid_split(grid, ranks, part, index) bind(c, name='lat_grid_split')
      import
      type(lat_grid), value :: grid
      integer(c_int), intent(in) :: ranks(*)
      type(lat_grid), intent(out) :: part
      integer(c_int), intent(out), optional :: index
    end function
    integer(c_int) function c_insert_axis(grid, axis, periodic, wider) &
        bind(c, name='lat_grid_insert_axis')
      import
      type(lat_grid), value :: grid
      integer(c_int), value :: axis
      logical(c_bool), value :: periodic
      type(lat_grid), intent(out) :: wider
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
    integer(c_int) function lat_shifted_ranks(grid, axis, shift, source, dest) bind(c)
      import
      type(lat_grid), value :: grid
      integer(c_int), value :: axis, shift
      integer(c_int), intent(out) :: source, dest
    end function
    integer(c_int) function lat_grid_rank_at(grid, coords, rank) bind(c)
      import
      type(lat_grid), value :: grid
      integer(c_int), intent(in) :: coords(*)
      integer(c_int), intent(out) :: rank
    end function
    integer(c_int) function lat_grid_coords_of(grid, rank, coords) bind(c)
      import
      type(lat_grid), value :: grid
      integer(c_int), value :: rank
      integer(c_int), intent(out) :: coords(*)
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
    pure logical(c_bool) function lat_grid_on_my_node(grid, rank) bind(c)
      import
      type(lat_grid), value :: grid
      integer(c_int), value :: rank
    end function
    pure integer(c_int) function lat_grid_ranks(grid, axis) bind(c)
      import
      type(lat_grid), value :: grid
      integer(c_int), value :: axis
    end function
    pure logical(c_bool) function lat_grid_periodic(grid, axis) bind(c)
      import
      type(lat_grid), value :: grid
      integer(c_int), value :: axis
    end function
    pure integer(c_int) function lat_grid_coord(grid, axis) bind(c)
      import
      type(lat_grid), value :: grid
      integer(c_int), value :: axis
    end function
  end interface

contains

  integer function lat_init()
    lat_init = c_init(c_null_ptr, c_null_ptr)
  end function

  integer function lat_grid_insert_axis(grid, axis, periodic, wider)
    type(lat_grid), intent(in) :: grid
    integer, intent(in) :: axis
    logical, intent(in) :: periodic
    type(lat_grid), intent(out) :: wider
    lat_grid_insert_axis = c_insert_axis(grid, int(axis, c_int), logical(periodic, c_bool), wider)
  end function

  integer function create_on_f08(comm, desc, grid)
    use mpi_f08, only: MPI_Comm
    type(MPI_Comm), intent(in) :: comm
    type(lat_grid_desc), intent(in) :: desc
    type(lat_grid), intent(out) :: grid
    create_on_f08 = create_on_integer(comm%MPI_VAL, desc, grid)
  end function

  integer function adopt_f08(cartesian, grid, settings)
    use mpi_f08, only: MPI_Comm
    type(MPI_Comm), intent(in) :: cartesian
    type(lat_grid), intent(out) :: grid
    type(lat_grid_desc), intent(in), optional :: settings
    adopt_f08 = adopt_integer(cartesian%MPI_VAL, grid, settings)
  end function

  !> Axes past the end of `keep` are dropped.
  integer function lat_grid_sub(grid, keep, sub)
    type(lat_grid), intent(in) :: grid
    logical, intent(in) :: keep(:)
    type(lat_grid), intent(out) :: sub
    lat_grid_sub = c_grid_sub(grid, logical([keep, spread(.false., 1, LAT_MAX_DIMS)], c_bool), sub)
  end function

  !> Axes past the end of `ranks` stay whole.
  integer function lat_grid_split(grid, ranks, part, index)
    type(lat_grid), intent(in) :: grid
    integer, intent(in) :: ranks(:)
    type(lat_grid), intent(out) :: part
    integer, intent(out), optional :: index
    lat_grid_split = c_grid_split(grid, [ranks, spread(0, 1, LAT_MAX_DIMS)], part, index)
  end function

  !> For `use mpi`, take the result's MPI_VAL.
  function lat_grid_comm(grid) result(comm)
    use mpi_f08, only: MPI_Comm
    type(lat_grid), intent(in) :: grid
    type(MPI_Comm) :: comm
    comm%MPI_VAL = c_grid_comm(grid)
  end function
end module

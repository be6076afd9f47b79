!> Starting MPI, and grids of ranks.
module latcomm_grids
  use latcomm_types
  implicit none
  private
  public :: lat_init, lat_finalize, lat_grid_create, lat_grid_adopt, lat_grid_split, lat_grid_dup, &
            lat_grid_destroy, lat_grid_comm, lat_grid_rank, lat_grid_size, lat_grid_ndims, &
            lat_grid_is_boss, lat_shifted_ranks, lat_grid_rank_at, lat_grid_coords_of, &
            lat_grid_node_count, lat_grid_node_rank, lat_grid_node_size, lat_alloc, lat_free, &
            lat_alloc_local, lat_free_local, lat_grid_create_pencils

  ! As the MPI standard declares it. To Fortran, interoperable types that are declared alike are
  ! one type, so this is mpi_f08's, and no MPI module of this compiler's is needed.
  type, bind(c) :: MPI_Comm
    integer(c_int) :: MPI_VAL
  end type

  !> Collective. Makes a grid of all ranks of `comm`, on private duplicates of it.
  interface lat_grid_create
    integer(c_int) function create_on_f08(comm, desc, grid) bind(c, name='lat_fortran_grid_create')
      import
      type(MPI_Comm), intent(in) :: comm
      type(lat_grid_desc), intent(in) :: desc
      type(lat_grid), intent(out) :: grid
    end function
  end interface

  !> Collective. Makes the grids between which a code transposes, one for each axis, with one rank
  !> along that axis. `desc` describes the first. If that is 1 x P x Q, the others are P x 1 x Q and
  !> P x Q x 1, so that each transpose stays within a row or a column of ranks.
  interface lat_grid_create_pencils
    integer(c_int) function pencils_on_f08(comm, desc, pencils) &
        bind(c, name='lat_fortran_grid_create_pencils')
      import
      type(MPI_Comm), intent(in) :: comm
      type(lat_grid_desc), intent(in) :: desc
      type(lat_grid), intent(inout) :: pencils(:)
    end function
  end interface

  !> Collective. Makes a grid with the axes and coordinates of a Cartesian communicator. Of
  !> `settings`, the axes and `reorder` are not read.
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
    !> Starts MPI, unless it is running. Calls nest: pair each with a lat_finalize.
    integer(c_int) function lat_init() bind(c, name='lat_fortran_init')
      import
    end function
    !> The last of these ends MPI, if lat_init started it, and is then collective over the whole
    !> job.
    integer(c_int) function lat_finalize() bind(c, name='lat_fortran_finalize')
      import
    end function
    !> Collective. Cuts the grid into equal blocks of `ranks` along each axis, and makes this rank's
    !> block a grid. An axis stays whole if its entry is 0 or missing. `index` gets the block's
    !> number.
    integer(c_int) function lat_grid_split(grid, ranks, part, index) &
        bind(c, name='lat_fortran_grid_split')
      import
      type(lat_grid), value :: grid
      type(*), intent(in) :: ranks(:)
      type(lat_grid), intent(out) :: part
      type(*), intent(inout), optional :: index(..)
    end function
    !> Collective. Makes an independent grid of the same ranks and shape.
    integer(c_int) function lat_grid_dup(grid, copy) bind(c, name='lat_fortran_grid_dup')
      import
      type(lat_grid), value :: grid
      type(lat_grid), intent(out) :: copy
    end function
    !> Collective. Destroys a grid, after everything that was made from it.
    integer(c_int) function lat_grid_destroy(grid) bind(c, name='lat_fortran_grid_destroy')
      import
      type(lat_grid), intent(inout) :: grid
    end function
    integer(c_int) function c_grid_comm(grid) bind(c, name='lat_fortran_grid_comm')
      import
      type(lat_grid), value :: grid
    end function
    !> Gives the ranks that lie `shift` steps below and above this one along `axis`, as
    !> `MPI_Cart_shift` does. Past an open edge the rank is `MPI_PROC_NULL`.
    integer(c_int) function lat_shifted_ranks(grid, axis, shift, source, dest) &
        bind(c, name='lat_fortran_shifted_ranks')
      import
      type(lat_grid), value :: grid
      type(*), intent(in) :: axis(..), shift(..)
      type(*), intent(inout) :: source(..), dest(..)
    end function
    !> Gives the rank at `coords`, which wrap on periodic axes. Past an open edge it is
    !> `MPI_PROC_NULL`.
    integer(c_int) function lat_grid_rank_at(grid, coords, rank) &
        bind(c, name='lat_fortran_grid_rank_at')
      import
      type(lat_grid), value :: grid
      type(*), intent(in) :: coords(..)
      type(*), intent(inout) :: rank(..)
    end function
    !> Gives the coordinates of a rank, one for each axis.
    integer(c_int) function lat_grid_coords_of(grid, rank, coords) &
        bind(c, name='lat_fortran_grid_coords_of')
      import
      type(lat_grid), value :: grid
      type(*), intent(in) :: rank(..)
      type(*), intent(inout) :: coords(..)
    end function
    !> Collective. Allocates `bytes` of zeroed memory that the other ranks of the node can read,
    !> which saves a copy when it is sent. Sizes may differ between ranks. Use it through
    !> `c_f_pointer`.
    integer(c_int) function lat_alloc(grid, bytes, memory) bind(c, name='lat_fortran_alloc')
      import
      type(lat_grid), value :: grid
      type(*), intent(in) :: bytes(..)
      type(c_ptr), intent(out) :: memory
    end function
    !> Collective. Frees what one lat_alloc gave to all ranks.
    integer(c_int) function lat_free(grid, memory) bind(c, name='lat_fortran_free')
      import
      type(lat_grid), value :: grid
      type(c_ptr), value :: memory
    end function
    !> Like lat_alloc, but for this rank alone, without a grid, and not zeroed.
    integer(c_int) function lat_alloc_local(bytes, memory) bind(c, name='lat_fortran_alloc_local')
      import
      type(*), intent(in) :: bytes(..)
      type(c_ptr), intent(out) :: memory
    end function
    !> Frees what lat_alloc_local gave.
    integer(c_int) function lat_free_local(memory) bind(c, name='lat_fortran_free_local')
      import
      type(c_ptr), value :: memory
    end function
    !> This rank's number in the grid, from 0.
    pure integer(c_int) function lat_grid_rank(grid) bind(c)
      import
      type(lat_grid), value :: grid
    end function
    !> The number of ranks in the grid.
    pure integer(c_int) function lat_grid_size(grid) bind(c)
      import
      type(lat_grid), value :: grid
    end function
    !> The number of the grid's axes.
    pure integer(c_int) function lat_grid_ndims(grid) bind(c)
      import
      type(lat_grid), value :: grid
    end function
    !> Whether this is rank 0 of the grid, which speaks for it.
    pure logical(c_bool) function lat_grid_is_boss(grid) bind(c)
      import
      type(lat_grid), value :: grid
    end function
    !> The number of nodes that the grid's ranks lie on.
    pure integer(c_int) function lat_grid_node_count(grid) bind(c)
      import
      type(lat_grid), value :: grid
    end function
    !> This rank's number among the grid's ranks on its node, from 0.
    pure integer(c_int) function lat_grid_node_rank(grid) bind(c)
      import
      type(lat_grid), value :: grid
    end function
    !> The number of the grid's ranks on this node.
    pure integer(c_int) function lat_grid_node_size(grid) bind(c)
      import
      type(lat_grid), value :: grid
    end function
  end interface

contains

  !> A Cartesian communicator of the grid's ranks, which lives as long as the grid. The result is a
  !> `type(MPI_Comm)`; for `use mpi`, take its `MPI_VAL`.
  function lat_grid_comm(grid) result(comm)
    type(lat_grid), intent(in) :: grid
    type(MPI_Comm) :: comm
    comm%MPI_VAL = c_grid_comm(grid)
  end function
end module

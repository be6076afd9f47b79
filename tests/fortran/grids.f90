!> Grids on both kinds of communicator.
program grids
  use checks
  implicit none
  call before_mpi_runs()
  call lat_check(lat_init())
  call on_integers()
  call on_mpi_f08()
  call lat_check(lat_finalize())

contains

  subroutine before_mpi_runs()
    use mpi, only: MPI_COMM_WORLD
    type(lat_grid) :: grid
    call refused(lat_grid_create(MPI_COMM_WORLD, lat_grid_desc(ndims=1), grid), 'not running')
  end subroutine

  subroutine on_integers()
    use mpi
    type(lat_grid) :: grid, adopted, pencils(4)
    integer(c_int) :: rank, half, error
    integer :: cartesian, source, dest
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call MPI_Comm_split(MPI_COMM_WORLD, mod(rank, 2_c_int), 0_c_int, half, error)
    call refused(lat_grid_create(MPI_COMM_NULL, lat_grid_desc(ndims=1), grid), 'MPI_COMM_NULL')
    call lat_check(lat_grid_create(half, lat_grid_desc(ndims=1), grid))
    call expect(lat_grid_size(grid) == 2, 'size of a half')
    call expect(lat_grid_rank(grid) == rank/2, 'rank in a half')
    call lat_check(lat_shifted_ranks(grid, 0, 1, source, dest))
    call expect(merge(source, dest, rank < 2) == MPI_PROC_NULL, 'open edge')
    associate (comm => lat_grid_comm(grid))
      cartesian = comm%MPI_VAL
    end associate
    call lat_check(lat_grid_adopt(cartesian, adopted))
    call expect(lat_grid_coord(adopted, 0) == rank/2, 'adopted coordinate')
    call lat_check(lat_grid_destroy(adopted))
    call lat_check(lat_grid_destroy(grid))
    call expect(.not. c_associated(grid%handle), 'destroy clears the handle')

    call refused(lat_grid_create_pencils(half, lat_grid_desc(ndims=2), pencils(:1)), &
                 'pencils has 1 entries')
    call lat_check(lat_grid_create_pencils(half, lat_grid_desc(ndims=2), pencils(::3)))
    call expect(lat_grid_ranks(pencils(1), 1) == 2 .and. lat_grid_ranks(pencils(4), 0) == 2, &
                'pencil grids')
    call lat_check(lat_grid_destroy(pencils(1)))
    call lat_check(lat_grid_destroy(pencils(4)))
  end subroutine

  subroutine on_mpi_f08()
    use mpi_f08
    type(lat_grid) :: grid, row, half, adopted, copy
    integer :: coords(2), rank, index
    integer(c_int) :: mpi_coords(2)
    grid = torus([1, 4])
    call lat_check(lat_grid_coords_of(grid, 3, coords))
    call MPI_Cart_coords(lat_grid_comm(grid), 3_c_int, 2_c_int, mpi_coords)
    call expect(all(coords == [0, 3]) .and. all(mpi_coords == coords), 'coordinates')
    call lat_check(lat_grid_rank_at(grid, [0, -2], rank))
    call expect(rank == 2, 'wrapped rank')
    call refused(lat_grid_rank_at(grid, [0], rank), 'coords has 1 entries')
    call refused(lat_grid_coords_of(grid, 3, coords(:1)), 'coords has 1 entries')
    call refused(lat_grid_sub(grid, [.false., .true., .true.], row), 'entry 3 of keep')
    call refused(lat_grid_split(grid, [1, 2, 2], half), 'entry 3 of ranks')
    call lat_check(lat_grid_sub(grid, [.false., .true.], row))
    call expect(all([lat_grid_ndims(row), lat_grid_ranks(row, 0)] == [1, 4]), 'sub-grid')
    call lat_check(lat_grid_split(grid, [1, 2], half, index))
    call expect(lat_grid_size(half) == 2 .and. index == lat_grid_rank(grid)/2, 'split')
    call expect(logical(lat_grid_is_boss(half) .eqv. mod(int(lat_grid_rank(grid)), 2) == 0), 'boss')
    call expect(logical(lat_grid_periodic(half, 1)), 'periodic')
    call lat_check(lat_grid_destroy(half))
    call lat_check(lat_grid_insert_axis(grid, 0, .true., half))
    call expect(lat_grid_ranks(half, 2) == 4 .and. logical(lat_grid_periodic(half, 0)), 'new axis')
    call lat_check(lat_grid_destroy(half))
    call lat_check(lat_grid_adopt(lat_grid_comm(grid), adopted, lat_grid_desc(node_size=2)))
    call lat_check(lat_grid_dup(adopted, copy))
    call expect(all([lat_grid_node_count(copy), lat_grid_node_size(copy)] == 2), 'settings')
    call expect(lat_grid_node_rank(copy) == mod(int(lat_grid_rank(grid)), 2), 'node rank')
    call expect(logical(lat_grid_on_my_node(copy, 3) .eqv. lat_grid_rank(grid) >= 2), 'my node')
    call lat_check(lat_node_barrier(copy))
    call lat_check(lat_grid_destroy(copy))
    call lat_check(lat_grid_destroy(adopted))
    call lat_check(lat_grid_destroy(row))
    call lat_check(lat_grid_destroy(grid))
  end subroutine
end program

!> Saves a field behind a header on one grid of ranks, and restarts from it on another.
program checkpoint
  use latcomm
  use mpi_f08, only: MPI_COMM_WORLD
  implicit none
  integer, parameter :: dp = c_double
  type, bind(c) :: header
    integer(c_int64_t) :: step
    real(dp) :: time, energy
  end type
  integer, parameter :: start = 0, header_bytes = 24
  type(lat_grid) :: grid
  type(lat_domain) :: domain
  type(lat_field) :: field
  type(lat_file) :: file
  type(header) :: saved, loaded
  real(dp), allocatable, target :: u(:, :)
  real(dp) :: energy
  integer :: i, j

  call lat_check(lat_init())
  call set_up([0, 1])
  do concurrent(i=1:size(u, 1) - 2, j=1:size(u, 2) - 2)
    u(i, j) = exact(i, j)
  end do
  saved = header(step=1000, time=2.5_dp, energy=0)
  call lat_check(lat_field_exact_dot(field, field, saved%energy))
  call lat_check(lat_file_open(grid, 'restart.dat', LAT_FILE_REPLACE, file))
  call lat_check(lat_file_write_bytes(file, start, saved))
  call lat_check(lat_field_write(field, file, header_bytes, LAT_NATIVE_ENDIAN))
  call lat_check(lat_file_commit(file)) ! only now does restart.dat change
  call tear_down()

  call set_up([1, 0])
  call lat_check(lat_file_open(grid, 'restart.dat', LAT_FILE_READ, file))
  call lat_check(lat_file_read_bytes(file, start, loaded)) ! on every rank
  call lat_check(lat_field_read(field, file, header_bytes, LAT_NATIVE_ENDIAN))
  call lat_check(lat_file_close(file))
  call lat_check(lat_field_exact_dot(field, field, energy))
  if (abs(energy - loaded%energy) > 0) error stop 'restart.dat is damaged'
  if (loaded%step /= 1000 .or. abs(u(2, 1) - exact(2, 1)) > 0) error stop 'wrong restart'
  call tear_down()
  call lat_check(lat_finalize())

contains

  pure real(dp) function exact(i, j)
    integer, intent(in) :: i, j
    exact = 1.0_dp/real(lat_domain_start(domain, 0) + i + 20*(lat_domain_start(domain, 1) + j), dp)
  end function

  subroutine set_up(ranks)
    integer, intent(in) :: ranks(2)
    type(lat_grid_desc) :: slabs
    type(lat_domain_desc) :: lattice
    type(lat_field_desc) :: cells
    slabs%ndims = 2
    slabs%ranks(0:1) = ranks
    lattice%extent(0:1) = [19, 14]
    cells%ghost_low(0:1) = 1
    cells%ghost_high(0:1) = 1
    call lat_check(lat_grid_create(MPI_COMM_WORLD, slabs, grid))
    call lat_check(lat_domain_create(grid, lattice, domain))
    allocate (u(0:lat_domain_count(domain, 0) + 1, 0:lat_domain_count(domain, 1) + 1), source=-1d0)
    call lat_check(lat_field_wrap(domain, cells, u, field))
  end subroutine

  subroutine tear_down()
    call lat_check(lat_field_destroy(field))
    call lat_check(lat_domain_destroy(domain))
    call lat_check(lat_grid_destroy(grid))
    deallocate (u)
  end subroutine
end program

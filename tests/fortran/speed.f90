!> Times the same calls from Fortran and from C (speed.c), in alternate batches, and prints the best
!> batch of each. Not a test: run it with mpirun on a quiet machine.
program speed
  use, intrinsic :: iso_fortran_env, only: int64
  use checks
  implicit none
  interface
    subroutine repeat_in_c(row, calls, grid, halo, values) bind(c)
      import
      integer(c_int), value :: row, calls
      type(lat_grid), value :: grid
      type(lat_halo), value :: halo
      type(c_ptr), value :: values
    end subroutine
  end interface
  character(*), parameter :: rows(4) = [character(16) :: 'halo of 16^3', 'exchange of 64 B', &
                                        'sum of a double', 'halo, bare array']
  integer, parameter :: calls = 500, batches = 300
  real(c_double), target :: u(0:17, 0:17, 0:17) = 0, values(16) = 0
  type(lat_domain_desc) :: lattice
  type(lat_field_desc) :: ghosts
  type(lat_grid) :: grid
  type(lat_domain) :: domain
  type(lat_field) :: field
  type(lat_halo) :: halo
  integer(int64) :: best(2), clock(3), rate
  integer :: row, batch

  call lat_check(lat_init())
  grid = torus([1, 1, 0])
  lattice%extent(0:2) = 16*[1, 1, lat_grid_size(grid)]
  ghosts%ghost_low(0:2) = 1
  ghosts%ghost_high(0:2) = 1
  call lat_check(lat_domain_create(grid, lattice, domain))
  call lat_check(lat_field_wrap(domain, ghosts, u, field))
  call lat_check(lat_halo_create([field], halo))
  do row = 1, size(rows)
    best = huge(best)
    do batch = 1, batches
      call system_clock(clock(1), rate)
      call repeat_in_fortran()
      call system_clock(clock(2))
      call repeat_in_c(row, calls, grid, halo, merge(c_loc(u), c_loc(values), row == 4))
      call system_clock(clock(3))
      best = min(best, clock(2:3) - clock(1:2))
    end do
    if (lat_grid_rank(grid) == LAT_BOSS) print '(a, 2(f9.1, a))', rows(row), &
      1d9*best(1)/rate/calls, ' ns from Fortran', 1d9*best(2)/rate/calls, ' ns from C'
  end do
  call lat_check(lat_halo_destroy(halo))
  call lat_check(lat_field_destroy(field))
  call lat_check(lat_domain_destroy(domain))
  call lat_check(lat_grid_destroy(grid))
  call lat_check(lat_finalize())

contains

  subroutine repeat_in_fortran()
    integer :: i, source, dest
    call lat_check(lat_shifted_ranks(grid, 2, 1, source, dest))
    do i = 1, calls
      if (row == 1) call lat_check(lat_halo_exchange(halo))
      if (row == 2) call lat_check(lat_send_to_recv_from(grid, values(:8), dest, values(9:), &
                                                         source, 0))
      if (row == 3) call lat_check(lat_global_sum(grid, values(1)))
      if (row == 4) call lat_check(lat_halo_exchange(halo, u))
    end do
  end subroutine
end program

!> A halo exchange on an array of the program's own.
program halo_exchange
  use latcomm
  use mpi_f08
  implicit none
  type(lat_grid_desc) :: torus
  type(lat_domain_desc) :: lattice
  type(lat_field_desc) :: ghosts
  type(lat_grid) :: grid
  type(lat_domain) :: domain
  type(lat_field) :: field
  type(lat_halo) :: halo
  real(c_double), allocatable, target :: u(:, :)
  integer :: nx, ny, x0, i

  call MPI_Init()
  torus%ndims = 2
  torus%periodic(0:1) = .true.
  lattice%extent(0:1) = [64, 64]
  ghosts%ghost_low(0:1) = 2
  ghosts%ghost_high(0:1) = 2
  call lat_check(lat_grid_create(MPI_COMM_WORLD, torus, grid))
  call lat_check(lat_domain_create(grid, lattice, domain))
  nx = int(lat_domain_count(domain, 0))
  ny = int(lat_domain_count(domain, 1))
  x0 = int(lat_domain_start(domain, 0))

  allocate (u(-1:nx + 2, -1:ny + 2), source=-1d0)
  call lat_check(lat_field_wrap(domain, ghosts, u, field))
  call lat_check(lat_halo_create([field], halo))
  do i = 1, nx
    u(i, 1:ny) = x0 + i - 1
  end do
  call lat_check(lat_halo_exchange(halo))
  if (nint(u(-1, -1)) /= modulo(x0 - 2, 64)) error stop 'wrong corner ghost'

  call lat_check(lat_halo_destroy(halo))
  call lat_check(lat_field_destroy(field))
  call lat_check(lat_domain_destroy(domain))
  call lat_check(lat_grid_destroy(grid))
  call MPI_Finalize()
end program

!> Halos that fill only some of the ghosts. Owned sites hold 1, and ghosts start at 0.
program parts
  use latcomm
  use mpi_f08, only: MPI_COMM_WORLD
  implicit none
  integer, parameter :: X = 0, Y = 1, dp = c_double
  type(lat_grid_desc) :: torus
  type(lat_domain_desc) :: lattice
  type(lat_field_desc) :: cells
  type(lat_grid) :: grid
  type(lat_domain) :: domain
  integer :: nx, ny

  call lat_check(lat_init())
  torus%ndims = 2
  torus%periodic(X:Y) = .true.
  lattice%extent(X:Y) = [12, 8]
  cells%type = LAT_F64
  cells%ghost_low(X:Y) = 1
  cells%ghost_high(X:Y) = 1
  cells%layout_only = .true.
  call lat_check(lat_grid_create(MPI_COMM_WORLD, torus, grid))
  call lat_check(lat_domain_create(grid, lattice, domain))
  nx = int(lat_domain_count(domain, X))
  ny = int(lat_domain_count(domain, Y))
  call divergence()
  call lattice_boltzmann()
  call lat_check(lat_domain_destroy(domain))
  call lat_check(lat_grid_destroy(grid))
  call lat_check(lat_finalize())

contains

  subroutine divergence()
    real(dp) :: u(0:nx + 1, 0:ny + 1), v(0:nx + 1, 0:ny + 1)
    type(lat_field) :: layout
    type(lat_part) :: part(X:Y)
    type(lat_halo) :: halo
    integer :: axis
    u = 0
    u(1:nx, 1:ny) = 1
    v = u
    do axis = X, Y
      part(axis)%depth_low(X:Y) = LAT_NO_DEPTH
      part(axis)%depth_high(X:Y) = LAT_NO_DEPTH
      part(axis)%depth_low(axis) = 1
    end do
    call lat_check(lat_field_create(domain, cells, layout))
    call lat_check(lat_halo_create([layout, layout], halo, parts=part))
    call lat_check(lat_halo_exchange(halo, u, v))
    if (any(nint([u(0, 1:ny), v(1:nx, 0)]) /= 1)) error stop 'a ghost is missing'
    if (nint(sum(u + v)) /= 2*nx*ny + nx + ny) error stop 'too many ghosts are filled'
    call lat_check(lat_halo_destroy(halo))
    call lat_check(lat_field_destroy(layout))
  end subroutine

  subroutine lattice_boltzmann()
    integer, parameter :: c(X:Y, 0:8) = reshape([0, 0, 1, 0, 0, 1, -1, 0, 0, -1, &
                                                 1, 1, -1, 1, -1, -1, 1, -1], [2, 9])
    real(dp), target :: f(0:nx + 1, 0:ny + 1, 0:8)
    type(lat_field_desc) :: populations
    type(lat_field) :: layout
    type(lat_part_lists) :: lists(1)
    type(lat_halo) :: halo
    integer :: axis, q
    f = 0
    f(1:nx, 1:ny, :) = 1
    populations = cells
    populations%components = 9
    populations%planar = .true.
    do axis = X, Y
      lists(1)%components_low(axis)%list = pack([(q, q=0, 8)], c(axis, :) > 0)
      lists(1)%components_high(axis)%list = pack([(q, q=0, 8)], c(axis, :) < 0)
    end do
    call lat_check(lat_field_create(domain, populations, layout))
    call lat_check(lat_halo_create([layout], halo, lists=lists))
    call lat_check(lat_halo_begin(halo, f))
    ! Stream the interior here.
    call lat_check(lat_halo_complete(halo))
    do q = 0, 8
      if (any(nint(f(1 - c(X, q):nx - c(X, q), 1 - c(Y, q):ny - c(Y, q), q)) /= 1)) &
        error stop 'a population is missing'
    end do
    if (nint(sum(f)) /= 9*nx*ny + 6*(nx + ny) + 4) error stop 'too many ghosts are filled'
    call lat_check(lat_halo_destroy(halo))
    call lat_check(lat_field_destroy(layout))
  end subroutine
end program

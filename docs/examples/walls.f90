!> Walls in a channel that is periodic in x, on arrays that the plans have never seen.
program walls
  use latcomm
  use mpi_f08, only: MPI_COMM_WORLD
  implicit none
  integer, parameter :: X = 0, Y = 1, dp = c_double
  type(lat_grid_desc) :: ranks
  type(lat_domain_desc) :: channel
  type(lat_field_desc) :: cells
  type(lat_grid) :: grid
  type(lat_domain) :: domain
  integer :: nx, ny, x0, y0, i

  call lat_check(lat_init())
  ranks%ndims = 2
  ranks%periodic(X) = .true.
  channel%extent(X:Y) = [12, 8]
  call lat_check(lat_grid_create(MPI_COMM_WORLD, ranks, grid))
  call lat_check(lat_domain_create(grid, channel, domain))
  nx = int(lat_domain_count(domain, X))
  ny = int(lat_domain_count(domain, Y))
  x0 = int(lat_domain_start(domain, X))
  y0 = int(lat_domain_start(domain, Y))

  cells%type = LAT_F64
  cells%ghost_low(X:Y) = 1
  cells%ghost_high(X:Y) = 1
  cells%layout_only = .true.

  call heated_wall()
  call free_slip()
  call pole()
  call coordinates_and_outflow()
  call lat_check(lat_domain_destroy(domain))
  call lat_check(lat_grid_destroy(grid))
  call lat_check(lat_finalize())

contains

  subroutine fill_ghosts(halo, t)
    type(lat_halo), intent(in) :: halo
    real(dp), intent(inout) :: t(0:, 0:)
    call lat_check(lat_halo_exchange(halo, t))
  end subroutine

  subroutine heated_wall()
    real(dp) :: t(0:nx + 1, 0:ny + 1)
    type(lat_field) :: layout
    type(lat_part) :: part
    type(lat_halo) :: halo
    part%edge_low(Y) = lat_edge(LAT_EDGE_ODD_FACE, value=300)
    part%edge_high(Y) = lat_edge(LAT_EDGE_GRADIENT_FACE, value=-2)
    call lat_check(lat_field_create(domain, cells, layout))
    call lat_check(lat_halo_create([layout], halo, parts=[part]))
    t = 290
    call fill_ghosts(halo, t)
    if (any(nint(t(:, 0)) /= merge(310, 290, y0 == 0))) error stop 'wrong value at the wall'
    if (any(nint(t(:, ny + 1)) /= merge(288, 290, y0 + ny == 8))) error stop 'wrong gradient'
    call destroy(halo, layout)
  end subroutine

  subroutine free_slip()
    type(lat_edge), parameter :: even = lat_edge(LAT_EDGE_EVEN_FACE)
    type(lat_edge), parameter :: odd = lat_edge(LAT_EDGE_ODD_FACE)
    real(dp) :: velocity(0:nx + 1, 0:ny + 1, 2)
    type(lat_field_desc) :: vectors
    type(lat_field) :: layout
    type(lat_part_lists) :: lists(1)
    type(lat_halo) :: halo
    vectors = cells
    vectors%components = 2
    vectors%planar = .true.
    lists(1)%edge_low(Y)%per_component = [even, odd]
    lists(1)%edge_high(Y)%per_component = [even, odd]
    call lat_check(lat_field_create(domain, vectors, layout))
    call lat_check(lat_halo_create([layout], halo, lists=lists))
    velocity = 0
    velocity(1:nx, 1:ny, :) = 3
    call lat_check(lat_halo_exchange(halo, velocity))
    if (any(nint(velocity(:, :, 1)) /= 3)) error stop 'wrong tangential velocity'
    if (any(nint(velocity(:, 0, 2)) /= merge(-3, 3, y0 == 0))) error stop 'wrong normal velocity'
    call destroy(halo, layout)
  end subroutine

  subroutine pole()
    real(dp) :: longitude(0:nx + 1, 0:ny + 1)
    type(lat_field) :: layout
    type(lat_part) :: part
    type(lat_halo) :: halo
    part%edge_low(Y)%rule = LAT_EDGE_EVEN_FACE
    part%edge_low(Y)%shift(X) = lat_domain_extent(domain, X)/2
    call lat_check(lat_field_create(domain, cells, layout))
    call lat_check(lat_halo_create([layout], halo, parts=[part]))
    longitude = spread([(x0 + i - 1, i=0, nx + 1)], 2, ny + 2)
    call fill_ghosts(halo, longitude)
    if (nint(longitude(1, 0)) /= mod(x0 + merge(6, 0, y0 == 0), 12)) error stop 'wrong pole'
    call destroy(halo, layout)
  end subroutine

  subroutine coordinates_and_outflow()
    real(dp) :: longitude(0:nx + 1, 0:ny + 1), wanted(0:nx + 1, 0:ny + 1)
    type(lat_field) :: layout
    type(lat_part) :: part
    type(lat_halo) :: halo
    part%edge_low(X) = lat_edge(LAT_EDGE_PHASE, value=1, jump=-360)
    part%edge_high(X) = lat_edge(LAT_EDGE_PHASE, value=1, jump=360)
    part%edge_low(Y)%rule = LAT_EDGE_NEAREST
    part%edge_high(Y)%rule = LAT_EDGE_NEAREST
    call lat_check(lat_field_create(domain, cells, layout))
    call lat_check(lat_halo_create([layout], halo, parts=[part]))
    wanted = spread([(30*(x0 + i - 1), i=0, nx + 1)], 2, ny + 2)
    longitude = 1
    longitude(1:nx, 1:ny) = wanted(1:nx, 1:ny)
    call fill_ghosts(halo, longitude)
    if (any(nint(longitude) /= nint(wanted))) error stop 'wrong longitude'
    call destroy(halo, layout)
  end subroutine

  subroutine destroy(halo, layout)
    type(lat_halo), intent(inout) :: halo
    type(lat_field), intent(inout) :: layout
    call lat_check(lat_halo_destroy(halo))
    call lat_check(lat_field_destroy(layout))
  end subroutine
end program

!> A halo on an array that stays on a GPU, with OpenMP offload. Without a GPU it runs on the host.
program openmp
  use latcomm
  use mpi_f08, only: MPI_COMM_WORLD
  use omp_lib
  implicit none
  integer, parameter :: sites = 64
  real(c_double), allocatable, target :: u(:)
  type(lat_grid_desc) :: ring
  type(lat_domain_desc) :: line
  type(lat_field_desc) :: cells
  type(lat_grid) :: grid
  type(lat_domain) :: domain
  type(lat_field) :: layout
  type(lat_halo) :: halo
  integer :: gpus, n, first, i

  call lat_check(lat_init())
  ring%ndims = 1
  ring%periodic(0) = .true.
  line%extent(0) = sites
  call lat_check(lat_grid_create(MPI_COMM_WORLD, ring, grid))
  call lat_check(lat_domain_create(grid, line, domain))
  n = int(lat_domain_count(domain, 0))
  first = int(lat_domain_start(domain, 0))

  gpus = omp_get_num_devices()
  call omp_set_default_device(omp_get_initial_device())
  if (gpus > 0) call omp_set_default_device(mod(lat_grid_node_rank(grid), gpus))
  cells = lat_field_desc(type=LAT_F64, layout_only=.true.)
  cells%ghost_low(0) = 1
  cells%ghost_high(0) = 1
  call lat_check(lat_device_openmp(omp_get_default_device(), cells%device))
  call lat_check(lat_field_create(domain, cells, layout))
  call lat_check(lat_halo_create([layout], halo))

  allocate (u(0:n + 1), source=-1d0)
  !$omp target data map(tofrom: u)
  !$omp target teams distribute parallel do
  do i = 1, n
    u(i) = first + i - 1
  end do
  !$omp target data use_device_addr(u)
  call lat_check(lat_halo_exchange(halo, u))
  !$omp end target data
  !$omp end target data
  if (any(nint(u) /= [(modulo(first + i - 1, sites), i=0, n + 1)])) error stop 'wrong ghosts'

  deallocate (u)
  call lat_check(lat_halo_destroy(halo))
  call lat_check(lat_field_destroy(layout))
  call lat_check(lat_device_destroy(cells%device))
  call lat_check(lat_domain_destroy(domain))
  call lat_check(lat_grid_destroy(grid))
  call lat_check(lat_finalize())
end program

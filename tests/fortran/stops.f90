!> Fails: without an argument before MPI has started, and with one on rank 1 of a running job.
program stops
  use checks
  implicit none
  type(lat_grid) :: grid
  type(lat_domain) :: domain
  type(lat_domain_desc) :: line
  type(lat_field) :: field
  type(lat_halo) :: halo
  if (command_argument_count() == 0) call lat_check(lat_halo_complete(halo))

  call lat_check(lat_init())
  grid = torus([0])
  line%extent(0) = 4
  call lat_check(lat_domain_create(grid, line, domain))
  call lat_check(lat_field_create(domain, lat_field_desc(type=LAT_F64), field))
  call lat_check(lat_halo_create([field], halo, name='walls'))
  if (lat_grid_rank(grid) == 1) &
    call lat_check(lat_halo_complete(halo), 'solver.f90  ', 12_c_int64_t)
  call lat_check(lat_barrier(grid))
end program

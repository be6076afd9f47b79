!> Fails, with as much of its place as it has arguments.
program stops
  use latcomm
  implicit none
  type(lat_halo) :: none
  if (command_argument_count() == 0) call lat_check(lat_halo_complete(none))
  call lat_check(lat_halo_complete(none), 'solver.f90  ', 12_c_int64_t)
end program

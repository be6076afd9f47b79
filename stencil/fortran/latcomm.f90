! Programs may have default integers of 4 or 8 bytes, and mix them with the library's and MPI's. So
! an integer argument is either generic (kinds.f90.in), or a type(*) whose descriptor C reads.
! Each C function has an interface body of its own: gfortran 12 miscompiles some calls to those
! that share one through `procedure(...), bind(c)`.

!> The whole of latcomm's Fortran interface.
module latcomm
  use latcomm_types
  use latcomm_errors, only: lat_last_error
  use latcomm_grids
  use latcomm_messages
  use latcomm_sums
  use latcomm_phases
  use latcomm_devices
  use latcomm_fields
  use latcomm_halos
  use latcomm_plans
  use latcomm_files
  use latcomm_hdf5
  use latcomm_f64
  use latcomm_f32
  use latcomm_complex_f64
  use latcomm_complex_f32
  use latcomm_i32
  use latcomm_i64
  use latcomm_bool
  use latcomm_logical4
  use latcomm_logical8
  use latcomm_kind4
  use latcomm_kind8
  implicit none
end module

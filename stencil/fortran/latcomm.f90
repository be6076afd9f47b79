!> The whole of latcomm's Fortran interface. docs/fortran.md tells how it differs from C's.
!> Each C function has an interface body of its own: gfortran 12 miscompiles some calls to those
!> that share one through `procedure(...), bind(c)`.
module latcomm
  use latcomm_types
  use latcomm_errors
  use latcomm_grids
  use latcomm_messages
  use latcomm_fields
  use latcomm_plans
  use latcomm_files
  use latcomm_f64
  use latcomm_f32
  use latcomm_complex_f64
  use latcomm_complex_f32
  use latcomm_i32
  use latcomm_i64
  implicit none
end module

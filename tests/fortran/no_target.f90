!> Must not compile: a field may wrap nothing that the compiler is free to copy or to keep in
!> registers.
subroutine no_target(domain, u, field)
  use latcomm
  implicit none
  type(lat_domain), intent(in) :: domain
  real(c_double), intent(inout) :: u(20, 3)
  type(lat_field), intent(out) :: field
  call lat_check(lat_field_wrap(domain, lat_field_desc(), u(1:20:2, :), field))
end subroutine

!> Assertions, and the grids that the tests share.
module checks
  use, intrinsic :: iso_fortran_env, only: error_unit
  use latcomm
  implicit none

contains

  subroutine expect(condition, what)
    logical, intent(in) :: condition
    character(*), intent(in) :: what
    if (condition) return
    write (error_unit, *) 'failed: ', what
    error stop 1
  end subroutine

  subroutine refused(status, words)
    integer(c_int), intent(in) :: status
    character(*), intent(in) :: words
    character(:), allocatable :: message
    message = lat_last_error()
    call expect(status /= LAT_OK .and. index(message, words) > 0, '"'//words//'" in: '//message)
  end subroutine

  !> Of all ranks. An entry of `ranks` that is 0 is chosen.
  type(lat_grid) function torus(ranks)
    use mpi_f08, only: MPI_COMM_WORLD
    integer, intent(in) :: ranks(:)
    type(lat_grid_desc) :: desc
    desc%ndims = size(ranks, kind=c_int)
    desc%ranks(:desc%ndims - 1) = int(ranks, c_int)
    desc%periodic(:desc%ndims - 1) = .true.
    call lat_check(lat_grid_create(MPI_COMM_WORLD, desc, torus))
  end function
end module

!> An operation that does not commute, for lat_allreduce_with.
module numerals
  use, intrinsic :: iso_c_binding
  implicit none

  type, bind(c) :: numeral
    integer(c_int) :: value, digits
  end type

contains

  subroutine append_digits(lower, upper, count, context) bind(c)
    type(c_ptr), value :: lower, upper, context
    integer(c_size_t), value :: count
    type(numeral), pointer :: left(:), right(:)
    integer(c_int), pointer :: base
    call c_f_pointer(lower, left, [count])
    call c_f_pointer(upper, right, [count])
    call c_f_pointer(context, base)
    right%value = left%value*base**right%digits + right%value
    right%digits = left%digits + right%digits
  end subroutine
end module

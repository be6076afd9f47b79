!> The message of a failure.
module latcomm_errors
  use latcomm_types
  implicit none
  private
  public :: lat_last_error, abort_at, name_for_c

  interface
    type(c_ptr) function c_last_error() bind(c, name='lat_last_error')
      import
    end function
    integer(c_size_t) function strlen(text) bind(c)
      import
      type(c_ptr), value :: text
    end function
    subroutine c_abort(file, line) bind(c, name='lat_fortran_abort')
      import
      character(kind=c_char), intent(in) :: file(*)
      integer(c_int), value :: line
    end subroutine
  end interface

contains

  !> The message of this thread's last failure. It names the call, and the plan if there is one.
  function lat_last_error() result(message)
    character(:), allocatable :: message
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(c_last_error(), letters, [strlen(c_last_error())])
    message = transfer(letters, repeat(' ', size(letters)))
  end function

  ! For lat_check. The line may be an integer of either kind.
  subroutine abort_at(file, line)
    character(*), intent(in), optional :: file
    class(*), intent(in), optional :: line
    integer(c_int) :: number
    number = 0
    if (present(line)) then
      select type (line)
      type is (integer(c_int32_t))
        number = line
      type is (integer(c_int64_t))
        number = int(line, c_int)
      end select
    end if
    if (present(file)) call c_abort(trim(file)//c_null_char, number)
    call c_abort(c_null_char, number)
  end subroutine

  ! As C takes it. An absent name is an empty one.
  function name_for_c(name) result(text)
    character(*), intent(in), optional :: name
    character(:), allocatable :: text
    text = c_null_char
    if (present(name)) text = trim(name)//c_null_char
  end function
end module

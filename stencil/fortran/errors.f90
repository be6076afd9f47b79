!> What to do with a status.
module latcomm_errors
  use latcomm_types
  implicit none
  private
  public :: lat_last_error, lat_check

  interface
    type(c_ptr) function c_last_error() bind(c, name='lat_last_error')
      import
    end function
    integer(c_size_t) function strlen(text) bind(c)
      import
      type(c_ptr), value :: text
    end function
    subroutine lat_abort(file, line) bind(c)
      import
      character(kind=c_char), intent(in) :: file(*)
      integer(c_int), value :: line
    end subroutine
  end interface

contains

  function lat_last_error() result(message)
    character(:), allocatable :: message
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(c_last_error(), letters, [strlen(c_last_error())])
    message = transfer(letters, repeat(' ', size(letters)))
  end function

  !> Ends the job, with the message, unless the status is LAT_OK.
  subroutine lat_check(status, file, line)
    integer(c_int), intent(in) :: status
    character(*), intent(in), optional :: file
    integer, intent(in), optional :: line
    if (status == LAT_OK) return
    if (present(file) .and. present(line)) call lat_abort(file//c_null_char, line)
    call lat_abort('lat_check'//c_null_char, 0)
  end subroutine
end module

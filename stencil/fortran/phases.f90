!> Phases: exchanges in which no rank knows beforehand who will send to it, as when particles move.
!> Every rank begins, packs for any ranks, sends, and then receives until nothing is left.
module latcomm_phases
  use latcomm_types
  implicit none
  private
  public :: lat_phase_create, lat_phase_destroy, lat_phase_begin, lat_phase_pack, &
            lat_phase_write_frame, lat_phase_packed, lat_phase_send, lat_phase_sender, &
            lat_phase_size, lat_phase_remaining, lat_phase_unpack, lat_phase_view, &
            lat_phase_read_frame

  interface
    !> Collective. Makes a handle that serves any number of phases, one after another.
    integer(c_int) function lat_phase_create(grid, desc, phase) &
        bind(c, name='lat_fortran_phase_create')
      import
      type(lat_grid), value :: grid
      type(lat_phase_desc), intent(in) :: desc
      type(lat_phase), intent(out) :: phase
    end function
    !> Collective, between phases. Frees the handle and its buffers.
    integer(c_int) function lat_phase_destroy(phase) bind(c, name='lat_fortran_phase_destroy')
      import
      type(lat_phase), intent(inout) :: phase
    end function
    !> Starts a phase, without waiting for any rank. Every rank must take it to its end.
    integer(c_int) function lat_phase_begin(phase) bind(c, name='lat_fortran_phase_begin')
      import
      type(lat_phase), value :: phase
    end function
    !> Copies `data` to the end of the message for the rank `dest`, which may be this one. `data` is
    !> a scalar, an array or a section, of any type that has no allocatable or pointer members.
    integer(c_int) function lat_phase_pack(phase, dest, data) bind(c, name='lat_fortran_phase_pack')
      import
      type(lat_phase), value :: phase
      type(*), intent(in) :: dest(..), data(..)
    end function
    !> Like lat_phase_pack, but the data keep their length, for lat_phase_read_frame.
    integer(c_int) function lat_phase_write_frame(phase, dest, data) &
        bind(c, name='lat_fortran_phase_write_frame')
      import
      type(lat_phase), value :: phase
      type(*), intent(in) :: dest(..), data(..)
    end function
    !> Gives the bytes that have been packed so far for the rank `dest`.
    integer(c_int) function lat_phase_packed(phase, dest, bytes) &
        bind(c, name='lat_fortran_phase_packed')
      import
      type(lat_phase), value :: phase
      type(*), intent(in) :: dest(..)
      integer(c_size_t), intent(out) :: bytes
    end function
    !> Sends all that was packed, without waiting. If it fails, still receive until the phase ends.
    integer(c_int) function lat_phase_send(phase) bind(c, name='lat_fortran_phase_send')
      import
      type(lat_phase), value :: phase
    end function
    ! These queries are not pure, or a compiler could move them out of the loop that receives.
    !> The rank that sent the current message, or `MPI_PROC_NULL` if there is none.
    integer(c_int) function lat_phase_sender(phase) bind(c)
      import
      type(lat_phase), value :: phase
    end function
    !> The bytes of the current message, or 0 if there is none.
    integer(c_size_t) function lat_phase_size(phase) bind(c)
      import
      type(lat_phase), value :: phase
    end function
    !> The bytes of the current message that have not been unpacked.
    integer(c_size_t) function lat_phase_remaining(phase) bind(c)
      import
      type(lat_phase), value :: phase
    end function
    !> Fills `data`, a scalar, an array or a section, with the next bytes of the current message.
    !> If fewer are left, it fails and reads nothing.
    integer(c_int) function lat_phase_unpack(phase, data) bind(c, name='lat_fortran_phase_unpack')
      import
      type(lat_phase), value :: phase
      type(*), intent(inout) :: data(..)
    end function
    !> Takes the next `bytes` of the current message, and gives their address for `c_f_pointer`.
    !> They may be read until the next lat_phase_receive.
    integer(c_int) function lat_phase_view(phase, bytes, data) &
        bind(c, name='lat_fortran_phase_view')
      import
      type(lat_phase), value :: phase
      type(*), intent(in) :: bytes(..)
      type(c_ptr), intent(out) :: data
    end function
    !> Gives the address and the length of the next frame, and receives the next message when the
    !> current one is used up. `data` is null once the phase has ended.
    integer(c_int) function lat_phase_read_frame(phase, data, bytes) &
        bind(c, name='lat_fortran_phase_read_frame')
      import
      type(lat_phase), value :: phase
      type(c_ptr), intent(out) :: data
      integer(c_size_t), intent(out) :: bytes
    end function
  end interface
end module

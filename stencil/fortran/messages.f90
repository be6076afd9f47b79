!> Exchanges and collectives. A buffer is a scalar or a contiguous array, which gives its own type
!> and size. The calls that outlive their buffers' arguments are in typed.f90.in.
module latcomm_messages
  use latcomm_types
  implicit none
  private
  public :: lat_send_to_recv_from, lat_send_to_recv_from_complete, lat_wait, &
            lat_barrier, lat_node_barrier, lat_allreduce, lat_global_sum, lat_allreduce_along, &
            lat_scan, lat_exscan, lat_broadcast, lat_all_to_all, lat_gather, lat_allgather, &
            lat_allreduce_with, lat_allreduce_located, lat_combine_function

  abstract interface
    subroutine lat_combine_function(lower, upper, count, context) bind(c)
      import
      type(c_ptr), value :: lower, upper, context
      integer(c_size_t), value :: count
    end subroutine
  end interface

  interface
    integer(c_int) function lat_send_to_recv_from(grid, send, dest, recv, source, tag) &
        bind(c, name='lat_fortran_send_to_recv_from')
      import
      type(lat_grid), value :: grid
      type(*), intent(in) :: send(..)
      type(*), intent(in) :: dest(..)
      type(*), intent(inout) :: recv(..)
      type(*), intent(in) :: source(..), tag(..)
    end function
    integer(c_int) function c_complete(requests, count) &
        bind(c, name='lat_send_to_recv_from_complete')
      import
      type(lat_request), intent(inout) :: requests(*)
      integer(c_size_t), value :: count
    end function
    integer(c_int) function lat_wait(request, info) bind(c)
      import
      type(lat_request), intent(inout) :: request
      type(lat_message_info), intent(out), optional :: info
    end function
    integer(c_int) function lat_barrier(grid) bind(c)
      import
      type(lat_grid), value :: grid
    end function
    integer(c_int) function lat_node_barrier(grid) bind(c)
      import
      type(lat_grid), value :: grid
    end function
    integer(c_int) function lat_allreduce(grid, values, op) bind(c, name='lat_fortran_allreduce')
      import
      type(lat_grid), value :: grid
      type(*), intent(inout) :: values(..)
      integer(c_int), value :: op
    end function
    integer(c_int) function lat_allreduce_along(grid, axis, values, op) &
        bind(c, name='lat_fortran_allreduce_along')
      import
      type(lat_grid), value :: grid
      type(*), intent(in) :: axis(..)
      type(*), intent(inout) :: values(..)
      integer(c_int), value :: op
    end function
    integer(c_int) function lat_allreduce_with(grid, values, combine, context) &
        bind(c, name='lat_fortran_allreduce_with')
      import
      type(lat_grid), value :: grid
      type(*), intent(inout) :: values(..)
      procedure(lat_combine_function) :: combine
      type(c_ptr), intent(in), optional :: context
    end function
    integer(c_int) function lat_allreduce_located(grid, values, places, op) &
        bind(c, name='lat_fortran_allreduce_located')
      import
      type(lat_grid), value :: grid
      type(*), intent(inout) :: values(..), places(..)
      integer(c_int), value :: op
    end function
    integer(c_int) function lat_scan(grid, values, op) bind(c, name='lat_fortran_scan')
      import
      type(lat_grid), value :: grid
      type(*), intent(inout) :: values(..)
      integer(c_int), value :: op
    end function
    integer(c_int) function lat_exscan(grid, values, op) bind(c, name='lat_fortran_exscan')
      import
      type(lat_grid), value :: grid
      type(*), intent(inout) :: values(..)
      integer(c_int), value :: op
    end function
    integer(c_int) function lat_broadcast(grid, data, root) bind(c, name='lat_fortran_broadcast')
      import
      type(lat_grid), value :: grid
      type(*), intent(inout) :: data(..)
      type(*), intent(in) :: root(..)
    end function
    integer(c_int) function lat_all_to_all(grid, axis, in, out) &
        bind(c, name='lat_fortran_all_to_all')
      import
      type(lat_grid), value :: grid
      type(*), intent(in) :: axis(..)
      type(*), intent(in) :: in(..)
      type(*), intent(inout) :: out(..)
    end function
    integer(c_int) function lat_gather(grid, in, out, root) bind(c, name='lat_fortran_gather')
      import
      type(lat_grid), value :: grid
      type(*), intent(in) :: in(..)
      type(*), intent(inout) :: out(..)
      type(*), intent(in) :: root(..)
    end function
    integer(c_int) function lat_allgather(grid, in, out) bind(c, name='lat_fortran_allgather')
      import
      type(lat_grid), value :: grid
      type(*), intent(in) :: in(..)
      type(*), intent(inout) :: out(..)
    end function
    integer(c_int) function lat_global_sum(grid, values) bind(c, name='lat_fortran_global_sum')
      import
      type(lat_grid), value :: grid
      type(*), intent(inout) :: values(..)
    end function
  end interface

contains

  integer(c_int) function lat_send_to_recv_from_complete(requests)
    type(lat_request), intent(inout) :: requests(:)
    lat_send_to_recv_from_complete = c_complete(requests, size(requests, kind=c_size_t))
  end function
end module

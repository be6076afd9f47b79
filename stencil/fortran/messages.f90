! The calls that use their buffers after they have returned are in typed.f90.in.

!> Exchanges and collectives. A buffer is a scalar or a contiguous array, which gives its own type
!> and size.
module latcomm_messages
  use latcomm_types
  implicit none
  private
  public :: lat_send_to_recv_from, lat_send_to_recv_from_complete, lat_wait, &
            lat_barrier, lat_node_barrier, lat_allreduce, lat_global_sum, lat_allreduce_along, &
            lat_scan, lat_exscan, lat_broadcast, lat_all_to_all, lat_gather, lat_allgather, &
            lat_allreduce_with, lat_allreduce_located, lat_combine_function

  abstract interface
    !> The operation of lat_allreduce_with. It sets `upper(i) = lower(i) op upper(i)` for `count`
    !> elements, where `lower` stands for lower ranks. It must be associative, and must call neither
    !> MPI nor latcomm.
    subroutine lat_combine_function(lower, upper, count, context) bind(c)
      import
      type(c_ptr), value :: lower, upper, context
      integer(c_size_t), value :: count
    end subroutine
  end interface

  interface
    !> Sends to the rank `dest` while it receives from the rank `source`. The two buffers have the
    !> same size, unless one of the ranks is `MPI_PROC_NULL`, which skips that half. `tag` is 0 to
    !> `LAT_MAX_TAG`.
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
        bind(c, name='lat_fortran_send_to_recv_from_complete')
      import
      type(lat_request), intent(inout) :: requests(*)
      integer(c_size_t), value :: count
    end function
    !> Waits for a request, and frees it. `info` says what it received.
    integer(c_int) function lat_wait(request, info) bind(c, name='lat_fortran_wait')
      import
      type(lat_request), intent(inout) :: request
      type(lat_message_info), intent(out), optional :: info
    end function
    !> Collective. Waits for all ranks of the grid.
    integer(c_int) function lat_barrier(grid) bind(c, name='lat_fortran_barrier')
      import
      type(lat_grid), value :: grid
    end function
    !> Collective. Waits for the grid's ranks on this node, and orders their accesses to shared
    !> memory.
    integer(c_int) function lat_node_barrier(grid) bind(c, name='lat_fortran_node_barrier')
      import
      type(lat_grid), value :: grid
    end function
    !> Collective. Combines `values` over all ranks by `op`, in place. Logicals take
    !> `LAT_LOGICAL_AND`, `LAT_LOGICAL_OR` and `LAT_XOR`.
    integer(c_int) function lat_allreduce(grid, values, op) bind(c, name='lat_fortran_allreduce')
      import
      type(lat_grid), value :: grid
      type(*), intent(inout) :: values(..)
      integer(c_int), value :: op
    end function
    !> Collective. Like lat_allreduce, among the ranks whose coordinates differ only along `axis`.
    integer(c_int) function lat_allreduce_along(grid, axis, values, op) &
        bind(c, name='lat_fortran_allreduce_along')
      import
      type(lat_grid), value :: grid
      type(*), intent(in) :: axis(..)
      type(*), intent(inout) :: values(..)
      integer(c_int), value :: op
    end function
    !> Collective. Like lat_allreduce, by the program's own operation, in rank order. The elements
    !> may be of any type. `context` is passed on to `combine`.
    integer(c_int) function lat_allreduce_with(grid, values, combine, context) &
        bind(c, name='lat_fortran_allreduce_with')
      import
      type(lat_grid), value :: grid
      type(*), intent(inout) :: values(..)
      procedure(lat_combine_function) :: combine
      type(c_ptr), intent(in), optional :: context
    end function
    !> Collective. Takes the minimum or the maximum of `values`, in place, and replaces each of
    !> `places` with that of the rank that wins. `places` has a 64-bit integer for each value; the
    !> lowest breaks a tie.
    integer(c_int) function lat_allreduce_located(grid, values, places, op) &
        bind(c, name='lat_fortran_allreduce_located')
      import
      type(lat_grid), value :: grid
      type(*), intent(inout) :: values(..), places(..)
      integer(c_int), value :: op
    end function
    !> Collective. Combines `values` over this rank and the lower ones, in place.
    integer(c_int) function lat_scan(grid, values, op) bind(c, name='lat_fortran_scan')
      import
      type(lat_grid), value :: grid
      type(*), intent(inout) :: values(..)
      integer(c_int), value :: op
    end function
    !> Collective. Combines `values` over the lower ranks alone, in place. Rank 0 gets the identity
    !> of `op`.
    integer(c_int) function lat_exscan(grid, values, op) bind(c, name='lat_fortran_exscan')
      import
      type(lat_grid), value :: grid
      type(*), intent(inout) :: values(..)
      integer(c_int), value :: op
    end function
    !> Collective. Copies `data`, of any type, from the rank `root` to all others.
    integer(c_int) function lat_broadcast(grid, data, root) bind(c, name='lat_fortran_broadcast')
      import
      type(lat_grid), value :: grid
      type(*), intent(inout) :: data(..)
      type(*), intent(in) :: root(..)
    end function
    !> Collective. Cuts `in` into equal blocks, one for each rank along `axis`, and sends each rank
    !> its block. `out` gets those that arrive, in order. With `LAT_ALL_AXES`, all ranks take part.
    integer(c_int) function lat_all_to_all(grid, axis, in, out) &
        bind(c, name='lat_fortran_all_to_all')
      import
      type(lat_grid), value :: grid
      type(*), intent(in) :: axis(..)
      type(*), intent(in) :: in(..)
      type(*), intent(inout) :: out(..)
    end function
    !> Collective. Puts every rank's `in` end to end in `out` on the rank `root`, in rank order.
    !> Sizes may differ between ranks.
    integer(c_int) function lat_gather(grid, in, out, root) bind(c, name='lat_fortran_gather')
      import
      type(lat_grid), value :: grid
      type(*), intent(in) :: in(..)
      type(*), intent(inout) :: out(..)
      type(*), intent(in) :: root(..)
    end function
    !> Collective. Like lat_gather, but every rank gets the result.
    integer(c_int) function lat_allgather(grid, in, out) bind(c, name='lat_fortran_allgather')
      import
      type(lat_grid), value :: grid
      type(*), intent(in) :: in(..)
      type(*), intent(inout) :: out(..)
    end function
    !> Collective. Adds `values` over all ranks, in place.
    integer(c_int) function lat_global_sum(grid, values) bind(c, name='lat_fortran_global_sum')
      import
      type(lat_grid), value :: grid
      type(*), intent(inout) :: values(..)
    end function
  end interface

contains

  !> Waits for all the requests, and frees them.
  integer(c_int) function lat_send_to_recv_from_complete(requests)
    type(lat_request), intent(inout) :: requests(:)
    lat_send_to_recv_from_complete = c_complete(requests, size(requests, kind=c_size_t))
  end function
end module

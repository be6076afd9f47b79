! The calls that begin plans on bare arrays are in typed.f90.in.

!> Running halos, and making and running transfers.
module latcomm_plans
  use latcomm_types
  use latcomm_errors, only: name_for_c
  implicit none
  private
  public :: lat_halo_destroy, lat_halo_begin, lat_halo_begin_with, lat_halo_complete, &
            lat_halo_request, lat_halo_exchange, lat_halo_reverse, lat_halo_reverse_begin, &
            lat_halo_shear, lat_halo_overlap, lat_transfer_create, lat_transfer_destroy, &
            lat_transfer_begin, lat_transfer_complete, lat_transfer_request, lat_transfer_run

  !> Starts filling the ghosts, and returns without waiting for another rank. Every rank calls it.
  !> Until lat_halo_complete, leave the ghosts alone, and do not write the sites that are sent.
  interface lat_halo_begin
    integer(c_int) function halo_begin(halo) bind(c, name='lat_fortran_halo_begin')
      import
      type(lat_halo), value :: halo
    end function
  end interface

  !> Starts lat_halo_reverse. Until lat_halo_complete, do not write the ghosts, and touch only the
  !> owned sites that lat_halo_overlap calls writable.
  interface lat_halo_reverse_begin
    integer(c_int) function halo_reverse_begin(halo, op) &
        bind(c, name='lat_fortran_halo_reverse_begin')
      import
      type(lat_halo), value :: halo
      integer(c_int), value :: op
    end function
  end interface

  !> Starts a transfer, and returns without waiting for another rank. Every rank calls it. Until
  !> lat_transfer_complete, do not write the source's owned sites, or touch the target's.
  interface lat_transfer_begin
    integer(c_int) function transfer_begin(transfer) bind(c, name='lat_fortran_transfer_begin')
      import
      type(lat_transfer), value :: transfer
    end function
  end interface

  interface
    !> Fills the ghosts. Every rank calls it. Give no arrays, to use the halo's own fields, or one
    !> array for each field, with that field's type and shape. An array whose strides are not its
    !> field's is exchanged through a copy.
    integer(c_int) function lat_halo_exchange(halo, &
        array1, array2, array3, array4, array5, array6, array7, array8) &
        bind(c, name='lat_fortran_halo_exchange')
      import
      type(lat_halo), value :: halo
      type(*), intent(inout), optional :: &
        array1(..), array2(..), array3(..), array4(..), &
        array5(..), array6(..), array7(..), array8(..)
    end function
    !> Combines each owned site, by `op`, with all the ghosts that stand for it. Every rank calls
    !> it. The arrays are as in lat_halo_exchange.
    integer(c_int) function lat_halo_reverse(halo, op, &
        array1, array2, array3, array4, array5, array6, array7, array8) &
        bind(c, name='lat_fortran_halo_reverse')
      import
      type(lat_halo), value :: halo
      integer(c_int), value :: op
      type(*), intent(inout), optional :: &
        array1(..), array2(..), array3(..), array4(..), &
        array5(..), array6(..), array7(..), array8(..)
    end function
    !> Runs a transfer. Every rank calls it. Give no arrays, to use the transfer's own fields, or
    !> `from` and `to`, each with its field's type and shape. An array whose strides are not its
    !> field's goes through a copy. A rank that lacks a field may leave out its array.
    !> A transfer whose `array_count` is 2 to 8 takes that many pairs: `from2`, `to2` and so on.
    integer(c_int) function lat_transfer_run(transfer, from, to, &
        from2, to2, from3, to3, from4, to4, from5, to5, from6, to6, from7, to7, from8, to8) &
        bind(c, name='lat_fortran_transfer_run')
      import
      type(lat_transfer), value :: transfer
      type(*), intent(in), optional :: from(..), &
        from2(..), from3(..), from4(..), from5(..), from6(..), from7(..), from8(..)
      type(*), intent(inout), optional :: to(..), &
        to2(..), to3(..), to4(..), to5(..), to6(..), to7(..), to8(..)
    end function
    !> Collective. From now on, the high edge of `axis` is joined with a shift of `shift` sites
    !> along the axis `along`, and the low edge with the opposite shift.
    integer(c_int) function lat_halo_shear(halo, axis, along, shift) &
        bind(c, name='lat_fortran_halo_shear')
      import
      type(lat_halo), value :: halo
      type(*), intent(in) :: axis(..), along(..), shift(..)
    end function
    !> Gives a request that completes a halo that was begun, in place of lat_halo_complete.
    integer(c_int) function lat_halo_request(halo, request) bind(c, name='lat_fortran_halo_request')
      import
      type(lat_halo), value :: halo
      type(lat_request), intent(out) :: request
    end function
    !> Gives a request that completes a transfer that was begun, in place of lat_transfer_complete.
    integer(c_int) function lat_transfer_request(transfer, request) &
        bind(c, name='lat_fortran_transfer_request')
      import
      type(lat_transfer), value :: transfer
      type(lat_request), intent(out) :: request
    end function
    !> Collective. Destroys a halo that is not in flight.
    integer(c_int) function lat_halo_destroy(halo) bind(c, name='lat_fortran_halo_destroy')
      import
      type(lat_halo), intent(inout) :: halo
    end function
    integer(c_int) function c_halo_begin_with(halo, fields, count) &
        bind(c, name='lat_fortran_halo_begin_with')
      import
      type(lat_halo), value :: halo
      type(lat_field), intent(in) :: fields(*)
      integer(c_int), value :: count
    end function
    !> Gives the boxes of owned sites that may be computed or written while the halo is in flight.
    !> `field` counts from 0 in the halo's fields.
    integer(c_int) function lat_halo_overlap(halo, field, overlap) &
        bind(c, name='lat_fortran_halo_overlap')
      import
      type(lat_halo), value :: halo
      type(*), intent(in) :: field(..)
      type(lat_overlap), intent(out) :: overlap
    end function
    integer(c_int) function c_transfer_create(desc, name, transfer) &
        bind(c, name='lat_fortran_transfer_create')
      import
      type(lat_transfer_desc), intent(in) :: desc
      character(kind=c_char), intent(in) :: name(*)
      type(lat_transfer), intent(out) :: transfer
    end function
    !> Collective. Destroys a transfer that is not in flight.
    integer(c_int) function lat_transfer_destroy(transfer) &
        bind(c, name='lat_fortran_transfer_destroy')
      import
      type(lat_transfer), intent(inout) :: transfer
    end function
    !> Waits until a halo that was begun has ended. Its arrays are then the program's again.
    integer(c_int) function lat_halo_complete(halo) bind(c, name='lat_fortran_halo_complete')
      import
      type(lat_halo), value :: halo
    end function
    !> Waits until a transfer that was begun has ended. Its arrays are then the program's again.
    integer(c_int) function lat_transfer_complete(transfer) &
        bind(c, name='lat_fortran_transfer_complete')
      import
      type(lat_transfer), value :: transfer
    end function
  end interface

contains

  !> Starts the halo on other fields, which are described as its own are but have other arrays.
  integer(c_int) function lat_halo_begin_with(halo, fields)
    type(lat_halo), intent(in) :: halo
    type(lat_field), intent(in) :: fields(:)
    lat_halo_begin_with = c_halo_begin_with(halo, fields, size(fields, kind=c_int))
  end function

  !> Collective. Makes a plan that copies one field to another, such as a transpose, a shift or a
  !> gather. `name` appears in errors and reports.
  integer(c_int) function lat_transfer_create(desc, transfer, name)
    type(lat_transfer_desc), intent(in) :: desc
    type(lat_transfer), intent(out) :: transfer
    character(*), intent(in), optional :: name
    lat_transfer_create = c_transfer_create(desc, name_for_c(name), transfer)
  end function
end module

!> Running halos and transfers. The calls that begin them on bare arrays are in typed.f90.in.
module latcomm_plans
  use latcomm_types
  implicit none
  private
  public :: lat_halo_destroy, lat_halo_begin, lat_halo_begin_with, lat_halo_complete, &
            lat_halo_request, lat_halo_exchange, lat_halo_reverse, lat_halo_reverse_begin, &
            lat_halo_shear, lat_halo_overlap, lat_transfer_create, lat_transfer_destroy, &
            lat_transfer_begin, lat_transfer_complete, lat_transfer_request, lat_transfer_run

  interface lat_halo_begin
    integer(c_int) function halo_begin(halo) bind(c, name='lat_halo_begin')
      import
      type(lat_halo), value :: halo
    end function
  end interface

  interface lat_halo_reverse_begin
    integer(c_int) function halo_reverse_begin(halo, op) bind(c, name='lat_halo_reverse_begin')
      import
      type(lat_halo), value :: halo
      integer(c_int), value :: op
    end function
  end interface

  interface lat_transfer_begin
    integer(c_int) function transfer_begin(transfer) bind(c, name='lat_transfer_begin')
      import
      type(lat_transfer), value :: transfer
    end function
  end interface

  interface
    integer(c_int) function lat_halo_exchange(halo, &
        array1, array2, array3, array4, array5, array6, array7, array8) &
        bind(c, name='lat_fortran_halo_exchange')
      import
      type(lat_halo), value :: halo
      type(*), intent(inout), optional :: &
        array1(..), array2(..), array3(..), array4(..), &
        array5(..), array6(..), array7(..), array8(..)
    end function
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
    integer(c_int) function lat_transfer_run(transfer, from, to) &
        bind(c, name='lat_fortran_transfer_run')
      import
      type(lat_transfer), value :: transfer
      type(*), intent(in), optional :: from(..)
      type(*), intent(inout), optional :: to(..)
    end function
    integer(c_int) function lat_halo_shear(halo, axis, along, shift) &
        bind(c, name='lat_fortran_halo_shear')
      import
      type(lat_halo), value :: halo
      type(*), intent(in) :: axis(..), along(..), shift(..)
    end function
    integer(c_int) function lat_halo_request(halo, request) bind(c)
      import
      type(lat_halo), value :: halo
      type(lat_request), intent(out) :: request
    end function
    integer(c_int) function lat_transfer_request(transfer, request) bind(c)
      import
      type(lat_transfer), value :: transfer
      type(lat_request), intent(out) :: request
    end function
    integer(c_int) function lat_halo_destroy(halo) bind(c)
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
    integer(c_int) function lat_halo_overlap(halo, field, overlap) &
        bind(c, name='lat_fortran_halo_overlap')
      import
      type(lat_halo), value :: halo
      type(*), intent(in) :: field(..)
      type(lat_overlap), intent(out) :: overlap
    end function
    integer(c_int) function lat_transfer_create(desc, transfer) bind(c)
      import
      type(lat_transfer_desc), intent(in) :: desc
      type(lat_transfer), intent(out) :: transfer
    end function
    integer(c_int) function lat_transfer_destroy(transfer) bind(c)
      import
      type(lat_transfer), intent(inout) :: transfer
    end function
    integer(c_int) function lat_halo_complete(halo) bind(c)
      import
      type(lat_halo), value :: halo
    end function
    integer(c_int) function lat_transfer_complete(transfer) bind(c)
      import
      type(lat_transfer), value :: transfer
    end function
  end interface

contains

  integer(c_int) function lat_halo_begin_with(halo, fields)
    type(lat_halo), intent(in) :: halo
    type(lat_field), intent(in) :: fields(:)
    lat_halo_begin_with = c_halo_begin_with(halo, fields, size(fields, kind=c_int))
  end function
end module

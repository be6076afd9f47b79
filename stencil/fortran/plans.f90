!> Halos and transfers.
module latcomm_plans
  use latcomm_types
  implicit none
  private
  public :: lat_halo_create, lat_halo_destroy, lat_halo_begin, lat_halo_begin_with, &
            lat_halo_test, lat_halo_complete, lat_halo_exchange, lat_halo_reverse, &
            lat_halo_reverse_begin, lat_halo_overlap, lat_transfer_create, lat_transfer_destroy, &
            lat_transfer_begin, lat_transfer_test, lat_transfer_complete, lat_transfer_run

  interface
    integer(c_int) function c_halo_create(desc, halo) bind(c, name='lat_halo_create')
      import
      type(lat_halo_desc), intent(in) :: desc
      type(lat_halo), intent(out) :: halo
    end function
    integer(c_int) function lat_halo_destroy(halo) bind(c)
      import
      type(lat_halo), intent(inout) :: halo
    end function
    integer(c_int) function lat_halo_begin_with(halo, fields) bind(c)
      import
      type(lat_halo), value :: halo
      type(lat_field), intent(in) :: fields(*)
    end function
    integer(c_int) function c_halo_test(halo, done) bind(c, name='lat_halo_test')
      import
      type(lat_halo), value :: halo
      logical(c_bool), intent(out) :: done
    end function
    integer(c_int) function lat_halo_overlap(halo, field, overlap) bind(c)
      import
      type(lat_halo), value :: halo
      integer(c_int), value :: field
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
    integer(c_int) function lat_halo_begin(halo) bind(c)
      import
      type(lat_halo), value :: halo
    end function
    integer(c_int) function lat_halo_complete(halo) bind(c)
      import
      type(lat_halo), value :: halo
    end function
    integer(c_int) function lat_halo_exchange(halo) bind(c)
      import
      type(lat_halo), value :: halo
    end function
    integer(c_int) function lat_halo_reverse(halo, op) bind(c)
      import
      type(lat_halo), value :: halo
      integer(c_int), value :: op
    end function
    integer(c_int) function lat_halo_reverse_begin(halo, op) bind(c)
      import
      type(lat_halo), value :: halo
      integer(c_int), value :: op
    end function
    integer(c_int) function lat_transfer_begin(transfer) bind(c)
      import
      type(lat_transfer), value :: transfer
    end function
    integer(c_int) function c_transfer_test(transfer, done) bind(c, name='lat_transfer_test')
      import
      type(lat_transfer), value :: transfer
      logical(c_bool), intent(out) :: done
    end function
    integer(c_int) function lat_transfer_complete(transfer) bind(c)
      import
      type(lat_transfer), value :: transfer
    end function
    integer(c_int) function lat_transfer_run(transfer) bind(c)
      import
      type(lat_transfer), value :: transfer
    end function
  end interface

contains

  !> `fields` and `parts` take the place of those members of `desc`. Fields past the end of `parts`
  !> are exchanged whole.
  integer function lat_halo_create(fields, halo, desc, parts)
    type(lat_field), intent(in) :: fields(:)
    type(lat_halo), intent(out) :: halo
    type(lat_halo_desc), intent(in), optional :: desc
    type(lat_part), intent(in), optional :: parts(:)
    type(lat_field), allocatable, target :: all_fields(:)
    type(lat_part), allocatable, target :: all_parts(:)
    type(lat_halo_desc) :: whole

    if (present(desc)) whole = desc
    allocate (all_fields, source=[fields, lat_field()]) ! c_loc takes no empty array
    whole%fields = c_loc(all_fields)
    whole%field_count = size(fields)
    if (present(parts)) then
      allocate (all_parts(size(parts) + size(all_fields)))
      all_parts(:size(parts)) = parts
      whole%parts = c_loc(all_parts)
    end if
    lat_halo_create = c_halo_create(whole, halo)
  end function

  integer function lat_halo_test(halo, done)
    type(lat_halo), intent(in) :: halo
    logical, intent(out) :: done
    logical(c_bool) :: c_done
    lat_halo_test = c_halo_test(halo, c_done)
    done = .false.
    if (lat_halo_test == LAT_OK) done = c_done
  end function

  integer function lat_transfer_test(transfer, done)
    type(lat_transfer), intent(in) :: transfer
    logical, intent(out) :: done
    logical(c_bool) :: c_done
    lat_transfer_test = c_transfer_test(transfer, c_done)
    done = .false.
    if (lat_transfer_test == LAT_OK) done = c_done
  end function
end module

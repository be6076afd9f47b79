!> Plans on arrays in the protected memory of device.c, on an 8 by 6 torus of 2 by 2 ranks. Each
!> result is compared with the host's. With an argument, it reads that memory itself, and crashes.
program device
  use checks
  implicit none
  interface
    type(c_ptr) function protected_device() bind(c)
      import
    end function
    type(c_ptr) function device_memory(bytes) bind(c)
      import
      integer(c_size_t), value :: bytes
    end function
    subroutine show_to_host(shown) bind(c)
      import
      logical(c_bool), value :: shown
    end subroutine
  end interface
  integer, parameter :: nx = 4, ny = 3
  type(lat_grid) :: grid
  type(lat_domain) :: domain
  type(lat_domain_desc) :: lattice
  type(lat_field_desc) :: on_host, on_device
  type(lat_field) :: host_layout
  type(lat_halo) :: host_halo
  real(c_double), pointer :: u(:, :, :)
  real(c_double) :: twin(2, nx + 2, ny + 2)
  integer :: i

  call lat_check(lat_init())
  grid = torus([2, 2])
  lattice%extent(0:1) = [2*nx, 2*ny]
  call lat_check(lat_domain_create(grid, lattice, domain))
  on_host = lat_field_desc(type=LAT_F64, layout_only=.true.)
  on_host%ghost_low(0:1) = 1
  on_host%ghost_high(0:1) = 1
  on_device = on_host
  on_device%device = lat_device(protected_device())
  call lat_check(lat_field_create(domain, on_host, host_layout))
  call lat_check(lat_halo_create([host_layout], host_halo))

  call c_f_pointer(device_memory(8*size(twin, kind=c_size_t)), u, shape(twin))
  twin = reshape([(i + 100*lat_grid_rank(grid), i=1, size(twin))], shape(twin))
  call show_to_host(.true._c_bool)
  u = twin
  call show_to_host(.false._c_bool)
  if (command_argument_count() > 0) print *, 'the host has read', u(1, 1, 1)

  call sections_in_place()
  call what_needs_a_copy_is_refused()
  call to_and_from_the_host()
  call logicals()
  call lat_check(lat_halo_destroy(host_halo))
  call lat_check(lat_field_destroy(host_layout))
  call lat_check(lat_device_destroy(on_device%device))
  call lat_check(lat_domain_destroy(domain))
  call lat_check(lat_grid_destroy(grid))
  call lat_check(lat_finalize())

contains

  subroutine compare(what)
    character(*), intent(in) :: what
    call show_to_host(.true._c_bool)
    call expect(all(nint(u) == nint(twin)), what)
    call show_to_host(.false._c_bool)
  end subroutine

  subroutine on_a_dummy(halo, p)
    type(lat_halo), intent(in) :: halo
    real(c_double), intent(inout) :: p(:, :)
    call lat_check(lat_halo_exchange(halo, p))
  end subroutine

  subroutine sections_in_place()
    type(lat_field_desc) :: desc
    type(lat_field) :: field
    type(lat_halo) :: halo
    real(c_double), pointer :: view(:, :)
    real(c_double) :: total
    desc = on_device
    desc%layout_only = .false.
    call lat_check(lat_field_wrap(domain, desc, u(1, :, :), field))
    call lat_check(lat_field_array(field, view))
    call expect(associated(view, u(1, :, :)), "a device field's array")
    call refused(lat_field_exact_sum(field, total), 'device')
    call lat_check(lat_halo_create([field], halo))

    call lat_check(lat_halo_exchange(halo))
    call on_a_dummy(host_halo, twin(1, :, :))
    call compare('a wrapped section')
    call on_a_dummy(halo, u(2, :, :))
    call on_a_dummy(host_halo, twin(2, :, :))
    call compare('a bare section')
    call lat_check(lat_halo_reverse_begin(halo, LAT_SUM, u(2, :, :)))
    call lat_check(lat_halo_complete(halo))
    call lat_check(lat_halo_reverse(host_halo, LAT_SUM, twin(2, :, :)))
    call compare('a reverse halo')
    call refused(lat_device_destroy(desc%device), 'lat_device_destroy: ')
    call lat_check(lat_halo_destroy(halo))
    call lat_check(lat_field_destroy(field))
  end subroutine

  subroutine what_needs_a_copy_is_refused()
    type(lat_field) :: dense
    type(lat_halo) :: halo
    type(lat_transfer) :: down, up
    call lat_check(lat_field_create(domain, on_device, dense))
    call lat_check(lat_halo_create([dense], halo))
    call lat_check(lat_transfer_create(lat_transfer_desc(dense, host_layout), down))
    call lat_check(lat_transfer_create(lat_transfer_desc(host_layout, dense), up))
    call refused(lat_halo_exchange(halo, u(1, :, :)), 'lies on a device')
    call refused(lat_halo_reverse(halo, LAT_SUM, u(1, :, :)), 'lies on a device')
    call refused(lat_halo_begin(halo, u(1, :, :)), 'steps by 2 elements')
    call refused(lat_transfer_run(down, u(1, :, :), twin(1, :, :)), 'from: array does not have')
    call refused(lat_transfer_run(up, twin(1, :, :), u(1, :, :)), 'to: array does not have')
    call compare('nothing has changed')
    call lat_check(lat_transfer_destroy(down))
    call lat_check(lat_transfer_destroy(up))
    call lat_check(lat_halo_destroy(halo))
    call lat_check(lat_field_destroy(dense))
  end subroutine

  !> The host's end of such a transfer may still be any section.
  subroutine to_and_from_the_host()
    real(c_double) :: saved(3, nx + 2, ny + 2)
    type(lat_field) :: woven
    type(lat_transfer) :: down, up
    call lat_check(lat_field_wrap(domain, on_device, u(1, :, :), woven))
    call lat_check(lat_transfer_create(lat_transfer_desc(woven, host_layout), down))
    call lat_check(lat_transfer_create(lat_transfer_desc(host_layout, woven), up))
    saved = 0
    call lat_check(lat_transfer_run(down, u(2, :, :), saved(3, :, :)))
    call lat_check(lat_transfer_run(up, saved(3, :, :), u(1, :, :)))
    twin(1, 2:nx + 1, 2:ny + 1) = twin(2, 2:nx + 1, 2:ny + 1)
    call compare('down and up again')
    call lat_check(lat_transfer_destroy(down))
    call lat_check(lat_transfer_destroy(up))
    call lat_check(lat_field_destroy(woven))
  end subroutine

  !> With gfortran, these pass through Fortran procedures on their way to C.
  subroutine logicals()
    logical(4), pointer :: masks(:, :, :)
    type(lat_field_desc) :: desc
    type(lat_field) :: field
    type(lat_halo) :: halo
    call c_f_pointer(device_memory(4*size(twin, kind=c_size_t)), masks, shape(twin))
    desc = on_device
    desc%type = 0
    desc%layout_only = .false.
    call lat_check(lat_field_wrap(domain, desc, masks(2, :, :), field))
    call lat_check(lat_halo_create([field], halo))
    call show_to_host(.true._c_bool)
    masks = .false.
    masks(2, 2:nx + 1, 2:ny + 1) = .true.
    call show_to_host(.false._c_bool)
    call lat_check(lat_halo_exchange(halo))
    call show_to_host(.true._c_bool)
    call expect(all(masks(2, :, :)) .and. .not. any(masks(1, :, :)), 'a logical section')
    call lat_check(lat_halo_destroy(halo))
    call lat_check(lat_field_destroy(field))
  end subroutine
end program

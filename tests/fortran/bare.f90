!> Plans on bare arrays, regions and shears, on an 8 by 6 torus of 2 by 2 ranks.
program bare
  use checks
  implicit none
  integer, parameter :: nx = 4, ny = 3
  type(lat_grid) :: grid
  type(lat_domain) :: domain
  type(lat_domain_desc) :: lattice
  type(lat_field_desc) :: cells
  type(lat_field) :: layout
  type(lat_halo) :: halo
  integer :: x0, y0

  call lat_check(lat_init())
  grid = torus([2, 2])
  lattice%extent(0:1) = [2*nx, 2*ny]
  call lat_check(lat_domain_create(grid, lattice, domain))
  x0 = int(lat_domain_start(domain, 0))
  y0 = int(lat_domain_start(domain, 1))
  cells = lat_field_desc(type=LAT_F64, layout_only=.true.)
  cells%ghost_low(0:1) = 1
  cells%ghost_high(0:1) = 1
  call lat_check(lat_field_create(domain, cells, layout))
  call lat_check(lat_halo_create([layout], halo))

  call forward_and_reverse()
  call misfits()
  call several_arrays()
  call a_layout_from_an_array()
  call members()
  call regions_and_orders()
  call idle_ranks()
  call shears()
  call lat_check(lat_halo_destroy(halo))
  call lat_check(lat_field_destroy(layout))
  call lat_check(lat_domain_destroy(domain))
  call lat_check(lat_grid_destroy(grid))
  call lat_check(lat_finalize())

contains

  !> The global indices of all sites and ghosts, or of the owned sites alone.
  function indices(with_ghosts)
    logical, intent(in) :: with_ghosts
    integer :: indices(0:nx + 1, 0:ny + 1), i, j
    do concurrent(i=0:nx + 1, j=0:ny + 1)
      indices(i, j) = modulo(x0 + i - 1, 2*nx) + 10*modulo(y0 + j - 1, 2*ny)
      if (.not. with_ghosts .and. (mod(i, nx + 1) == 0 .or. mod(j, ny + 1) == 0)) indices(i, j) = -1
    end do
  end function

  subroutine on_a_dummy(p)
    real(c_double), intent(inout) :: p(:, :)
    call lat_check(lat_halo_exchange(halo, p))
  end subroutine

  subroutine forward_and_reverse()
    real(c_double), target :: u(0:nx + 1, 0:ny + 1, 2)
    type(lat_request) :: request
    u = spread(indices(.false.), 3, 2)
    call on_a_dummy(u(:, :, 2))
    call expect(all(nint(u(:, :, 1)) == indices(.false.)), 'the other array')
    call lat_check(lat_halo_begin(halo, u(:, :, 1)))
    call lat_check(lat_halo_request(halo, request))
    call lat_check(lat_wait(request))
    call expect(all(nint(u) == spread(indices(.true.), 3, 2)), 'both arrays')
    u = 1
    call lat_check(lat_halo_reverse(halo, LAT_SUM, u(:, :, 1)))
    call lat_check(lat_halo_reverse_begin(halo, LAT_SUM, u(:, :, 2)))
    call lat_check(lat_halo_complete(halo))
    call expect(all(nint(u(1, 1, :)) == 4) .and. all(nint(u(2, 1, :)) == 2), 'reverse')
  end subroutine

  subroutine misfits()
    real(c_double), target :: u(nx + 3, ny + 2)
    real(c_double) :: turned(ny + 2, nx + 2), extra(nx + 2, ny + 2, 1), total
    real(c_double), pointer :: view(:, :) => null()
    real(c_float) :: singles(nx + 2, ny + 2)
    type(lat_field) :: untyped
    u = 0
    call refused(lat_halo_exchange(halo, u), 'array 1: dimension 1 of array has 7 entries')
    call refused(lat_halo_exchange(halo, turned), 'dimension 1 of array has 5 entries')
    call refused(lat_halo_begin(halo, u(2:, :)), 'steps by 7 elements')
    call refused(lat_halo_begin(halo, u(2:, :)), 'lat_halo_begin of "halo ')
    call refused(lat_halo_begin(halo, u(2:, :)), 'cannot work on a copy')
    call refused(lat_halo_exchange(halo, extra), 'has an extra dimension')
    call refused(lat_halo_exchange(halo, singles), &
                 'is real(c_float) (LAT_F32), but the field holds real(c_double) (LAT_F64)')
    call refused(lat_halo_exchange(halo, u, turned), '2 arrays are given')
    call refused(lat_halo_exchange(halo, array2=u), 'array 2 is given, but not array 1')
    call refused(lat_halo_exchange(halo), 'layout_only field: give it arrays as further arguments')
    call refused(lat_halo_exchange(lat_halo(), u), 'lat_halo_exchange: halo is null: it has not')
    call refused(lat_field_array(layout, view), 'layout_only')
    call refused(lat_field_exact_sum(layout, total), 'layout_only')
    call refused(lat_field_create(domain, lat_field_desc(), untyped), 'type is not set')
    call of_assumed_size(u)
  end subroutine

  subroutine of_assumed_size(p)
    real(c_double), intent(inout) :: p(nx + 2, *)
    call refused(lat_halo_exchange(halo, p), 'assumed-size')
  end subroutine

  subroutine several_arrays()
    real(c_double) :: u(nx + 2, ny + 2)
    logical(4) :: masks(2, ny + 2, nx + 2)
    type(lat_field_desc) :: desc
    type(lat_field) :: flags
    type(lat_halo) :: both
    desc = cells
    desc%type = LAT_I32
    desc%components = 2
    call lat_check(lat_field_create(domain, desc, flags, axes=[1, 0]))
    call lat_check(lat_halo_create([layout, flags], both))
    u = indices(.false.)
    masks = spread(transpose(indices(.false.)) > 22, 1, 2)
    call refused(lat_halo_exchange(both, u), '1 arrays are given')
    call refused(lat_halo_exchange(both, u, masks(:1, :, :)), 'array 2: array has 1 elements a')
    call lat_check(lat_halo_exchange(both, u, masks))
    call expect(all(nint(u) == indices(.true.)), 'the first array')
    call expect(all(transpose(masks(2, :, :)) .eqv. indices(.true.) > 22), 'the second')
    call lat_check(lat_halo_destroy(both))
    call lat_check(lat_field_destroy(flags))
  end subroutine

  subroutine a_layout_from_an_array()
    real(c_double), target :: old(nx + 5, ny + 2), new(nx + 5, ny + 2)
    type(lat_field) :: padded
    type(lat_halo) :: plan
    call lat_check(lat_field_wrap(domain, cells, old(:nx + 2, :), padded))
    call lat_check(lat_halo_create([padded], plan))
    new = -7
    new(2:nx + 3, :) = indices(.false.)
    call lat_check(lat_halo_exchange(plan, new(2:nx + 3, :)))
    call expect(all(nint(new(2:nx + 3, :)) == indices(.true.)), 'a section')
    call expect(all(nint(new([1, nx + 4], :)) == -7), 'and nothing beside it')
    call lat_check(lat_halo_destroy(plan))
    call lat_check(lat_field_destroy(padded))
  end subroutine

  subroutine members()
    type :: cell
      real(c_double) :: density, pressure
    end type
    type(cell), target :: old(nx + 2, ny + 2)
    type(cell) :: new(nx + 2, ny + 2)
    type(lat_field) :: member
    type(lat_halo) :: plan
    real(c_double) :: total
    call lat_check(lat_field_wrap(domain, cells, old%density, member))
    call lat_check(lat_halo_create([member], plan))
    new%density = -7
    new%pressure = indices(.false.)
    call lat_check(lat_halo_exchange(plan, new%pressure))
    call expect(all(nint(new%pressure) == indices(.true.)), 'a member of a type')
    call expect(all(nint(new%density) == -7), 'the other member')
    call lat_check(lat_exact_sum(grid, new(2:nx + 1, 2:ny + 1)%pressure, total))
    call expect(nint(total) == 6*28 + 80*15, 'the sum of a member')
    call lat_check(lat_halo_destroy(plan))
    call lat_check(lat_field_destroy(member))
  end subroutine

  subroutine regions_and_orders()
    real(c_double), target :: u(nx + 2, ny + 2), turned(ny, nx)
    integer :: wanted(ny, nx), i, j
    type(lat_transfer_desc) :: desc
    type(lat_transfer) :: mirror
    desc%from = layout
    desc%from_region%start(0) = 2*nx - 1
    desc%from_region%step(0) = -1
    call lat_check(lat_field_create(domain, lat_field_desc(type=LAT_F64, layout_only=.true.), &
                                    desc%to, axes=[1, 0]))
    call lat_check(lat_transfer_create(desc, mirror, name='mirror  '))
    wanted = reshape([((2*nx - x0 - i + 10*(y0 + j - 1), j=1, ny), i=1, nx)], [ny, nx])
    u = indices(.false.)
    call refused(lat_transfer_run(mirror, turned, u), &
                 'lat_transfer_run of "mirror": from: dimension 1')
    call refused(lat_transfer_run(mirror), 'give it arrays as further arguments')
    call refused(lat_transfer_run(mirror, u), 'to is not given')
    call lat_check(lat_transfer_run(mirror, u, turned))
    call expect(all(nint(turned) == wanted), 'a mirror image, with its axes turned')
    u = 2*u
    call lat_check(lat_transfer_begin(mirror, u, turned))
    call lat_check(lat_transfer_complete(mirror))
    call expect(all(nint(turned) == 2*wanted), 'by begin and complete')
    call lat_check(lat_transfer_destroy(mirror))
    call lat_check(lat_field_destroy(desc%to))
  end subroutine

  !> Every second site, in single precision, on rank 0 alone.
  subroutine idle_ranks()
    real(c_double) :: u(nx + 2, ny + 2)
    real(c_float), allocatable :: coarse(:, :)
    type(lat_domain_desc) :: half
    type(lat_transfer_desc) :: desc
    type(lat_grid) :: alone
    type(lat_domain) :: level
    type(lat_transfer) :: inject
    integer :: i, j
    call lat_check(lat_grid_split(grid, [1, 1], alone))
    half%extent(0:1) = [nx, ny]
    call lat_check(lat_domain_create(alone, half, level))
    if (lat_grid_is_boss(grid)) then
      call lat_check(lat_field_create(level, lat_field_desc(type=LAT_F32, layout_only=.true.), &
                                      desc%to))
      allocate (coarse(nx, ny))
    end if
    desc%from = layout
    desc%from_region%step(0:1) = 2
    call lat_check(lat_transfer_create(desc, inject))
    u = indices(.false.)
    call lat_check(lat_transfer_run(inject, u, coarse))
    if (allocated(coarse)) &
      call expect(all(nint([coarse]) == [((2*i + 20*j, i=0, nx - 1), j=0, ny - 1)]), 'injected')
    call lat_check(lat_transfer_destroy(inject))
    call lat_check(lat_field_destroy(desc%to))
    call lat_check(lat_domain_destroy(level))
    call lat_check(lat_grid_destroy(alone))
  end subroutine

  subroutine shears()
    real(c_double) :: u(0:nx + 1, 0:ny + 1)
    integer :: shift
    do shift = 1, 3
      u = indices(.false.)
      call lat_check(lat_halo_shear(halo, 1, 0, shift))
      call lat_check(lat_halo_exchange(halo, u))
      if (y0 > 0) call expect(nint(u(nx, ny + 1)) == mod(x0 + nx - 1 + shift, 2*nx), 'sheared')
    end do
    call refused(lat_halo_shear(halo, 1, 0, 0.5), 'shift must be')
  end subroutine
end program

!> Blocking plans on sections whose strides are not their fields'. Each result is compared with that
!> of the same plan on a dense array. The blocks are 5 or 4 sites by 2 or 1.
program sections
  use checks
  implicit none
  type(lat_grid) :: grid
  type(lat_domain) :: domain
  type(lat_domain_desc) :: lattice
  integer :: nx, ny

  call lat_check(lat_init())
  grid = torus([2, 2])
  lattice%extent(0:1) = [9, 3]
  call make_domain()
  call transposes()
  call several_arrays()
  call lat_check(lat_domain_destroy(domain))

  lattice%extent(0:1) = [18, 14] ! large enough for sites that no halo touches
  call make_domain()
  call halos(LAT_BOTH_PARITIES)
  call halos(LAT_ODD)
  call planar_components_and_negative_strides()
  call lat_check(lat_domain_destroy(domain))
  call lat_check(lat_grid_destroy(grid))
  call lat_check(lat_finalize())

contains

  subroutine make_domain()
    call lat_check(lat_domain_create(grid, lattice, domain))
    nx = int(lat_domain_count(domain, 0))
    ny = int(lat_domain_count(domain, 1))
  end subroutine

  !> Distinct on all ranks.
  function numbers(count)
    integer, intent(in) :: count
    integer(c_int32_t) :: numbers(count)
    integer :: i
    numbers = [(int(i + 100000*lat_grid_rank(grid), c_int32_t), i=1, count)]
  end function

  subroutine transposes()
    real(c_double) :: ghosted(0:nx + 1, 0:ny + 1), dense(nx, ny)
    real(c_double) :: vectors(3, ny, nx), wanted(3, ny, nx), turned(ny, nx)
    type(lat_field_desc), parameter :: bare = lat_field_desc(type=LAT_F64, layout_only=.true.)
    type(lat_transfer_desc) :: desc
    type(lat_transfer) :: plan
    call lat_check(lat_field_create(domain, bare, desc%from))
    call lat_check(lat_field_create(domain, bare, desc%to, axes=[1, 0]))
    desc%from_region%start(0) = 2 ! so the last two columns of `to` are left alone
    desc%to_region%count(0) = 7
    call lat_check(lat_transfer_create(desc, plan))
    ghosted = reshape(numbers(size(ghosted)), shape(ghosted))
    vectors = reshape(-numbers(size(vectors)), shape(vectors))
    dense = ghosted(1:nx, 1:ny)
    turned = vectors(2, :, :)
    call lat_check(lat_transfer_run(plan, dense, turned))
    call expect(turned(1, 1) > 0, 'the dense transfer')
    wanted = vectors
    wanted(2, :, :) = turned
    call lat_check(lat_transfer_run(plan, ghosted(1:nx, 1:ny), vectors(2, :, :)))
    call expect(all(nint(vectors) == nint(wanted)), 'from an interior into one component')
    call refused(lat_transfer_run(plan, ghosted(0:nx, 1:ny), turned), 'from: dimension 1')
    call lat_check(lat_transfer_destroy(plan))
    call lat_check(lat_field_destroy(desc%from))
    call lat_check(lat_field_destroy(desc%to))
  end subroutine

  !> Each array is shifted by a whole period, and so comes back as it was.
  subroutine several_arrays()
    integer(c_int32_t), target :: from(nx, ny, 8), to(nx, ny, 8), woven(2, nx, ny)
    type(lat_transfer_desc) :: desc
    type(lat_transfer) :: two, eight, nine
    call lat_check(lat_field_create(domain, lat_field_desc(type=LAT_I32, layout_only=.true.), &
                                    desc%from))
    desc%to = desc%from
    desc%shift(0) = 9
    desc%array_count = 2
    call lat_check(lat_transfer_create(desc, two))
    from = reshape(numbers(size(from)), shape(from))
    call lat_check(lat_transfer_run(two, from(:, :, 1), woven(2, :, :), &
                                    from(:, :, 2), woven(1, :, :)))
    call expect(all(woven(2, :, :) == from(:, :, 1)) .and. all(woven(1, :, :) == from(:, :, 2)), &
                'two arrays into two sections')
    call refused(lat_transfer_run(two), "from is not given, but the transfer's array_count is 2")
    call refused(lat_transfer_begin(two), 'from is not given')
    call refused(lat_transfer_run(two, from(:, :, 1), to(:, :, 1), from(:, :, 2)), 'to2 is not')
    call refused(lat_transfer_run(two, from(:, :, 1), to(:, :, 1), from(:, :, 2), to(:, :, 2), &
                                  from(:, :, 3)), 'from3 is given')
    call refused(lat_transfer_run(two, from(:, :, 1), woven(1, :, :), from(:, :, 2), &
                                  woven(1, :, :)), 'to2: it is the same array as to')

    desc%array_count = 8
    call lat_check(lat_transfer_create(desc, eight))
    to = 0
    call lat_check(lat_transfer_begin(eight, &
                                      from(:, :, 1), to(:, :, 1), from(:, :, 2), to(:, :, 2), &
                                      from(:, :, 3), to(:, :, 3), from(:, :, 4), to(:, :, 4), &
                                      from(:, :, 5), to(:, :, 5), from(:, :, 6), to(:, :, 6), &
                                      from(:, :, 7), to(:, :, 7), from(:, :, 8), to(:, :, 8)))
    call lat_check(lat_transfer_complete(eight))
    call expect(all(to == from), 'eight arrays')
    desc%array_count = 9
    call lat_check(lat_transfer_create(desc, nine))
    call refused(lat_transfer_run(nine, from(:, :, 1), to(:, :, 1)), 'at most 8 pairs')
    call lat_check(lat_transfer_destroy(two))
    call lat_check(lat_transfer_destroy(eight))
    call lat_check(lat_transfer_destroy(nine))
    call lat_check(lat_field_destroy(desc%from))
  end subroutine

  subroutine halos(parity)
    integer(c_int), intent(in) :: parity
    integer(c_int32_t), allocatable :: padded(:, :, :, :), wanted(:, :, :, :), dense(:, :, :, :)
    type(lat_field_desc) :: desc
    type(lat_field) :: layout
    type(lat_halo) :: halo, twice
    integer :: row
    desc = lat_field_desc(type=LAT_I32, components=4, parity=parity, layout_only=.true.)
    desc%ghost_low(0:1) = [1, 2]
    desc%ghost_high(0:1) = [2, 1]
    row = merge(1 + (nx + 3)/2, nx + 3, parity == LAT_ODD)
    call lat_check(lat_field_create(domain, desc, layout))
    call lat_check(lat_halo_create([layout], halo))
    allocate (padded(2, 3, row + 1, ny + 3))
    padded = reshape(numbers(size(padded)), shape(padded))
    allocate (wanted, source=padded)
    allocate (dense(2, 2, row, ny + 3))
    dense = padded(:, ::2, 2:, :)

    call lat_check(lat_halo_exchange(halo, dense))
    call expect(any(dense /= wanted(:, ::2, 2:, :)), 'the dense halo')
    wanted(:, ::2, 2:, :) = dense
    call lat_check(lat_halo_exchange(halo, padded(:, ::2, 2:, :)))
    call expect(all(padded == wanted), 'a halo on a section')

    call lat_check(lat_halo_reverse(halo, LAT_SUM, dense))
    wanted(:, ::2, 2:, :) = dense
    call lat_check(lat_halo_reverse(halo, LAT_SUM, padded(:, ::2, 2:, :)))
    call expect(all(padded == wanted), 'its reverse')

    call lat_check(lat_halo_create([layout, layout], twice))
    call refused(lat_halo_exchange(twice, padded(:, ::2, 2:, :), padded(:, :2, 2:, :)), &
                 'it is also array 2')
    call lat_check(lat_halo_destroy(twice))
    call lat_check(lat_halo_destroy(halo))
    call lat_check(lat_field_destroy(layout))
  end subroutine

  !> Here it is the field that has the unusual strides.
  subroutine planar_components_and_negative_strides()
    complex(c_double), target :: backwards(2*(nx + 2), ny, 2)
    complex(c_double) :: dense(nx + 2, ny, 2)
    type(lat_field_desc) :: desc
    type(lat_field) :: field
    type(lat_halo) :: halo
    desc%planar = .true.
    desc%ghost_low(0) = 1
    desc%ghost_high(0) = 1
    call lat_check(lat_field_wrap(domain, desc, backwards(2*(nx + 2):1:-2, ny:1:-1, :), field))
    call lat_check(lat_halo_create([field], halo))
    backwards = reshape(numbers(size(backwards))*(1, -1), shape(backwards))
    dense = backwards(2*(nx + 2):1:-2, ny:1:-1, :)
    call lat_check(lat_halo_exchange(halo))
    call lat_check(lat_halo_exchange(halo, dense))
    call expect(all(abs(dense - backwards(2*(nx + 2):1:-2, ny:1:-1, :)) < 0.5), 'a dense array')
    call lat_check(lat_halo_destroy(halo))
    call lat_check(lat_field_destroy(field))
  end subroutine
end program

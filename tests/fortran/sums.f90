!> Exact sums of sections, accumulators and fields, on 4 ranks.
program sums
  use checks
  implicit none
  real(c_double), parameter :: big = 2.0_c_double**60
  type(lat_grid) :: grid
  integer :: me

  call lat_check(lat_init())
  grid = torus([0])
  me = lat_grid_rank(grid)
  call sections()
  call accumulators()
  call fields()
  call lat_check(lat_grid_destroy(grid))
  call lat_check(lat_finalize())

contains

  subroutine sections()
    real(c_double), allocatable :: u(:, :, :)
    real(c_double) :: total
    integer :: i
    allocate (u(0:31, 0:21, 20), source=big**2)
    u(1:30, 1:20, ::2) = reshape([(i, i=1, 6000)], [30, 20, 10])
    u(1, 1, 1) = merge(big, -big, me < 2)
    call lat_check(lat_exact_sum(grid, u(1:30, 20:1:-1, ::2), total))
    call expect(nint(total) == 4*(3000*6001 - 1), 'a section longer than a batch')
    call lat_check(lat_exact_sum(grid, real([big, 1.0_c_double, -big], c_float), total))
    call expect(nint(total) == 4, 'single precision')
    call lat_check(lat_exact_sum(grid, u(2:max(me, 1), 1, 1), total))
    call expect(nint(total) == 7, 'empty sections')
    if (me == 2) call refused(lat_exact_sum(grid, me, total), 'terms must be real')
    if (me /= 2) call refused(lat_exact_sum(grid, big, total), 'on some rank')
  end subroutine

  subroutine accumulators()
    type(lat_accumulator) :: pair(2)
    real(c_double) :: x(3, 2), totals(2)
    x(1, :) = [2.0_c_double**30 + 1, 2.0_c_double**30]
    x(2, :) = big
    x(3, :) = [2.0_c_double**30 - 1, -2.0_c_double**30]
    call lat_check(lat_accumulate_products(pair(1), x(1, :), x(3, :)))
    call expect(nint(lat_accumulator_value(pair(1))) == -1, 'products are not rounded')
    call lat_check(lat_accumulate(pair(2), x(3, :)))
    call lat_accumulator_merge(pair(2), pair(1))
    call refused(lat_accumulate_products(pair(1), x(:, 1), x(1, :)), 'differ in shape')
    call refused(lat_accumulators_reduce(grid, pair, totals(1)), 'of one known size')
    call lat_check(lat_accumulators_reduce(grid, pair, totals))
    call expect(all(nint(totals) == [-4, -8]), 'over ranks')
    call lat_check(lat_accumulators_reduce(grid, pair(2), totals(1)))
    call expect(nint(totals(1)) == -8, 'a scalar')
  end subroutine

  subroutine fields()
    real(c_double), target :: u(0:3)
    complex(c_float), target :: z(2), w(0:3)
    type(lat_domain_desc) :: line
    type(lat_field_desc) :: ghosts
    type(lat_domain) :: domain
    type(lat_field) :: field(3)
    real(c_double) :: total
    complex(c_double) :: product
    integer :: i
    line%extent(0) = 8
    ghosts%ghost_low(0) = 1
    ghosts%ghost_high(0) = 1
    call lat_check(lat_domain_create(grid, line, domain))
    call lat_check(lat_field_wrap(domain, ghosts, u, field(1)))
    call lat_check(lat_field_wrap(domain, lat_field_desc(), z, field(2)))
    call lat_check(lat_field_wrap(domain, ghosts, w, field(3)))
    u = [big, merge(big, -big, me < 2), 1.0_c_double, big]
    z = (1, 2)
    w = (3, 5)
    call lat_check(lat_field_exact_sum(field(1), total))
    call lat_check(lat_field_exact_dot(field(2), field(3), product))
    call expect(nint(total) == 4 .and. abs(product - 8*(13, -1)) < 1e-9, 'owned sites')
    call refused(lat_field_exact_sum(field(2), total), 'one complex(c_double)')
    do i = 1, 3
      call lat_check(lat_field_destroy(field(i)))
    end do
    call lat_check(lat_domain_destroy(domain))
  end subroutine
end program

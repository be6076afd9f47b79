!> Exact sums. Terms are real scalars, arrays or sections, of either precision.
module latcomm_sums
  use latcomm_types
  implicit none
  private
  public :: lat_exact_sum, lat_accumulate, lat_accumulate_products, lat_accumulator_merge, &
            lat_accumulator_value, lat_accumulators_reduce, lat_field_exact_sum, lat_field_exact_dot

  interface
    !> Collective. Gives the sum of all ranks' `terms`, rounded once, so that it has the same bits
    !> on any number of ranks.
    integer(c_int) function lat_exact_sum(grid, terms, sum) bind(c, name='lat_fortran_exact_sum')
      import
      type(lat_grid), value :: grid
      type(*), intent(in) :: terms(..)
      real(c_double), intent(out) :: sum
    end function
    !> Adds `terms` to an accumulator, without rounding.
    integer(c_int) function lat_accumulate(accumulator, terms) &
        bind(c, name='lat_fortran_accumulate')
      import
      type(lat_accumulator), intent(inout) :: accumulator
      type(*), intent(in) :: terms(..)
    end function
    !> Adds the products of the elements of `x` and `y`, which have one shape, without rounding.
    integer(c_int) function lat_accumulate_products(accumulator, x, y) &
        bind(c, name='lat_fortran_accumulate_products')
      import
      type(lat_accumulator), intent(inout) :: accumulator
      type(*), intent(in) :: x(..), y(..)
    end function
    !> Adds the sum in `from` to that in `into`, without rounding.
    pure subroutine lat_accumulator_merge(into, from) bind(c)
      import
      type(lat_accumulator), intent(inout) :: into
      type(lat_accumulator), intent(in) :: from
    end subroutine
    !> This rank's sum so far, rounded to double precision.
    pure real(c_double) function lat_accumulator_value(accumulator) bind(c)
      import
      type(lat_accumulator), intent(in) :: accumulator
    end function
    !> Collective. Gives the rounded total of each accumulator over all ranks. The arguments are two
    !> scalars, or two arrays of one size.
    integer(c_int) function lat_accumulators_reduce(grid, accumulators, sums) &
        bind(c, name='lat_fortran_accumulators_reduce')
      import
      type(lat_grid), value :: grid
      type(lat_accumulator), intent(in) :: accumulators(..)
      real(c_double), intent(inout) :: sums(..)
    end function
    !> Collective. Gives the exact sum of all components of all owned sites, rounded once. `sum` is
    !> `real(c_double)`, or `complex(c_double)` for a complex field.
    integer(c_int) function lat_field_exact_sum(field, sum) &
        bind(c, name='lat_fortran_field_exact_sum')
      import
      type(lat_field), value :: field
      type(*), intent(inout) :: sum(..)
    end function
    !> Collective. Like lat_field_exact_sum, of the products `conjg(x)*y`.
    integer(c_int) function lat_field_exact_dot(x, y, dot) &
        bind(c, name='lat_fortran_field_exact_dot')
      import
      type(lat_field), value :: x, y
      type(*), intent(inout) :: dot(..)
    end function
  end interface
end module

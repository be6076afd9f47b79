! The calls that take arrays are in typed.f90.in.

!> Domains and fields.
module latcomm_fields
  use latcomm_types
  implicit none
  private
  public :: lat_domain_create, lat_domain_destroy, lat_domain_local_sites, &
            lat_domain_global_sites, lat_domain_owner, lat_field_create, lat_field_destroy

  interface
    !> Collective. Cuts a global lattice into a block for each rank. `counts0` gives the sites of
    !> each rank along axis 0, and so on; without it, the blocks are as even as can be.
    integer(c_int) function lat_domain_create(grid, desc, domain, counts0, counts1, counts2, &
                                              counts3, counts4, counts5, counts6, counts7) &
        bind(c, name='lat_fortran_domain_create')
      import
      type(lat_grid), value :: grid
      type(lat_domain_desc), intent(in) :: desc
      type(lat_domain), intent(out) :: domain
      type(*), dimension(:), intent(in), optional :: counts0, counts1, counts2, counts3, &
                                                     counts4, counts5, counts6, counts7
    end function
    !> Collective. Destroys a domain, after its fields.
    integer(c_int) function lat_domain_destroy(domain) bind(c, name='lat_fortran_domain_destroy')
      import
      type(lat_domain), intent(inout) :: domain
    end function
    !> Collective. Makes a field whose array the library allocates, in shared memory, or with
    !> `layout_only` a field without an array. Set the description's `type`. `axes` names the axis
    !> of each dimension, as in lat_field_wrap.
    integer(c_int) function lat_field_create(domain, desc, field, axes) &
        bind(c, name='lat_fortran_field_create')
      import
      type(lat_domain), value :: domain
      type(lat_field_desc), intent(in) :: desc
      type(lat_field), intent(out) :: field
      type(*), intent(in), optional :: axes(:)
    end function
    !> Collective. Destroys a field, after the plans that use it. An array of the library's is
    !> freed.
    integer(c_int) function lat_field_destroy(field) bind(c, name='lat_fortran_field_destroy')
      import
      type(lat_field), intent(inout) :: field
    end function
    !> The number of sites that this rank owns.
    pure integer(c_int64_t) function lat_domain_local_sites(domain) bind(c)
      import
      type(lat_domain), value :: domain
    end function
    !> The number of sites of all ranks together.
    pure integer(c_int64_t) function lat_domain_global_sites(domain) bind(c)
      import
      type(lat_domain), value :: domain
    end function
    !> Gives the rank that owns a global site, whose indices count from 0 and wrap on periodic axes.
    !> Past an open edge it is `MPI_PROC_NULL`.
    integer(c_int) function lat_domain_owner(domain, site, rank) &
        bind(c, name='lat_fortran_domain_owner')
      import
      type(lat_domain), value :: domain
      type(*), intent(in) :: site(..)
      type(*), intent(inout) :: rank(..)
    end function
  end interface
end module

!> Domains and fields. The calls that take arrays are in typed.f90.in.
module latcomm_fields
  use latcomm_types
  implicit none
  private
  public :: lat_domain_create, lat_domain_destroy, lat_domain_extent, lat_domain_start, &
            lat_domain_count, lat_domain_local_sites, lat_domain_global_sites, lat_domain_owner, &
            lat_field_create, lat_field_destroy, lat_field_extent, lat_field_count

  interface
    integer(c_int) function lat_domain_create(grid, desc, domain) bind(c)
      import
      type(lat_grid), value :: grid
      type(lat_domain_desc), intent(in) :: desc
      type(lat_domain), intent(out) :: domain
    end function
    integer(c_int) function lat_domain_destroy(domain) bind(c)
      import
      type(lat_domain), intent(inout) :: domain
    end function
    integer(c_int) function lat_field_create(domain, desc, field) bind(c)
      import
      type(lat_domain), value :: domain
      type(lat_field_desc), intent(in) :: desc
      type(lat_field), intent(out) :: field
    end function
    integer(c_int) function lat_field_destroy(field) bind(c)
      import
      type(lat_field), intent(inout) :: field
    end function
    pure integer(c_int64_t) function lat_domain_extent(domain, axis) bind(c)
      import
      type(lat_domain), value :: domain
      integer(c_int), value :: axis
    end function
    pure integer(c_int64_t) function lat_domain_start(domain, axis) bind(c)
      import
      type(lat_domain), value :: domain
      integer(c_int), value :: axis
    end function
    pure integer(c_int64_t) function lat_domain_count(domain, axis) bind(c)
      import
      type(lat_domain), value :: domain
      integer(c_int), value :: axis
    end function
    pure integer(c_int64_t) function lat_domain_local_sites(domain) bind(c)
      import
      type(lat_domain), value :: domain
    end function
    pure integer(c_int64_t) function lat_domain_global_sites(domain) bind(c)
      import
      type(lat_domain), value :: domain
    end function
    integer(c_int) function lat_domain_owner(domain, site, rank) bind(c)
      import
      type(lat_domain), value :: domain
      integer(c_int64_t), intent(in) :: site(*)
      integer(c_int), intent(out) :: rank
    end function
    pure integer(c_int64_t) function lat_field_extent(field, axis) bind(c)
      import
      type(lat_field), value :: field
      integer(c_int), value :: axis
    end function
    pure integer(c_int64_t) function lat_field_count(field, axis) bind(c)
      import
      type(lat_field), value :: field
      integer(c_int), value :: axis
    end function
  end interface
end module

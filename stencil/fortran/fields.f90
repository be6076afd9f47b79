!> Domains, fields, and fields in files. The calls that take arrays are in typed.f90.in.
module latcomm_fields
  use latcomm_types
  implicit none
  private
  public :: lat_domain_extent, lat_domain_start, lat_domain_count, lat_field_extent, &
            lat_field_count, lat_file_commit, lat_file_close, lat_field_read, lat_field_write, &
            lat_domain_create, lat_domain_destroy, lat_field_create, lat_field_destroy, &
            lat_field_file_bytes, lat_file_open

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
    integer(c_int64_t) function lat_field_file_bytes(field) bind(c)
      import
      type(lat_field), value :: field
    end function
    integer(c_int) function c_file_open(grid, path, mode, file) bind(c, name='lat_file_open')
      import
      type(lat_grid), value :: grid
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int), value :: mode
      type(lat_file), intent(out) :: file
    end function
    integer(c_int64_t) function lat_domain_extent(domain, axis) bind(c)
      import
      type(lat_domain), value :: domain
      integer(c_int), value :: axis
    end function
    integer(c_int64_t) function lat_domain_start(domain, axis) bind(c)
      import
      type(lat_domain), value :: domain
      integer(c_int), value :: axis
    end function
    integer(c_int64_t) function lat_domain_count(domain, axis) bind(c)
      import
      type(lat_domain), value :: domain
      integer(c_int), value :: axis
    end function
    integer(c_int64_t) function lat_field_extent(field, axis) bind(c)
      import
      type(lat_field), value :: field
      integer(c_int), value :: axis
    end function
    integer(c_int64_t) function lat_field_count(field, axis) bind(c)
      import
      type(lat_field), value :: field
      integer(c_int), value :: axis
    end function
    integer(c_int) function lat_file_commit(file) bind(c)
      import
      type(lat_file), intent(inout) :: file
    end function
    integer(c_int) function lat_file_close(file) bind(c)
      import
      type(lat_file), intent(inout) :: file
    end function
    integer(c_int) function lat_field_read(field, file, offset, order) bind(c)
      import
      type(lat_field), value :: field
      type(lat_file), value :: file
      integer(c_int64_t), value :: offset
      integer(c_int), value :: order
    end function
    integer(c_int) function lat_field_write(field, file, offset, order) bind(c)
      import
      type(lat_field), value :: field
      type(lat_file), value :: file
      integer(c_int64_t), value :: offset
      integer(c_int), value :: order
    end function
  end interface

contains

  !> Trailing blanks are no part of the path, as in `open`.
  integer function lat_file_open(grid, path, mode, file)
    type(lat_grid), intent(in) :: grid
    character(*), intent(in) :: path
    integer, intent(in) :: mode
    type(lat_file), intent(out) :: file
    lat_file_open = c_file_open(grid, trim(path)//c_null_char, mode, file)
  end function
end module

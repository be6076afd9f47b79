!> Fields in files.
module latcomm_files
  use latcomm_types
  implicit none
  private
  public :: lat_file_open, lat_file_commit, lat_file_discard, lat_file_close, lat_file_size, &
            lat_file_read_bytes, lat_file_write_bytes, &
            lat_field_file_bytes, lat_field_read, lat_field_write, &
            lat_field_part_bytes, lat_field_read_part, lat_field_write_part

  interface
    integer(c_int) function c_file_open(grid, path, mode, file) bind(c, name='lat_file_open')
      import
      type(lat_grid), value :: grid
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int), value :: mode
      type(lat_file), intent(out) :: file
    end function
    integer(c_int) function lat_file_commit(file) bind(c)
      import
      type(lat_file), intent(inout) :: file
    end function
    integer(c_int) function lat_file_discard(file) bind(c)
      import
      type(lat_file), intent(inout) :: file
    end function
    integer(c_int) function lat_file_close(file) bind(c)
      import
      type(lat_file), intent(inout) :: file
    end function
    pure integer(c_int64_t) function lat_field_file_bytes(field) bind(c)
      import
      type(lat_field), value :: field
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
    integer(c_int64_t) function lat_field_part_bytes(field, part) bind(c)
      import
      type(lat_field), value :: field
      type(lat_file_part), intent(in) :: part
    end function
    integer(c_int) function lat_field_read_part(field, file, offset, part) bind(c)
      import
      type(lat_field), value :: field
      type(lat_file), value :: file
      integer(c_int64_t), value :: offset
      type(lat_file_part), intent(in) :: part
    end function
    integer(c_int) function lat_field_write_part(field, file, offset, part) bind(c)
      import
      type(lat_field), value :: field
      type(lat_file), value :: file
      integer(c_int64_t), value :: offset
      type(lat_file_part), intent(in) :: part
    end function
    pure integer(c_int64_t) function lat_file_size(file) bind(c)
      import
      type(lat_file), value :: file
    end function
    integer(c_int) function lat_file_read_bytes(file, offset, data) &
        bind(c, name='lat_fortran_file_read_bytes')
      import
      type(lat_file), value :: file
      integer(c_int64_t), value :: offset
      type(*), intent(inout) :: data(..)
    end function
    integer(c_int) function lat_file_write_bytes(file, offset, data) &
        bind(c, name='lat_fortran_file_write_bytes')
      import
      type(lat_file), value :: file
      integer(c_int64_t), value :: offset
      type(*), intent(in) :: data(..)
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

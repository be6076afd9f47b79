!> Fields in files. Every call but the queries of sizes is collective. An offset counts bytes from
!> 0, and is an integer of any kind. With `array`, a call moves that in place of the field's own
!> array: it has the field's type and shape, and may be a section.
module latcomm_files
  use latcomm_types
  implicit none
  private
  public :: lat_file_open, lat_file_commit, lat_file_discard, lat_file_close, lat_file_size, &
            lat_file_truncate, lat_file_read_bytes, lat_file_write_bytes, &
            lat_field_file_bytes, lat_field_read, lat_field_write, &
            lat_field_part_bytes, lat_field_read_part, lat_field_write_part

  interface
    integer(c_int) function c_file_open(grid, path, mode, file) &
        bind(c, name='lat_fortran_file_open')
      import
      type(lat_grid), value :: grid
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int), value :: mode
      type(lat_file), intent(out) :: file
    end function
    !> Flushes what was written, puts it in place at once, and closes the file.
    integer(c_int) function lat_file_commit(file) bind(c, name='lat_fortran_file_commit')
      import
      type(lat_file), intent(inout) :: file
    end function
    !> Closes the file, and drops what was written.
    integer(c_int) function lat_file_discard(file) bind(c, name='lat_fortran_file_discard')
      import
      type(lat_file), intent(inout) :: file
    end function
    !> Closes a file that was only read. If anything was written, it gives LAT_ERR_STATE.
    integer(c_int) function lat_file_close(file) bind(c, name='lat_fortran_file_close')
      import
      type(lat_file), intent(inout) :: file
    end function
    !> The size of the file in bytes.
    pure integer(c_int64_t) function lat_file_size(file) bind(c)
      import
      type(lat_file), value :: file
    end function
    !> Cuts a file that is open for appending or updating to `bytes`, before any write. An append's
    !> cut is made at once; an update's takes effect at the commit.
    integer(c_int) function lat_file_truncate(file, bytes) bind(c, name='lat_fortran_file_truncate')
      import
      type(lat_file), value :: file
      type(*), intent(in) :: bytes(..)
    end function
    !> For headers: fills `data`, a scalar or a contiguous array of any type, on every rank.
    integer(c_int) function lat_file_read_bytes(file, offset, data) &
        bind(c, name='lat_fortran_file_read_bytes')
      import
      type(lat_file), value :: file
      type(*), intent(in) :: offset(..)
      type(*), intent(inout) :: data(..)
    end function
    !> For headers: writes the `data` of rank 0.
    integer(c_int) function lat_file_write_bytes(file, offset, data) &
        bind(c, name='lat_fortran_file_write_bytes')
      import
      type(lat_file), value :: file
      type(*), intent(in) :: offset(..)
      type(*), intent(in) :: data(..)
    end function
    !> The bytes that the whole field takes in a file.
    pure integer(c_int64_t) function lat_field_file_bytes(field) bind(c)
      import
      type(lat_field), value :: field
    end function
    !> Fills the owned sites from the file, whose byte order is `order`.
    integer(c_int) function lat_field_read(field, file, offset, order, array) &
        bind(c, name='lat_fortran_field_read')
      import
      type(lat_field), value :: field
      type(lat_file), value :: file
      type(*), intent(in) :: offset(..)
      integer(c_int), value :: order
      type(*), intent(inout), optional :: array(..)
    end function
    !> Stores the owned sites in the file, in the byte order `order`.
    integer(c_int) function lat_field_write(field, file, offset, order, array) &
        bind(c, name='lat_fortran_field_write')
      import
      type(lat_field), value :: field
      type(lat_file), value :: file
      type(*), intent(in) :: offset(..)
      integer(c_int), value :: order
      type(*), intent(in), optional :: array(..)
    end function
    !> The bytes that a part takes in a file; -1, with a message, if it does not suit the field.
    integer(c_int64_t) function lat_field_part_bytes(field, part) bind(c)
      import
      type(lat_field), value :: field
      type(lat_file_part), intent(in) :: part
    end function
    !> lat_field_read for a part, which leaves the other sites alone.
    integer(c_int) function lat_field_read_part(field, file, offset, part, array) &
        bind(c, name='lat_fortran_field_read_part')
      import
      type(lat_field), value :: field
      type(lat_file), value :: file
      type(*), intent(in) :: offset(..)
      type(lat_file_part), intent(in) :: part
      type(*), intent(inout), optional :: array(..)
    end function
    !> lat_field_write for a part.
    integer(c_int) function lat_field_write_part(field, file, offset, part, array) &
        bind(c, name='lat_fortran_field_write_part')
      import
      type(lat_field), value :: field
      type(lat_file), value :: file
      type(*), intent(in) :: offset(..)
      type(lat_file_part), intent(in) :: part
      type(*), intent(in), optional :: array(..)
    end function
  end interface

contains

  !> Opens a file in a `mode` such as LAT_FILE_READ. Trailing blanks are no part of the path.
  integer function lat_file_open(grid, path, mode, file)
    type(lat_grid), intent(in) :: grid
    character(*), intent(in) :: path
    integer, intent(in) :: mode
    type(lat_file), intent(out) :: file
    lat_file_open = c_file_open(grid, trim(path)//c_null_char, mode, file)
  end function
end module

!> Fields and attributes in HDF5 files. Trailing blanks are no part of a name or a text.
module latcomm_hdf5
  use latcomm_types
  implicit none
  private
  public :: lat_field_write_dataset, lat_field_read_dataset, lat_file_write_attribute, &
            lat_file_read_attribute, lat_file_write_text, lat_file_read_text, lat_file_write_xdmf

  interface
    integer(c_int) function c_write_dataset(field, file, name, part) &
        bind(c, name='lat_field_write_dataset')
      import
      type(lat_field), value :: field
      type(lat_file), value :: file
      character(kind=c_char), intent(in) :: name(*)
      type(lat_file_part), intent(in), optional :: part
    end function
    integer(c_int) function c_read_dataset(field, file, name, region) &
        bind(c, name='lat_field_read_dataset')
      import
      type(lat_field), value :: field
      type(lat_file), value :: file
      character(kind=c_char), intent(in) :: name(*)
      type(lat_region), intent(in), optional :: region
    end function
    ! The names go as descriptors, since flang cannot compile a wrapper that takes any rank.
    integer(c_int) function lat_file_write_attribute(file, object, name, values) &
        bind(c, name='lat_fortran_file_write_attribute')
      import
      type(lat_file), value :: file
      type(*), intent(in) :: object(..), name(..)
      type(*), intent(in) :: values(..)
    end function
    integer(c_int) function lat_file_read_attribute(file, object, name, values) &
        bind(c, name='lat_fortran_file_read_attribute')
      import
      type(lat_file), value :: file
      type(*), intent(in) :: object(..), name(..)
      type(*), intent(inout) :: values(..)
    end function
    integer(c_int) function c_write_text(file, object, name, text) &
        bind(c, name='lat_file_write_text')
      import
      type(lat_file), value :: file
      character(kind=c_char), intent(in) :: object(*), name(*), text(*)
    end function
    integer(c_int) function c_read_text(file, object, name, text, room) &
        bind(c, name='lat_file_read_text')
      import
      type(lat_file), value :: file
      character(kind=c_char), intent(in) :: object(*), name(*)
      character(kind=c_char), intent(inout) :: text(*)
      integer(c_size_t), value :: room
    end function
    integer(c_int) function lat_file_write_xdmf(file) bind(c)
      import
      type(lat_file), value :: file
    end function
  end interface

contains

  pure function c_text(text)
    character(*), intent(in) :: text
    character(len_trim(text) + 1) :: c_text
    c_text = trim(text)//c_null_char
  end function

  integer(c_int) function lat_field_write_dataset(field, file, name, part) result(status)
    type(lat_field), intent(in) :: field
    type(lat_file), intent(in) :: file
    character(*), intent(in) :: name
    type(lat_file_part), intent(in), optional :: part
    status = c_write_dataset(field, file, c_text(name), part)
  end function

  integer(c_int) function lat_field_read_dataset(field, file, name, region) result(status)
    type(lat_field), intent(in) :: field
    type(lat_file), intent(in) :: file
    character(*), intent(in) :: name
    type(lat_region), intent(in), optional :: region
    status = c_read_dataset(field, file, c_text(name), region)
  end function

  integer(c_int) function lat_file_write_text(file, object, name, text) result(status)
    type(lat_file), intent(in) :: file
    character(*), intent(in) :: object, name, text
    status = c_write_text(file, c_text(object), c_text(name), c_text(text))
  end function

  integer(c_int) function lat_file_read_text(file, object, name, text) result(status)
    type(lat_file), intent(in) :: file
    character(*), intent(in) :: object, name
    character(*), intent(inout) :: text
    character(len(text) + 1) :: found
    found = ''
    status = c_read_text(file, c_text(object), c_text(name), found, len(found, c_size_t))
    if (status == LAT_OK) text = found(:index(found, c_null_char) - 1)
  end function
end module

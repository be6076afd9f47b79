!> Fields and attributes in HDF5 files. Every call is collective.
!> Trailing blanks are no part of a name or a text.
module latcomm_hdf5
  use latcomm_types
  implicit none
  private
  public :: lat_field_write_dataset, lat_field_read_dataset, lat_file_write_attribute, &
            lat_file_read_attribute, lat_file_write_text, lat_file_read_text, lat_file_write_xdmf

  interface
    !> Makes the dataset `name`, in place of any that is there. With `array`, it stores that in
    !> place of the field's own array.
    integer(c_int) function lat_field_write_dataset(field, file, name, part, array) &
        bind(c, name='lat_fortran_field_write_dataset')
      import
      type(lat_field), value :: field
      type(lat_file), value :: file
      character(kind=c_char, len=*), intent(in) :: name
      type(lat_file_part), intent(in), optional :: part
      type(*), intent(in), optional :: array(..)
    end function
    !> Reads a dataset into the field, or into `array`. With `record`, the dataset's first axis in
    !> C's order is time, and one record is read: they count from 0, and -1 is the last.
    integer(c_int) function lat_field_read_dataset(field, file, name, region, array, record) &
        bind(c, name='lat_fortran_field_read_dataset')
      import
      type(lat_field), value :: field
      type(lat_file), value :: file
      character(kind=c_char, len=*), intent(in) :: name
      type(lat_region), intent(in), optional :: region
      type(*), intent(inout), optional :: array(..)
      type(*), intent(in), optional :: record(..)
    end function
    !> Sets an attribute of the dataset or group `object` ('/': the file) to rank 0's `values`, a
    !> number or a contiguous array of them.
    integer(c_int) function lat_file_write_attribute(file, object, name, values) &
        bind(c, name='lat_fortran_file_write_attribute')
      import
      type(lat_file), value :: file
      character(kind=c_char, len=*), intent(in) :: object, name
      type(*), intent(in) :: values(..)
    end function
    !> Every rank gets all the values of an attribute, converted to the type of `values`.
    integer(c_int) function lat_file_read_attribute(file, object, name, values) &
        bind(c, name='lat_fortran_file_read_attribute')
      import
      type(lat_file), value :: file
      character(kind=c_char, len=*), intent(in) :: object, name
      type(*), intent(inout) :: values(..)
    end function
    integer(c_int) function c_write_text(file, object, name, text) &
        bind(c, name='lat_fortran_file_write_text')
      import
      type(lat_file), value :: file
      character(kind=c_char), intent(in) :: object(*), name(*), text(*)
    end function
    integer(c_int) function c_read_text(file, object, name, text, room) &
        bind(c, name='lat_fortran_file_read_text')
      import
      type(lat_file), value :: file
      character(kind=c_char), intent(in) :: object(*), name(*)
      character(kind=c_char), intent(inout) :: text(*)
      integer(c_size_t), value :: room
    end function
    !> Describes the datasets for ParaView. The commit then puts run.xdmf beside run.h5.
    integer(c_int) function lat_file_write_xdmf(file) bind(c, name='lat_fortran_file_write_xdmf')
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

  !> Sets an attribute to rank 0's text.
  integer(c_int) function lat_file_write_text(file, object, name, text) result(status)
    type(lat_file), intent(in) :: file
    character(*), intent(in) :: object, name, text
    status = c_write_text(file, c_text(object), c_text(name), c_text(text))
  end function

  !> Every rank gets the text of an attribute, padded with blanks.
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

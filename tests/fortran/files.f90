!> Parts of a field on a 9 by 7 torus in files. Each site holds x + 10 y.
!> With an argument, also in HDF5.
program files
  use checks
  implicit none
  type(lat_grid) :: grid
  type(lat_domain) :: domain
  type(lat_domain_desc) :: lattice
  type(lat_field) :: field, layout
  type(lat_file_part) :: row
  real(c_double), allocatable, target :: u(:, :)
  integer :: x0, y0, x, y

  call lat_check(lat_init())
  grid = torus([0, 0])
  lattice%extent(0:1) = [9, 7]
  call lat_check(lat_domain_create(grid, lattice, domain))
  x0 = int(lat_domain_start(domain, 0))
  y0 = int(lat_domain_start(domain, 1))
  allocate (u(x0:x0 + lat_domain_count(domain, 0) - 1, y0:y0 + lat_domain_count(domain, 1) - 1))
  call lat_check(lat_field_wrap(domain, lat_field_desc(), u, field))
  row%region%start(0:1) = [8, 5]
  row%region%step(0) = -4
  row%region%count(1) = 1
  row%type = LAT_F32
  call lat_check(lat_field_create(domain, lat_field_desc(type=LAT_F64, layout_only=.true.), layout))

  call appended_rows()
  call bare_arrays()
  if (command_argument_count() > 0) call datasets()
  call lat_check(lat_field_destroy(layout))
  call lat_check(lat_field_destroy(field))
  call lat_check(lat_domain_destroy(domain))
  call lat_check(lat_grid_destroy(grid))
  call lat_check(lat_finalize())
  deallocate (u)

contains

  subroutine fill()
    do concurrent(x=x0:ubound(u, 1), y=y0:ubound(u, 2))
      u(x, y) = x + 10*y
    end do
  end subroutine

  !> Only the sites of `row` have been read over the zeros.
  subroutine expect_row()
    do y = y0, ubound(u, 2)
      do x = x0, ubound(u, 1)
        call expect(nint(u(x, y)) == merge(x + 10*y, 0, y == 5 .and. mod(x, 4) == 0), 'a row read')
      end do
    end do
  end subroutine

  subroutine appended_rows()
    type(lat_file) :: file
    real(c_float) :: stored(6)
    integer :: i, mode
    call fill()
    call expect(lat_field_part_bytes(field, row) == 12, 'part bytes')
    do i = 1, 2
      mode = merge(LAT_FILE_REPLACE, LAT_FILE_APPEND, i == 1)
      call lat_check(lat_file_open(grid, 'rows.bin', mode, file))
      call lat_check(lat_field_write_part(field, file, lat_file_size(file), row))
      call lat_check(lat_file_commit(file))
    end do
    u = 0
    call lat_check(lat_file_open(grid, 'rows.bin', LAT_FILE_READ, file))
    call lat_check(lat_file_read_bytes(file, 0_c_int64_t, stored))
    call lat_check(lat_field_read_part(field, file, 12_c_int64_t, row))
    call lat_check(lat_file_close(file))
    call expect(all(nint(stored) == [58, 54, 50, 58, 54, 50]), 'two rows')
    call expect_row()
  end subroutine

  !> Three snapshots of 504 bytes, of which a restart drops the last two.
  subroutine bare_arrays()
    type(lat_file) :: file
    real(c_double), allocatable :: ghosted(:, :)
    integer :: nx, ny, rows
    call fill()
    nx = size(u, 1)
    ny = size(u, 2)
    allocate (ghosted(0:nx + 1, 0:ny + 1), source=-1.0_c_double)
    call lat_check(lat_file_open(grid, 'rows.bin', LAT_FILE_REPLACE, file))
    call lat_check(lat_field_write(layout, file, 0_c_int8_t, LAT_BIG_ENDIAN, u))
    call lat_check(lat_field_write(layout, file, 504_c_int16_t, LAT_BIG_ENDIAN, array=2*u))
    call lat_check(lat_field_write(field, file, 1008, LAT_BIG_ENDIAN))
    call lat_check(lat_file_commit(file))

    call lat_check(lat_file_open(grid, 'rows.bin', LAT_FILE_APPEND, file))
    call lat_check(lat_field_read(layout, file, 504, LAT_BIG_ENDIAN, ghosted(1:nx, 1:ny)))
    call expect(all(nint(ghosted(1:nx, 1:ny) - 2*u) == 0), 'a section read')
    call expect(count(ghosted < 0) == size(ghosted) - size(u), 'its ghosts')
    call refused(lat_file_truncate(file, 504.0), 'bytes must be one integer')
    call lat_check(lat_file_truncate(file, 504))
    call lat_check(lat_field_write_part(layout, file, 504, row, ghosted(1:nx, 1:ny)))
    call lat_check(lat_file_commit(file))

    call lat_check(lat_file_open(grid, 'rows.bin', LAT_FILE_UPDATE, file))
    call expect(lat_file_size(file) == 516, 'a cut')
    u = 0
    call lat_check(lat_field_read_part(layout, file, 504, row, u))
    u = u/2
    call expect_row()
    call refused(lat_field_read(layout, file, 0, LAT_BIG_ENDIAN), 'no array is given')
    call refused(lat_field_read(field, file, [0, 0], LAT_BIG_ENDIAN), 'offset must be one integer')
    call refused(lat_file_read_bytes(file, -1, rows), 'must not be negative')
    rows = merge(ny - 1, ny, lat_grid_rank(grid) == 1)
    call refused(lat_field_write(layout, file, 0, LAT_BIG_ENDIAN, u(:, y0:y0 + rows - 1)), &
                 'rank 1: dimension 2 of')
    call refused(lat_file_commit(file), 'a write failed')
  end subroutine

  !> Each row of the dataset is a record for a line of sites.
  subroutine records(file)
    type(lat_file), intent(in) :: file
    type(lat_region) :: line
    real(c_float) :: narrow(size(u, 1), size(u, 2))
    line%count(1) = 1
    u = 0
    call lat_check(lat_field_read_dataset(layout, file, 'twice', line, array=u, record=-2))
    if (y0 == 0) call expect(nint(u(x0 + 1, 0)) == 2*(x0 + 51), 'a record')
    call lat_check(lat_field_read_dataset(field, file, 'u', line, record=3_c_int64_t))
    if (y0 == 0) call expect(nint(u(x0 + 1, 0)) == x0 + 31, 'a record of the own array')
    call refused(lat_field_read_dataset(field, file, 'u', line, record=0.5), 'record must be one')
    call refused(lat_field_read_dataset(field, file, 'u', line, narrow, 0), 'LAT_F32')
  end subroutine

  subroutine datasets()
    type(lat_file) :: file
    real(c_double) :: spacing(2)
    integer :: step
    character(8) :: units
    call fill()
    call lat_check(lat_file_open(grid, 'rows.h5', LAT_FILE_REPLACE, file))
    call lat_check(lat_field_write_dataset(field, file, 'u  '))
    call lat_check(lat_field_write_dataset(field, file, 'row', row))
    call lat_check(lat_field_write_dataset(layout, file, 'twice', array=2*u))
    call lat_check(lat_file_write_attribute(file, '/', 'spacing', [0.5, 2.0]))
    call lat_check(lat_file_write_attribute(file, '/ ', 'step  ', 7_c_int64_t))
    call lat_check(lat_file_write_text(file, 'u', 'units', 'm/s '))
    call lat_check(lat_file_write_xdmf(file))
    call lat_check(lat_file_commit(file))
    u = 0
    call lat_check(lat_file_open(grid, 'rows.h5', LAT_FILE_READ, file))
    call lat_check(lat_field_read_dataset(field, file, 'row', row%region))
    call expect_row()
    call lat_check(lat_field_read_dataset(field, file, 'u'))
    call expect(nint(u(x0 + 1, y0 + 1)) == x0 + 10*y0 + 11, 'a dataset read')
    call records(file)
    call lat_check(lat_file_read_attribute(file, '/', 'spacing', spacing))
    call lat_check(lat_file_read_attribute(file, '/', 'step', step))
    call lat_check(lat_file_read_text(file, 'u', 'units', units))
    call expect(all(nint(2*spacing) == [1, 4]) .and. step == 7 .and. units == 'm/s', 'attributes')
    call refused(lat_file_read_text(file, 'u', 'units', units(:2)), 'room for 2')
    call refused(lat_file_write_xdmf(lat_file()), 'lat_file_write_xdmf: file is null')
    call refused(lat_file_read_attribute(file, '/', 'spacing', u(x0, :)), 'strided')
    call refused(lat_file_write_attribute(file, '/', 'flag', .true.), 'must be real')
    call lat_check(lat_file_discard(file))
  end subroutine
end program

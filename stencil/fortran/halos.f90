!> Making halos.
module latcomm_halos
  use latcomm_types
  use latcomm_errors, only: name_for_c
  implicit none
  private
  public :: lat_halo_create, lat_list, lat_edge_list, lat_part_lists

  integer, parameter :: last = LAT_MAX_DIMS - 1

  !> The components that one side of a halo exchanges.
  type :: lat_list
    integer(c_int), allocatable :: list(:) !< ascending, and counted from 0
  end type

  !> The boundary rules of one side, where they differ between components.
  type :: lat_edge_list
    type(lat_edge), allocatable :: per_component(:) !< one for each component
  end type

  !> The lists of a lat_part, as plain arrays. A list that is not allocated is not given.
  type :: lat_part_lists
    integer(c_int), allocatable :: offsets(:, :) !< a column for each offset, a row for each axis
    type(lat_list) :: components_low(0:last) !< for the low ghosts of each axis
    type(lat_list) :: components_high(0:last) !< for the high ghosts
    type(lat_edge_list) :: edge_low(0:last) !< for the low edge of each axis
    type(lat_edge_list) :: edge_high(0:last) !< for the high edge
  end type

  ! As halos.c reads them.
  type, bind(c) :: c_table
    type(c_ptr) :: entries = c_null_ptr
    integer(c_int) :: rows = -1, columns = 1
  end type
  type, bind(c) :: c_lists
    type(c_table) :: offsets, components_low(0:last), components_high(0:last)
    type(c_table) :: edge_low(0:last), edge_high(0:last)
  end type

  interface
    integer(c_int) function c_halo_create(fields, desc, parts, lists, counts, name, halo) &
        bind(c, name='lat_fortran_halo_create')
      import
      type(lat_field), intent(in) :: fields(*)
      type(lat_halo_desc), intent(in), optional :: desc
      type(lat_part), intent(in) :: parts(*)
      type(c_lists), intent(in) :: lists(*)
      integer(c_int), intent(in) :: counts(3)
      character(kind=c_char), intent(in) :: name(*)
      type(lat_halo), intent(out) :: halo
    end function
  end interface

contains

  !> Collective. Makes a plan that fills the ghosts of `fields`. `parts` says what to exchange of
  !> each field, and `lists` holds each part's lists; fields past the end of both are exchanged
  !> whole. `name` appears in errors and reports.
  integer(c_int) function lat_halo_create(fields, halo, desc, parts, lists, name) result(status)
    type(lat_field), intent(in) :: fields(:)
    type(lat_halo), intent(out) :: halo
    type(lat_halo_desc), intent(in), optional :: desc
    type(lat_part), intent(in), optional :: parts(:)
    type(lat_part_lists), intent(in), optional, target :: lists(:)
    character(*), intent(in), optional :: name
    type(lat_part), allocatable :: given(:)
    type(c_lists), allocatable :: tables(:)
    integer :: i
    allocate (given(0), tables(0))
    if (present(parts)) given = parts
    if (present(lists)) tables = [(tables_of(lists(i)), i=1, size(lists))]
    status = c_halo_create(fields, desc, given, tables, &
                           int([size(fields), size(given), size(tables)], c_int), &
                           name_for_c(name), halo)
  end function

  type(c_lists) function tables_of(lists) result(tables)
    type(lat_part_lists), intent(in), target :: lists
    integer :: axis
    if (allocated(lists%offsets)) then
      tables%offsets%rows = size(lists%offsets, 1, c_int)
      tables%offsets%columns = size(lists%offsets, 2, c_int)
      if (size(lists%offsets) > 0) tables%offsets%entries = c_loc(lists%offsets)
    end if
    do axis = 0, last
      tables%components_low(axis) = table_of(lists%components_low(axis))
      tables%components_high(axis) = table_of(lists%components_high(axis))
      tables%edge_low(axis) = table_of_edges(lists%edge_low(axis))
      tables%edge_high(axis) = table_of_edges(lists%edge_high(axis))
    end do
  end function

  type(c_table) function table_of(components) result(table)
    type(lat_list), intent(in), target :: components
    if (.not. allocated(components%list)) return
    table%rows = size(components%list, kind=c_int)
    if (table%rows > 0) table%entries = c_loc(components%list)
  end function

  type(c_table) function table_of_edges(edges) result(table)
    type(lat_edge_list), intent(in), target :: edges
    if (.not. allocated(edges%per_component)) return
    table%rows = size(edges%per_component, kind=c_int)
    if (table%rows > 0) table%entries = c_loc(edges%per_component)
  end function
end module

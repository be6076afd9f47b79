!> Fields, halos, transfers and files on a 9 by 7 torus. Each site holds its global index.
program fields
  use checks
  implicit none
  type(lat_grid) :: grid
  type(lat_domain) :: domain
  type(lat_domain_desc) :: lattice
  type(lat_field_desc) :: ghosts
  integer :: nx, ny, x0, y0

  call lat_check(lat_init())
  grid = torus([0, 0])
  lattice%extent(0:1) = [9, 7]
  call lat_check(lat_domain_create(grid, lattice, domain))
  nx = int(lat_domain_count(domain, 0))
  ny = int(lat_domain_count(domain, 1))
  x0 = int(lat_domain_start(domain, 0))
  y0 = int(lat_domain_start(domain, 1))
  ghosts%ghost_low(0:1) = [2, 1]
  ghosts%ghost_high(0:1) = [1, 2]

  call domain_queries()
  call own_arrays_and_sections()
  call components()
  call matrices()
  call masks()
  call axes_in_any_order()
  call uneven_blocks()
  call misfits_are_refused_on_every_rank()
  call library_arrays()
  call parts_overlap_and_reverse()
  call lists()
  call transfers_and_files()
  call lat_check(lat_domain_destroy(domain))
  call lat_check(lat_grid_destroy(grid))
  call lat_check(lat_finalize())

contains

  !> What a whole array, ghosts included, holds after an exchange.
  function indices(shift)
    integer, intent(in) :: shift
    integer :: indices(-1:nx + 1, 0:ny + 2), i, j
    do concurrent(i=-1:nx + 1, j=0:ny + 2)
      indices(i, j) = modulo(x0 + i - 1 + shift, 9) + 10*modulo(y0 + j - 1, 7)
    end do
  end function

  subroutine stamp(u)
    real(c_double), intent(out) :: u(-1:, 0:)
    u = indices(0)
    u(:0, :) = -1
    u(nx + 1:, :) = -1
    u(:, 0) = -1
    u(:, ny + 1:) = -1
  end subroutine

  subroutine exchange_and_destroy(field)
    type(lat_field), intent(inout) :: field
    type(lat_halo) :: halo
    call lat_check(lat_halo_create([field], halo))
    call lat_check(lat_halo_exchange(halo))
    call lat_check(lat_halo_destroy(halo))
    call lat_check(lat_field_destroy(field))
  end subroutine

  subroutine wrap_and_check(u, what)
    real(c_double), intent(inout), target :: u(:, :)
    character(*), intent(in) :: what
    type(lat_field) :: field
    call lat_check(lat_field_wrap(domain, ghosts, u, field))
    call stamp(u)
    call exchange_and_destroy(field)
    call expect(all(nint(u) == indices(0)), what)
  end subroutine

  subroutine domain_queries()
    integer :: owner
    call expect(lat_domain_local_sites(domain) == nx*ny, 'local sites')
    call expect(lat_domain_global_sites(domain) == 63, 'global sites')
    call lat_check(lat_domain_owner(domain, int([x0 + 9, y0], c_int64_t), owner))
    call expect(owner == lat_grid_rank(grid), 'owner')
    call refused(lat_domain_owner(domain, [x0], owner), 'site has 1 entries')
  end subroutine

  subroutine own_arrays_and_sections()
    type :: cell
      real(c_double) :: density, pressure
    end type
    real(c_double), target :: u(-1:nx + 1, 0:ny + 2), wide(2*(nx + 3), ny + 3)
    type(cell), target :: cells(nx + 3, ny + 3)
    type(lat_field) :: field
    call lat_check(lat_field_wrap(domain, ghosts, u, field))
    call stamp(u)
    call exchange_and_destroy(field)
    call expect(all(nint(u) == indices(0)), 'a lower bound of -1')

    wide = -7
    call lat_check(lat_field_wrap(domain, ghosts, wide(1::2, :), field))
    call stamp(wide(1::2, :))
    call exchange_and_destroy(field)
    call expect(all(nint(wide(1::2, :)) == indices(0)), 'every other row')
    call expect(all(nint(wide(2::2, :)) == -7), 'the rows between')
    call wrap_and_check(wide(nx + 3:1:-1, ny + 3:1:-1), 'a reversed section')

    cells%density = -7
    call lat_check(lat_field_wrap(domain, ghosts, cells%pressure, field))
    call stamp(cells%pressure)
    call exchange_and_destroy(field)
    call expect(all(nint(cells%pressure) == indices(0)), 'a member of a type')
    call expect(all(nint(cells%density) == -7), 'the other member')
  end subroutine

  subroutine components()
    complex(c_float), target :: adjacent(3, -1:nx + 1, 0:ny + 2)
    integer(c_int64_t), target :: planar(-1:nx + 1, 0:ny + 2, 2)
    integer :: whole(-1:nx + 1, 0:ny + 2), c
    type(lat_field_desc) :: desc
    type(lat_field) :: field
    whole = indices(0)
    adjacent = -1
    planar = -1
    do c = 1, 2
      adjacent(c, 1:nx, 1:ny) = cmplx(whole(1:nx, 1:ny), c)
      planar(1:nx, 1:ny, c) = c*whole(1:nx, 1:ny)
    end do
    call lat_check(lat_field_wrap(domain, ghosts, adjacent(1:2, :, :), field))
    call exchange_and_destroy(field)
    desc = ghosts
    desc%planar = .true.
    call lat_check(lat_field_wrap(domain, desc, planar, field))
    call exchange_and_destroy(field)
    do c = 1, 2
      call expect(all(abs(adjacent(c, :, :) - cmplx(whole, c)) < 1e-6), 'adjacent components')
      call expect(all(planar(:, :, c) == c*whole), 'planar components')
    end do
    call expect(all(abs(adjacent(3, :, :) + 1) < 1e-6), 'the component left out')
  end subroutine

  subroutine matrices()
    real(c_double), target :: inner(2, 3, nx + 3, ny + 3), outer(nx + 3, ny + 3, 2, 3)
    real(c_double), pointer :: view(:, :, :, :) => null()
    type(lat_field_desc) :: planar
    type(lat_field) :: field
    integer :: a, b
    planar = ghosts
    planar%planar = .true.
    inner = 0
    outer = 0
    call stamp(inner(2, 3, :, :))
    call stamp(outer(:, :, 1, 3))
    call refused(lat_field_wrap(domain, ghosts, inner(:, ::2, :, :), field), 'gap')
    call lat_check(lat_field_wrap(domain, ghosts, inner, field))
    call refused(lat_field_array(field, view), 'give their extents')
    call refused(lat_field_array(field, view, components=[2, 2]), "the field's 6")
    call lat_check(lat_field_array(field, view, components=[2, 3]))
    call expect(associated(view, inner), 'a pointer with two dimensions of components')
    call exchange_and_destroy(field)
    call lat_check(lat_field_wrap(domain, planar, outer, field))
    call exchange_and_destroy(field)
    do b = 1, 3
      do a = 1, 2
        call expect(all(nint(inner(a, b, :, :)) == merge(indices(0), 0, a == 2 .and. b == 3)), &
                    'adjacent matrices')
        call expect(all(nint(outer(:, :, a, b)) == merge(indices(0), 0, a == 1 .and. b == 3)), &
                    'planar matrices')
      end do
    end do
  end subroutine

  subroutine masks()
    type :: cell
      logical :: land, ice
    end type
    type(cell), target :: cells(-1:nx + 1, 0:ny + 2)
    logical(c_bool), target :: small(-1:nx + 1, 0:ny + 2)
    logical, target :: ice(-1:nx + 1, 0:ny + 2)
    logical :: wanted(-1:nx + 1, 0:ny + 2)
    logical, pointer :: view(:, :) => null()
    type(lat_field) :: field
    integer(c_int) :: status
    wanted = mod(indices(0), 3) == 0
    ice = .not. wanted
    ice(1:nx, 1:ny) = wanted(1:nx, 1:ny)
    small = ice
    cells%land = .false.
    cells%ice = ice
    call lat_check(lat_field_wrap(domain, ghosts, ice, field))
    call lat_check(lat_field_array(field, view, first=[0, 0]))
    call expect(all(lbound(view) == [-2, -1]) .and. associated(view, ice), 'a logical pointer')
    call exchange_and_destroy(field)
    call lat_check(lat_field_wrap(domain, ghosts, small, field))
    call exchange_and_destroy(field)
    call expect(all(ice .eqv. wanted), 'default logicals')
    call expect(all(logical(small) .eqv. wanted), 'logicals of a byte')

    ! Some releases of gfortran pass the first member's address, which must never be taken.
    status = lat_field_wrap(domain, ghosts, cells%ice, field)
    if (status == LAT_OK) then
      call exchange_and_destroy(field)
      call expect(all(cells%ice .eqv. wanted), 'a member of a type')
    else
      call refused(status, 'gfortran passes a logical member')
    end if
  end subroutine

  !> One rank has a square array, whose shape does not show the order.
  subroutine axes_in_any_order()
    real(c_double), target :: u(ny + 3, nx + 3)
    real(c_double), pointer :: view(:, :) => null()
    real(c_double) :: plain(nx + 3, ny + 3)
    type(lat_field_desc) :: desc
    type(lat_field) :: field
    call stamp(plain)
    u = transpose(plain)
    desc = ghosts
    desc%stride(0:1) = [ny + 3, 1]
    call lat_check(lat_field_wrap(domain, desc, u, field))
    call exchange_and_destroy(field)
    call expect(all(nint(transpose(u)) == indices(0)), 'by strides')
    call refused(lat_field_wrap(domain, desc, u, field, axes=[0, 1]), 'dimension 1 of array')
    desc%stride(0) = ny + 4
    call refused(lat_field_wrap(domain, desc, u, field), 'the stride of axis 0 is')
    call refused(lat_field_wrap(domain, ghosts, u, field, axes=[2, 1]), 'axes must list 0 to 1')

    u = transpose(plain)
    call lat_check(lat_field_wrap(domain, ghosts, u, field, axes=[1, 0]))
    call exchange_and_destroy(field)
    call expect(all(nint(transpose(u)) == indices(0)), 'by axes')

    desc = ghosts
    desc%type = LAT_F64
    call lat_check(lat_field_create(domain, desc, field, axes=[1, 0]))
    call lat_check(lat_field_array(field, view))
    view = plain
    call lat_check(lat_field_array(field, view, axes=[1, 0]))
    call expect(is_contiguous(view) .and. all(lbound(view) == [0, -1]), "the library's array")
    call expect(all(nint(view - transpose(plain)) == 0), 'and both views of it')
    call lat_check(lat_field_destroy(field))
  end subroutine

  subroutine uneven_blocks()
    integer(c_int32_t), target :: narrow(4) = [2, 7, 0, 0]
    type(lat_domain_desc) :: desc
    type(lat_domain) :: uneven
    call lat_check(lat_domain_create(grid, lattice, uneven, narrow(:2), [6_c_int64_t, 1_c_int64_t]))
    call expect(lat_domain_count(uneven, 0) == merge(2, 7, x0 == 0), '32-bit counts')
    call expect(lat_domain_start(uneven, 1) == merge(0, 6, y0 == 0), '64-bit counts')
    call lat_check(lat_domain_destroy(uneven))
    call refused(lat_domain_create(grid, lattice, uneven, counts1=[7]), "the axis's 2 ranks")
    call refused(lat_domain_create(grid, lattice, uneven, counts2=[1]), 'the grid has 2 axes')
    desc = lattice
    desc%counts(0) = c_loc(narrow)
    call refused(lat_domain_create(grid, desc, uneven), 'read as 64-bit integers')
    desc%counts(0:2) = [c_null_ptr, c_null_ptr, c_loc(narrow)]
    call refused(lat_domain_create(grid, desc, uneven), 'counts[2] is set')
  end subroutine

  subroutine lists()
    real(c_double), target :: u(3, -1:nx + 1, 0:ny + 2), v(-1:nx + 1, 0:ny + 2)
    integer :: whole(-1:nx + 1, 0:ny + 2), c
    type(lat_part_lists) :: only(2)
    type(lat_field) :: pair(2)
    type(lat_halo) :: halo
    call lat_check(lat_field_wrap(domain, ghosts, u, pair(1)))
    call lat_check(lat_field_wrap(domain, ghosts, v, pair(2)))
    only(1)%components_low(1)%list = [0, 2]
    only(2)%offsets = reshape([-2, 0, 0, 1], [2, 2])
    call lat_check(lat_halo_create(pair, halo, lists=only))
    do c = 1, 3
      call stamp(u(c, :, :))
    end do
    call stamp(v)
    call refused(lat_halo_begin_with(halo, pair(:1)), '1 fields are given')
    call lat_check(lat_halo_exchange(halo))
    call lat_check(lat_halo_destroy(halo))
    whole = indices(0)
    call expect(all(nint(u(3, :, :)) == whole) .and. all(nint(u(2, :, 0)) == -1), 'components')
    call expect(all(nint(v(-1, 1:ny)) == whole(-1, 1:ny)) .and. &
                all(nint(v(1:nx, ny + 1)) == whole(1:nx, ny + 1)), 'what the offsets reach')
    call expect(all(nint([v(nx + 1, :), v(:, 0), v(:, ny + 2)]) == -1), 'and nothing else')

    call refused(lat_halo_create(pair(:1), halo, lists=only), 'but fields has 1')
    call refused(lat_halo_create(pair(:1), halo, parts=[lat_part(), lat_part()]), 'parts has 2')
    call refused(lat_halo_create(pair, halo, lat_halo_desc(field_count=1)), 'field_count is set')
    only(2)%offsets = reshape([1, 0, 0], [3, 1])
    call refused(lat_halo_create(pair, halo, lists=only), 'lists(2)%offsets has 3 rows')
    only(1)%edge_high(0)%per_component = [lat_edge(LAT_EDGE_PHASE, 1), lat_edge(LAT_EDGE_PHASE, -1)]
    call refused(lat_halo_create(pair, halo, lists=only), 'has 2 edges for a side')
    only(1)%components_low(0)%list = [integer ::]
    call refused(lat_halo_create(pair, halo, lists=only), 'an empty array of components')
    call lat_check(lat_field_destroy(pair(1)))
    call lat_check(lat_field_destroy(pair(2)))
  end subroutine

  subroutine misfits_are_refused_on_every_rank()
    real(c_float), allocatable, target :: u(:, :), v(:, :, :)
    type(lat_field_desc) :: desc
    type(lat_field) :: field
    call refused(lat_field_wrap(domain, ghosts, u, field), 'not allocated')
    allocate (u(nx + 3, ny + merge(2, 3, lat_grid_rank(grid) == 3)), v(4, nx + 3, ny + 3))
    call refused(lat_field_wrap(domain, ghosts, u, field), 'rank 3: dimension 2 of array has')
    call refused(lat_field_wrap(domain, ghosts, u(:, 1), field), '1 dimensions')
    call refused(lat_field_wrap(domain, lat_field_desc(type=LAT_F64), u, field), 'holds real(c_double)')
    call refused(lat_field_wrap(domain, ghosts, v(::2, :, :), field), 'not planar')
    desc = ghosts
    desc%components = 3
    call refused(lat_field_wrap(domain, desc, v, field), 'components is 3')
    call refused(lat_field_wrap(lat_domain(), ghosts, v, field), 'domain is null')
  end subroutine

  subroutine library_arrays()
    real(c_double), pointer :: u(:, :, :) => null(), global(:, :, :) => null()
    real(c_double), pointer :: flat(:, :) => null()
    real(c_float), pointer :: singles(:, :, :) => null()
    type(lat_field_desc) :: desc
    type(lat_field) :: field
    type(lat_halo) :: halo
    desc = ghosts
    desc%type = LAT_F64
    desc%components = 2
    call lat_check(lat_field_create(domain, desc, field))
    call refused(lat_field_array(field, flat), '2 axes and components')
    call refused(lat_field_array(field, singles), 'array is real(c_float)')
    call refused(lat_field_array(field, u, first=[1]), 'first has 1 entries')
    call lat_check(lat_field_array(field, u))
    call lat_check(lat_field_array(field, global, first=[x0, y0]))
    call expect(all([lbound(u), ubound(u)] == [1, -1, 0, 2, nx + 1, ny + 2]), 'bounds')
    call stamp(u(2, :, :))
    call lat_check(lat_halo_create([field], halo))
    call lat_check(lat_halo_exchange(halo))
    call expect(all(nint(u(2, :, :)) == indices(0)) .and. all(nint(u(1, :, :)) == 0), 'pointer')
    call expect(all(nint(cshift(u, 1, 1) - u(2:1:-1, :, :)) == 0), 'a pointer that intrinsics take')
    call expect(nint(global(2, x0, y0)) == x0 + 10*y0, 'global bounds')
    call lat_check(lat_halo_destroy(halo))
    call lat_check(lat_field_destroy(field))

    desc%staggered(0) = .true.
    desc%planar = .true.
    call lat_check(lat_field_create(domain, desc, field))
    call lat_check(lat_field_array(field, u))
    call expect(all([lbound(u), ubound(u)] == [-1, 0, 1, nx + 2, ny + 2, 2]), 'staggered bounds')
    call expect(all([lat_field_count(field, 0), lat_field_extent(field, 0), &
                     lat_domain_extent(domain, 1)] == [nx, 9, 7]), 'counts')
    call lat_check(lat_field_destroy(field))
  end subroutine

  subroutine parts_overlap_and_reverse()
    real(c_double), target :: u(-1:nx + 1, 0:ny + 2, 2)
    integer :: whole(-1:nx + 1, 0:ny + 2), total
    type(lat_field) :: pair(2)
    type(lat_part) :: part
    type(lat_halo) :: halo
    type(lat_overlap) :: overlap
    logical :: done
    call lat_check(lat_field_wrap(domain, ghosts, u(:, :, 1), pair(1)))
    call lat_check(lat_field_wrap(domain, ghosts, u(:, :, 2), pair(2)))
    part%depth_low(0) = 1
    part%depth_high(1) = LAT_NO_DEPTH
    call lat_check(lat_halo_create(pair(1:1), halo, lat_halo_desc(shape=LAT_STAR), [part]))
    call lat_check(lat_halo_overlap(halo, 0, overlap))
    call expect(all(overlap%interior%count(0:1) == [nx - 2, ny - 1]), 'interior')

    call stamp(u(:, :, 2))
    call lat_check(lat_halo_begin_with(halo, pair(2:2)))
    call refused(lat_halo_begin(halo), 'in flight')
    done = .false.
    do while (.not. done)
      call lat_check(lat_halo_test(halo, done))
    end do
    call lat_check(lat_halo_complete(halo))
    whole = indices(0)
    call expect(all(nint(u(0:, 1:ny, 2)) == whole(0:, 1:ny)), 'the faces asked for')
    call expect(all(nint([u(-1, :, 2), u(:, ny + 1, 2), u(0, 0, 2)]) == -1), 'and no others')

    u = 1
    call lat_check(lat_halo_reverse(halo, LAT_SUM))
    call lat_check(lat_halo_reverse_begin(halo, LAT_SUM))
    call lat_check(lat_halo_complete(halo))
    total = nint(sum(u(1:nx, 1:ny, 1)))
    call expect(total == nx*ny + 2*(2*ny + nx), 'reverse')
    call lat_check(lat_halo_destroy(halo))
    call lat_check(lat_field_destroy(pair(1)))
    call lat_check(lat_field_destroy(pair(2)))
  end subroutine

  subroutine transfers_and_files()
    integer(c_int32_t), target :: from(-1:nx + 1, 0:ny + 2), to(nx, ny)
    integer :: shifted(-1:nx + 1, 0:ny + 2)
    character(20), parameter :: path = 'fields.bin'
    type(lat_transfer_desc) :: desc
    logical :: done
    type(lat_transfer) :: shift
    type(lat_file) :: file
    character(8) :: header
    call lat_check(lat_field_wrap(domain, ghosts, from, desc%from))
    call lat_check(lat_field_wrap(domain, lat_field_desc(), to, desc%to))
    desc%shift(0) = 4
    call lat_check(lat_transfer_create(desc, shift))
    from = indices(0)
    shifted = indices(4)
    call lat_check(lat_transfer_run(shift))
    call expect(all(to == shifted(1:nx, 1:ny)), 'shift')

    call lat_check(lat_file_open(grid, path, LAT_FILE_REPLACE, file))
    call lat_check(lat_field_write(desc%to, file, 8_c_int64_t, LAT_BIG_ENDIAN))
    call lat_check(lat_file_write_bytes(file, 0_c_int64_t, 'a header'))
    call lat_check(lat_file_commit(file))
    call lat_check(lat_file_open(grid, trim(path), LAT_FILE_READ, file))
    call lat_check(lat_field_read(desc%from, file, 8_c_int64_t, LAT_BIG_ENDIAN))
    call lat_check(lat_file_read_bytes(file, 0_c_int64_t, header))
    call expect(lat_file_size(file) == 8 + 4*63, 'file size')
    call expect(header == 'a header', 'header')
    call lat_check(lat_file_close(file))
    call expect(lat_field_file_bytes(desc%to) == 4*63, 'file bytes')
    call lat_check(lat_transfer_begin(shift))
    done = .false.
    do while (.not. done)
      call lat_check(lat_transfer_test(shift, done))
    end do
    call lat_check(lat_transfer_complete(shift))
    shifted = indices(8)
    call expect(all(to == shifted(1:nx, 1:ny)), 'written, read and shifted again')
    call lat_check(lat_transfer_destroy(shift))
    call lat_check(lat_field_destroy(desc%from))
    call lat_check(lat_field_destroy(desc%to))
  end subroutine
end program

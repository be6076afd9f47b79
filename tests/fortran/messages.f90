!> Exchanges and collectives on a ring of 4 ranks.
program messages
  use checks
  use numerals, only: numeral, append_digits
  use mpi_f08, only: MPI_PROC_NULL
  implicit none
  integer, parameter :: nobody = MPI_PROC_NULL
  type(lat_grid) :: grid
  integer :: me, below, above, i

  call lat_check(lat_init())
  grid = torus([0])
  me = lat_grid_rank(grid)
  call lat_check(lat_shifted_ranks(grid, 0, 1, below, above))
  call exchanges()
  call sections_are_refused()
  call a_refusal_reaches_every_rank()
  call integers_of_any_kind()
  call reductions()
  call reductions_of_ones_own()
  call logicals()
  call copies()
  call lat_check(lat_grid_destroy(grid))
  call lat_check(lat_finalize())

contains

  subroutine exchanges()
    real(c_double), pointer :: shared(:, :)
    real(c_double), target :: got(-1:18, 3)
    type(c_ptr) :: memory
    type(lat_request) :: requests(2)
    type(lat_message_info) :: info
    integer :: rank
    call lat_check(lat_send_to_recv_from(grid, me, above, rank, below, 0))
    call expect(rank == below, 'a scalar')

    call lat_check(lat_alloc(grid, c_sizeof(got), memory))
    call c_f_pointer(memory, shared, shape(got))
    shared = reshape([(100*me + i, i=1, 60)], [20, 3])
    got = -1
    call lat_check(lat_send_to_recv_from_begin(grid, shared(:, 1), above, got(:, 2), below, 1, &
                                               requests(1)))
    call lat_check(lat_send_to_recv_from_begin(grid, shared(:, 2), below, got(:, 3), above, 2, &
                                               requests(2)))
    call lat_check(lat_wait(requests(2), info))
    call expect(info%source == above .and. info%tag == 2 .and. info%count == 160, 'info')
    call lat_check(lat_send_to_recv_from_complete(requests))
    call expect(all(nint([got]) == [(-1, i=1, 20), (100*below + i, i=1, 20), &
                                    (100*above + i, i=21, 40)]), 'columns')

    call lat_check(lat_send_to_recv_from(grid, shared, merge(1, nobody, me == 0), &
                                         got, merge(0, nobody, me == 1), 3))
    call expect((nint(got(18, 3)) == 60) .eqv. (me == 1), 'skipped halves')
    call lat_check(lat_free(grid, memory))

    call lat_check(lat_alloc_local(c_sizeof(got), memory))
    call c_f_pointer(memory, shared, shape(got))
    shared = me
    call lat_check(lat_send_to_recv_from(grid, shared, above, got, below, 4))
    call expect(all(nint(got) == below), 'local memory')
    call lat_check(lat_free_local(memory))
  end subroutine

  subroutine sections_are_refused()
    type :: particle
      real(c_double) :: x, y
    end type
    type(particle), target :: swarm(30)
    real(c_double), target :: a(20, 3), b(10, 3)
    real(c_double), pointer :: nothing(:) => null()
    type(lat_request) :: request
    a = 1
    call refused(lat_send_to_recv_from(grid, a(1:20:2, :), above, b, below, 0), 'send is a strided')
    call refused(lat_send_to_recv_from_begin(grid, b, above, a(1:20:2, :), below, 0, request), &
                 'recv is a strided')
    call refused(lat_allreduce_begin(grid, a(1, :), LAT_SUM, request), 'values is a strided')
    call refused(lat_allreduce_begin(grid, swarm%y, LAT_SUM, request), 'values is a strided')
    call refused(lat_allreduce_begin(grid, nothing, LAT_SUM, request), 'not allocated')
    call refused(lat_global_sum(grid, a(1:10, :)), 'values is a strided')
    call refused(lat_global_sum(grid, swarm), 'must be real, complex or integer')
    call refused(lat_send_to_recv_from(grid, a, above, b, below, 0), '480 bytes, but recv has 240')
    call refused(lat_all_to_all(grid, 0, a(:, 1), b), '160 bytes, but out has 240')
    call refused(lat_all_to_all(grid, 0, a(:10, 1), b(:, 1)), 'not 4 equal blocks')
    call of_assumed_size(a)
    call lat_check(lat_global_sum(grid, a(5:3, :)))
    call expect(all(nint(a) == 1), 'nothing was changed')
  end subroutine

  !> As in C: always for gathers, and in the checking mode for the rest.
  subroutine a_refusal_reaches_every_rank()
    type(lat_grid) :: checking
    real(c_double), target :: a(8), b(16)
    real(c_double), pointer :: values(:)
    type(lat_request) :: request
    character(:), allocatable :: words
    a = 1
    values => a(:4)
    if (me == 2) values => a(::2)
    words = trim(merge('is a strided', 'rank 2:     ', me == 2))
    call refused(lat_allgather(grid, values, b), words)
    call refused(lat_gather(grid, values, b, 0), words)
    call lat_check(lat_grid_adopt(lat_grid_comm(grid), checking, lat_grid_desc(check=LAT_ON)))
    call refused(lat_global_sum(checking, values), words)
    call refused(lat_allreduce_along(checking, 0, values, LAT_MAX), words)
    call refused(lat_allreduce_begin(checking, values, LAT_SUM, request), words)
    call refused(lat_scan(checking, values, LAT_SUM), words)
    call refused(lat_broadcast(checking, values, 0), words)
    call refused(lat_all_to_all(checking, 0, values, b(:4)), words)
    call lat_check(lat_grid_destroy(checking))
  end subroutine

  subroutine of_assumed_size(values)
    real(c_double), intent(inout) :: values(*)
    call refused(lat_global_sum(grid, values), 'assumed-size')
  end subroutine

  subroutine integers_of_any_kind()
    integer(c_int32_t) :: narrow
    integer(c_int64_t) :: wide, got
    real(c_float) :: single
    call lat_check(lat_shifted_ranks(grid, 0_c_int64_t, -1_c_int32_t, wide, narrow))
    call expect(wide == above .and. narrow == below, 'neighbours')
    call lat_check(lat_send_to_recv_from(grid, wide, wide, got, narrow, 7_c_int64_t))
    call expect(got == me, 'mixed kinds')
    wide = 2_c_int64_t**32
    call expect(lat_grid_ranks(grid, wide) == -1, 'an axis is not cut to 32 bits')
    call refused(lat_broadcast(grid, got, wide), 'root must be one integer')
    call refused(lat_allreduce_along(grid, 0.0, got, LAT_SUM), 'axis must be one integer')
    call refused(lat_send_to_recv_from(grid, me, [above], got, below, 0), 'dest must be one')
    call refused(lat_send_to_recv_from(grid, narrow, above, single, below, 0), 'another type')
    call refused(lat_allgather(grid, narrow, got), 'another type')
  end subroutine

  subroutine logicals()
    logical, target :: flags(3)
    logical(c_bool) :: small(2)
    type(lat_request) :: request
    flags = [.true., me == 2, .false.]
    small = [.true., me /= 1]
    call refused(lat_global_sum(grid, flags), 'is logical')
    call lat_check(lat_allreduce_begin(grid, flags, LAT_LOGICAL_OR, request))
    call lat_check(lat_wait(request))
    call lat_check(lat_allreduce(grid, small, LAT_LOGICAL_AND))
    call expect(all(flags .eqv. [.true., .true., .false.]), 'any')
    call expect(logical(small(1) .and. .not. small(2)), 'all')
    flags = [.true., me == 2, .false.]
    call lat_check(lat_allreduce(grid, flags, LAT_XOR))
    call expect(all(flags .eqv. [.false., .true., .false.]), 'parity')
  end subroutine

  subroutine reductions()
    real(c_double), target :: doubles(2, 2)
    real(c_float) :: single
    complex(c_double) :: z
    complex(c_float) :: w(3)
    integer(c_int64_t) :: long
    integer :: ranks(3)
    type(lat_request) :: request
    logical :: done
    doubles = me
    single = real(me)
    z = cmplx(me, 1, c_double)
    w = cmplx(1, me)
    long = 2_c_int64_t**(40 + me)
    ranks = me + 1
    call lat_check(lat_allreduce_begin(grid, doubles, LAT_SUM, request))
    done = .false.
    do while (.not. done)
      call lat_check(lat_test(request, done))
    end do
    call lat_check(lat_allreduce(grid, single, LAT_MAX))
    call lat_check(lat_global_sum(grid, z))
    call lat_check(lat_global_sum(grid, w))
    call lat_check(lat_allreduce(grid, long, LAT_XOR))
    call lat_check(lat_scan(grid, ranks(1), LAT_SUM))
    call lat_check(lat_exscan(grid, ranks(2), LAT_SUM))
    call lat_check(lat_allreduce_along(grid, 0, ranks(3:), LAT_PRODUCT))
    call expect(all(nint(doubles) == 6) .and. nint(single) == 3, 'reals')
    call expect(abs(z - (6, 4)) < 1e-12 .and. all(abs(w - (4, 6)) < 1e-6), 'complex numbers')
    call expect(long == 15*2_c_int64_t**40, 'long integers')
    call expect(all(ranks == [(me + 1)*(me + 2)/2, me*(me + 1)/2, 24]), 'scans')
  end subroutine

  subroutine reductions_of_ones_own()
    integer(c_int), target :: base
    integer(c_int64_t) :: places(2)
    type(numeral) :: numbers(2)
    real(c_double) :: values(2)
    real(c_long_double) :: precise
    base = 10
    numbers = [numeral(me + 1, 1), numeral(9 - me, 1)]
    call lat_check(lat_allreduce_with(grid, numbers, append_digits, c_loc(base)))
    call expect(all(numbers%value == [1234, 9876]), 'a function, in rank order')
    values = [me, mod(me + 1, 2)]
    places = 100 + me
    call lat_check(lat_allreduce_located(grid, values, places, LAT_MAX))
    call expect(all(nint(values) == [3, 1]) .and. all(places == [103, 100]), 'places')
    call refused(lat_allreduce_located(grid, values, places(1), LAT_MAX), 'for each of the values')
    call refused(lat_allreduce_located(grid, values(1), base, LAT_MAX), '64-bit integer')
    precise = merge(1.0_c_long_double, epsilon(precise), me == 0)
    call lat_check(lat_global_sum(grid, precise))
    call expect(nint(real((precise - 1)/epsilon(precise))) == 3, 'long double')
  end subroutine

  subroutine copies()
    character(5) :: word
    integer :: blocks(2, 0:3), ranks(4)
    word = merge('hello', '     ', me == 2)
    call lat_check(lat_broadcast(grid, word, 2))
    call expect(word == 'hello', 'broadcast')
    call lat_check(lat_all_to_all(grid, LAT_ALL_AXES, [([me, i], i=0, 3)], blocks))
    call expect(all([blocks] == [([i, me], i=0, 3)]), 'all to all')
    call lat_check(lat_allgather(grid, me, ranks))
    call expect(all(ranks == [0, 1, 2, 3]), 'gather')
    ranks = -1
    call lat_check(lat_gather(grid, 2*me, ranks, 1))
    call expect(all(ranks == merge([0, 2, 4, 6], -1, me == 1)), 'gather to a root')
    call lat_check(lat_barrier(grid))
  end subroutine
end program

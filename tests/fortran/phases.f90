!> Phases on 4 ranks. Each rank sends to all lower ranks, and to itself.
program phases
  use checks
  implicit none
  type :: particle
    real(c_double) :: position(2)
    integer :: id
  end type
  type(lat_grid) :: grid
  type(lat_phase) :: phase
  integer :: me

  call lat_check(lat_init())
  grid = torus([4])
  me = lat_grid_rank(grid)
  call lat_check(lat_phase_create(grid, lat_phase_desc(), phase))
  call records()
  call lat_check(lat_phase_destroy(phase))
  call refused(lat_phase_begin(phase), 'lat_phase_begin: phase is null')
  call lat_check(lat_phase_create(grid, lat_phase_desc(LAT_ARRIVAL_ORDER), phase))
  call frames()
  call lat_check(lat_phase_destroy(phase))
  call lat_check(lat_grid_destroy(grid))
  call lat_check(lat_finalize())

contains

  subroutine records()
    type(particle) :: swarm(3), arrived(3)
    integer(c_int32_t) :: table(3, 4), corners(3, 3), spare(100)
    integer(c_int32_t), pointer :: row(:)
    integer(c_size_t) :: bytes
    type(c_ptr) :: address
    integer :: dest, sender, i
    logical :: received
    swarm = [(particle([i, me], 10*me + i), i=1, 3)]
    table = int(reshape([(100*me + i, i=1, 12)], [3, 4]), c_int32_t)
    call refused(lat_phase_pack(phase, 0, me), 'lat_phase_pack: no phase has begun')
    call lat_check(lat_phase_begin(phase))
    call refused(lat_phase_pack(phase, 0.5, me), 'dest must be one integer')
    call refused(lat_phase_pack(phase, 4, table(1, :)), 'dest')
    do dest = 0, me
      call lat_check(lat_phase_pack(phase, dest, swarm(1)))
      call lat_check(lat_phase_pack(phase, dest, swarm(2:)))
      call lat_check(lat_phase_pack(phase, dest, table(::2, ::3)))
      call lat_check(lat_phase_pack(phase, dest, table(1:0, :)))
      call lat_check(lat_phase_pack(phase, dest, table(2, 4:1:-1)))
    end do
    call lat_check(lat_phase_packed(phase, me, bytes))
    call expect(bytes == 3*storage_size(swarm)/8 + 32, 'the bytes packed')
    call lat_check(lat_phase_send(phase))

    do sender = me, 3
      call lat_check(lat_phase_receive(phase, received))
      call expect(received, 'a message')
      call expect(lat_phase_sender(phase) == sender, 'its sender')
      call expect(lat_phase_size(phase) == bytes, 'its size')
      call lat_check(lat_phase_unpack(phase, arrived))
      call expect(all(arrived%id == 10*sender + [1, 2, 3]), 'derived types')
      call expect(all(nint(arrived%position(2)) == sender), 'with their reals')
      corners = 0
      call refused(lat_phase_unpack(phase, spare(::2)), 'lat_phase_unpack: ')
      call lat_check(lat_phase_unpack(phase, corners(::2, ::2)))
      call expect(all([corners(::2, ::2)] == 100*sender + [1, 3, 10, 12]), 'sections')
      call expect(count(corners == 0) == 5, 'and nothing between')
      call refused(lat_phase_view(phase, -1, address), 'bytes is negative')
      call lat_check(lat_phase_view(phase, 16, address))
      call c_f_pointer(address, row, [4])
      call expect(all(row == 100*sender + [11, 8, 5, 2]), 'a view')
      call expect(lat_phase_remaining(phase) == 0, 'nothing is left')
    end do
    call lat_check(lat_phase_receive(phase, received))
    call expect(.not. received, 'the end of the phase')
  end subroutine

  subroutine frames()
    character(*), parameter :: word = 'abcd'
    character(kind=c_char), pointer :: letters(:)
    integer(c_size_t) :: bytes, total
    type(c_ptr) :: address
    call lat_check(lat_phase_begin(phase))
    call lat_check(lat_phase_write_frame(phase, 0, word(:me + 1)))
    call lat_check(lat_phase_send(phase))
    total = 0
    do
      call lat_check(lat_phase_read_frame(phase, address, bytes))
      if (.not. c_associated(address)) exit
      call c_f_pointer(address, letters, [bytes])
      call expect(letters(bytes) == word(bytes:bytes), 'the last letter of a frame')
      total = total + bytes
    end do
    call expect(total == merge(10, 0, me == 0), 'all frames')
  end subroutine
end program

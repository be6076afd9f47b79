!> Particles fly through a periodic square that is shared out among the ranks. After each step, a
!> phase hands those that have left to their new owners, which do not know whom to expect.
program swarm
  use latcomm
  use mpi_f08, only: MPI_COMM_WORLD
  implicit none
  integer, parameter :: dp = c_double, total = 1000, steps = 20
  type :: particle
    integer :: id
    real(dp) :: position(2), velocity(2)
  end type
  type(particle) :: mine(total)
  type(lat_grid_desc) :: square
  type(lat_grid) :: grid
  type(lat_phase) :: phase
  integer :: held, sums(2), step, i

  call lat_check(lat_init())
  square%ndims = 2
  square%periodic(0:1) = .true.
  call lat_check(lat_grid_create(MPI_COMM_WORLD, square, grid))
  call lat_check(lat_phase_create(grid, lat_phase_desc(), phase))

  held = merge(total, 0, lat_grid_rank(grid) == 0)
  do i = 1, held
    mine(i) = particle(i, [0, 0], 0.1_dp*[cos(real(i, dp)), sin(real(i, dp))])
  end do
  do step = 1, steps
    do i = 1, held
      mine(i)%position = mine(i)%position + mine(i)%velocity
    end do
    call migrate()
  end do

  if (any([(owner_of(mine(i)), i=1, held)] /= lat_grid_rank(grid))) error stop 'astray'
  sums = [held, sum(mine(:held)%id)]
  call lat_check(lat_global_sum(grid, sums))
  if (any(sums /= [total, total*(total + 1)/2])) error stop 'lost or doubled'

  call lat_check(lat_phase_destroy(phase))
  call lat_check(lat_grid_destroy(grid))
  call lat_check(lat_finalize())

contains

  integer function owner_of(p) result(rank)
    type(particle), intent(in) :: p
    integer :: coords(2)
    coords = floor(p%position*[lat_grid_ranks(grid, 0), lat_grid_ranks(grid, 1)])
    call lat_check(lat_grid_rank_at(grid, coords, rank)) ! wraps round the square
  end function

  subroutine migrate()
    integer :: staying, owner, i
    logical :: received
    call lat_check(lat_phase_begin(phase))
    staying = 0
    do i = 1, held
      owner = owner_of(mine(i))
      if (owner == lat_grid_rank(grid)) then
        staying = staying + 1
        mine(staying) = mine(i)
      else
        call lat_check(lat_phase_pack(phase, owner, mine(i)))
      end if
    end do
    held = staying
    call lat_check(lat_phase_send(phase))

    do
      call lat_check(lat_phase_receive(phase, received))
      if (.not. received) exit
      do while (lat_phase_remaining(phase) > 0)
        held = held + 1
        call lat_check(lat_phase_unpack(phase, mine(held)))
      end do
    end do
  end subroutine
end program

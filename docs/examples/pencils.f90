!> Solves a periodic Poisson equation by a real-to-complex transform on pencils. The transforms are
!> plain sums, where a real code calls FFTW: each runs along its array's first dimension.
program pencils
  use latcomm
  use mpi_f08, only: MPI_COMM_WORLD
  implicit none
  integer, parameter :: X = 0, Y = 1, Z = 2, dp = c_double
  integer, parameter :: n(X:Z) = [12, 9, 7], half = n(X)/2 + 1
  real(dp), parameter :: pi = acos(-1.0_dp)
  integer, parameter :: order(3, X:Z) = reshape([X, Y, Z, Y, X, Z, Z, X, Y], [3, 3])
  type(lat_grid_desc) :: ranks
  type(lat_domain_desc) :: modes
  type(lat_field_desc) :: layout
  type(lat_grid) :: grid(X:Z)
  type(lat_domain) :: domain(X:Z)
  type(lat_field) :: pencil(X:Z)
  type(lat_transfer) :: forward(X:Y), back(X:Y)
  real(dp), allocatable :: p(:, :, :), wanted(:, :, :)
  integer :: own(X:Z, X:Z), first(X:Z, X:Z), a, b, i, j, k

  call lat_check(lat_init())
  ranks%ndims = 3
  ranks%reorder = .true.
  call lat_check(lat_grid_create_pencils(MPI_COMM_WORLD, ranks, grid))

  modes%extent(X:Z) = [half, n(Y), n(Z)]
  layout = lat_field_desc(type=LAT_COMPLEX_F64, layout_only=.true.)
  do a = X, Z
    call lat_check(lat_domain_create(grid(a), modes, domain(a)))
    call lat_check(lat_field_create(domain(a), layout, pencil(a), axes=order(:, a)))
    own(:, a) = [(int(lat_domain_count(domain(a), b)), b=X, Z)]
    first(:, a) = [(int(lat_domain_start(domain(a), b)), b=X, Z)]
  end do
  do a = X, Y
    call lat_check(lat_transfer_create(lat_transfer_desc(pencil(a), pencil(a + 1)), forward(a)))
    call lat_check(lat_transfer_create(lat_transfer_desc(pencil(a + 1), pencil(a)), back(a)))
  end do

  allocate (wanted(n(X), own(Y, X), own(Z, X)))
  do concurrent(i=1:n(X), j=1:own(Y, X), k=1:own(Z, X))
    wanted(i, j, k) = sin(2*pi*sum([2, -3, 1]*real(first(:, X) + [i, j, k], dp)/n))
  end do
  p = -(2**2 + 3**2 + 1**2)*wanted
  call solve(p)
  if (any(abs(p - wanted) > 1e-12_dp)) error stop 'wrong solution'
  call transpose_a_velocity()

  do a = X, Y
    call lat_check(lat_transfer_destroy(forward(a)))
    call lat_check(lat_transfer_destroy(back(a)))
  end do
  do a = X, Z
    call lat_check(lat_field_destroy(pencil(a)))
    call lat_check(lat_domain_destroy(domain(a)))
    call lat_check(lat_grid_destroy(grid(a)))
  end do
  deallocate (p, wanted)
  call lat_check(lat_finalize())

contains

  subroutine solve(p)
    real(dp), intent(inout) :: p(:, :, :)
    complex(dp) :: px(half, own(Y, X), own(Z, X))
    complex(dp) :: py(n(Y), own(X, Y), own(Z, Y))
    complex(dp) :: pz(n(Z), own(X, Z), own(Y, Z))
    px = real_to_complex(p)
    call lat_check(lat_transfer_run(forward(X), px, py))
    py = transform(py, -1)
    call lat_check(lat_transfer_run(forward(Y), py, pz))
    pz = transform(divided(transform(pz, -1)), 1)
    call lat_check(lat_transfer_run(back(Y), pz, py))
    py = transform(py, 1)
    call lat_check(lat_transfer_run(back(X), py, px))
    p = complex_to_real(px)/product(n)
  end subroutine

  subroutine transpose_a_velocity()
    complex(dp), dimension(half, own(Y, X), own(Z, X)) :: ux, vx, wx
    complex(dp), dimension(n(Y), own(X, Y), own(Z, Y)) :: uy, vy, wy, alone
    type(lat_transfer) :: three
    call lat_check(lat_transfer_create(lat_transfer_desc(pencil(X), pencil(Y), array_count=3), &
                                       three, name='velocity, x to y'))
    ux = real_to_complex(p)
    vx = 2*ux
    wx = 4*ux
    call lat_check(lat_transfer_run(three, ux, uy, vx, vy, wx, wy))
    call lat_check(lat_transfer_run(forward(X), ux, alone))
    if (any(abs([uy - alone, vy - 2*alone, wy - 4*alone]) > 0)) error stop 'wrong velocity'
    call lat_check(lat_transfer_destroy(three))
  end subroutine

  !> By -k^2, in a box of side 2 pi. The mean becomes 0.
  function divided(pz)
    complex(dp), intent(in) :: pz(:, :, :)
    complex(dp) :: divided(size(pz, 1), size(pz, 2), size(pz, 3))
    integer :: i, j, k, wave(X:Z)
    do concurrent(k=1:n(Z), i=1:own(X, Z), j=1:own(Y, Z))
      wave = first(:, Z) + [i, j, k] - 1
      wave = min(wave, n - wave)
      divided(k, i, j) = 0
      if (any(wave /= 0)) divided(k, i, j) = -pz(k, i, j)/sum(wave**2)
    end do
  end function

  function transform(from, sign) result(to)
    complex(dp), intent(in) :: from(0:, :, :)
    integer, intent(in) :: sign
    complex(dp) :: to(0:size(from, 1) - 1, size(from, 2), size(from, 3))
    integer :: m, s
    to = 0
    do m = 0, size(from, 1) - 1
      do s = 0, size(from, 1) - 1
        to(m, :, :) = to(m, :, :) + from(s, :, :)*exp(cmplx(0, sign*2*pi*m*s/size(from, 1), dp))
      end do
    end do
  end function

  function real_to_complex(from) result(to)
    real(dp), intent(in) :: from(:, :, :)
    complex(dp), allocatable :: to(:, :, :)
    to = transform(cmplx(from, kind=dp), -1)
    to = to(:half, :, :)
  end function

  !> The modes that are not stored are the conjugates of those between 0 and n/2.
  function complex_to_real(from) result(to)
    complex(dp), intent(in) :: from(:, :, :)
    real(dp), allocatable :: to(:, :, :)
    complex(dp) :: padded(n(X), size(from, 2), size(from, 3))
    padded = 0
    padded(:half, :, :) = from
    padded(2:half - 1, :, :) = 2*from(2:half - 1, :, :)
    to = real(transform(padded, 1))
  end function
end program

subroutine label2(a, m, n)
  integer, intent(in) :: m, n
  double precision, intent(out) :: a(m, n)
  forall (i = 1:m, j = 1:n) a(i, j) = 10 * i + j
end subroutine

subroutine label3(a, l, m, n)
  integer, intent(in) :: l, m, n
  double precision, intent(out) :: a(l, m, n)
  forall (i = 1:l, j = 1:m, k = 1:n) a(i, j, k) = 100 * i + 10 * j + k
end subroutine

! Adds each element's label to it, wherever its part lies.
subroutine add_labels(a, lda, rows, m, jlo, jhi)
  integer, intent(in) :: lda, m, rows(m), jlo, jhi
  double precision, intent(inout) :: a(lda, jlo:jhi)
  forall (i = 1:m, j = jlo:jhi) a(i, j) = a(i, j) + 10 * rows(i) + j
end subroutine

! Sets v to the sum of the neighbours in u, and total to the sum of all of v.
subroutine neighbours(u, v, lo, hi, total, mine, comm, rank, ranks)
  use mpi
  integer, intent(in) :: lo, hi, comm, rank, ranks
  integer, intent(in) :: u(lo - 1:hi + 1)
  integer, intent(out) :: v(lo:hi), total, mine
  v = u(lo - 1:hi - 1) + u(lo + 1:hi + 1)
  call mpi_allreduce(sum(v), total, 1, mpi_integer, mpi_sum, comm, ierr)
  mine = 100 * ranks + rank
end subroutine

complex(8) function mixed(flags, n, word, flip, count, z)
  integer, intent(in) :: n
  logical, intent(inout) :: flags(n), flip
  character(*), intent(in) :: word
  integer, intent(inout) :: count
  complex(4), intent(in) :: z
  if (flip) flags = .not. flags
  flip = .false.
  count = count + len(word)
  mixed = z * z
end function

subroutine give_up()
  print *, 'last words'
  stop
end subroutine

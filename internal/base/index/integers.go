package index

// UpTo returns 0 to n-1.
func UpTo[T int | int32](n int) []T {
	all := make([]T, n)
	for i := range all {
		all[i] = T(i)
	}
	return all
}

// Product multiplies extents. It does not check for overflow.
func Product(extents []int) int {
	n := 1
	for _, extent := range extents {
		n *= extent
	}
	return n
}

// GCD returns the greatest common divisor, which is never negative.
func GCD(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return max(a, -a)
}

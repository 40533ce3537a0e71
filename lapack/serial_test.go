package lapack_test

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// A matrix is the serial arithmetic that results are checked by. It is column-major.
type matrix struct {
	rows, columns int
	data          []complex128
}

func build(rows, columns int, f func(i, j int) complex128) matrix {
	m := matrix{rows, columns, make([]complex128, rows*columns)}
	for k := range m.data {
		m.data[k] = f(k%rows, k/rows)
	}
	return m
}

func number(x float64) complex128 { return complex(x, 0) }

func when(ok bool, x complex128) complex128 {
	if ok {
		return x
	}
	return 0
}

func diagonal(values ...float64) matrix {
	return build(len(values), len(values), func(i, j int) complex128 { return when(i == j, number(values[i])) })
}

func identity(n int) matrix { return diagonal(slices.Repeat([]float64{1}, n)...) }

func (m matrix) at(i, j int) complex128 { return m.data[i+j*m.rows] }

func (m matrix) with(f func(i, j int, x complex128) complex128) matrix {
	return build(m.rows, m.columns, func(i, j int) complex128 { return f(i, j, m.at(i, j)) })
}

func (m matrix) scaled(s complex128) matrix {
	return m.with(func(_, _ int, x complex128) complex128 { return s * x })
}

func (m matrix) plus(s complex128, other matrix) matrix {
	return m.with(func(i, j int, x complex128) complex128 { return x + s*other.at(i, j) })
}

func (m matrix) times(other matrix) matrix {
	return build(m.rows, other.columns, func(i, j int) (sum complex128) {
		for k := range m.columns {
			sum += m.at(i, k) * other.at(k, j)
		}
		return sum
	})
}

func (m matrix) transpose() matrix {
	return build(m.columns, m.rows, func(i, j int) complex128 { return m.at(j, i) })
}

func (m matrix) adjoint() matrix {
	return build(m.columns, m.rows, func(i, j int) complex128 { return cmplx.Conj(m.at(j, i)) })
}

// half replaces what is outside the lower or the upper triangle.
func (m matrix) half(lower bool, other complex128) matrix {
	return m.with(func(i, j int, x complex128) complex128 {
		if i == j || i > j == lower {
			return x
		}
		return other
	})
}

// norm is the 1-norm.
func (m matrix) norm() (norm float64) {
	for j := range m.columns {
		sum := 0.0
		for i := range m.rows {
			sum += cmplx.Abs(m.at(i, j))
		}
		norm = max(norm, sum)
	}
	return norm
}

// invert is Gauss-Jordan elimination with partial pivoting.
func (m matrix) invert() (inverse matrix, det complex128, permutation []int) {
	n, det := m.rows, 1
	lines := make([][]complex128, n)
	for i := range n {
		lines[i], permutation = make([]complex128, 2*n), append(permutation, i)
		for j := range n {
			lines[i][j], lines[i][n+i] = m.at(i, j), 1
		}
	}
	for k := range n {
		best := k
		for i := k; i < n; i++ {
			if cmplx.Abs(lines[i][k]) > cmplx.Abs(lines[best][k]) {
				best = i
			}
		}
		if best != k {
			lines[k], lines[best], permutation[k], permutation[best], det = lines[best], lines[k], permutation[best], permutation[k], -det
		}
		pivot := lines[k][k]
		det *= pivot
		for j := range lines[k] {
			lines[k][j] /= pivot
		}
		for i, line := range lines {
			factor := when(i != k, line[k])
			for j := range line {
				line[j] -= factor * lines[k][j]
			}
		}
	}
	return build(n, n, func(i, j int) complex128 { return lines[i][n+j] }), det, permutation
}

func (m matrix) cond() float64 {
	inverse, _, _ := m.invert()
	return max(m.norm()*inverse.norm(), 1)
}

// singularValues are gonum's, of the real matrix of twice the size, which has each twice.
func (m matrix) singularValues() (values []float64) {
	if len(m.data) == 0 {
		return nil
	}
	doubled := mat.NewDense(2*m.rows, 2*m.columns, nil)
	doubled.Apply(func(i, j int, _ float64) float64 {
		x := m.at(i/2, j/2)
		return [2][2]float64{{real(x), -imag(x)}, {imag(x), real(x)}}[i%2][j%2]
	}, doubled)
	var svd mat.SVD
	if !svd.Factorize(doubled, mat.SVDNone) {
		return []float64{math.NaN()}
	}
	for pair := range slices.Chunk(svd.Values(nil), 2) {
		values = append(values, pair[0])
	}
	return values
}

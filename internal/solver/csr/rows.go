package csr

import "unsafe"

//go:generate go run github.com/trine-hpc/trine/internal/base/genasm

// at is &s[i] without the bounds check, which would cost these loops more than their arithmetic.
func at[T any](s []T, i int) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(s)), i*int(unsafe.Sizeof(s[0]))))
}

// callEntries bounds one call of the product's kernel, since assembly cannot be preempted.
const callEntries = 1 << 18

// Multiply sets rows lo to hi-1 of y to those of b·x, and returns their share of y·w.
func (b *Block) Multiply(y, x, w []float64, lo, hi int) (dot float64) {
	for lo < hi {
		end := min(hi, lo+callEntries)
		for end-lo > 1 && b.Starts[end]-b.Starts[lo] > callEntries {
			end = lo + (end-lo)/2
		}
		if b.offsets != nil {
			dot = multiplyNarrow(b.Starts[:end+1], b.offsets, b.Values, y[:end], x, w[:end], lo, dot)
		} else {
			dot = multiplyWide(b.Starts[:end+1], b.Columns, b.Values, y[:end], x, w[:end], lo, dot)
		}
		lo = end
	}
	return dot
}

// multiply sets y from row lo on, and adds those rows' share of y·w to dot. Columns of 16 bits count from the diagonal.
func multiply[I int16 | int32](starts []int32, columns []I, values, y, x, w []float64, lo int, dot float64) float64 {
	k := int(starts[lo])
	for i := lo; i < len(y); i++ {
		end, sum, origin := int(*at(starts, i+1)), 0.0, 0
		if unsafe.Sizeof(I(0)) == 2 {
			origin = i
		}
		// The conversions forbid fusing, so that all processors round alike.
		term := func(j int) float64 { return float64(*at(values, k+j) * *at(x, origin+int(*at(columns, k+j)))) }
		// Rows are too short for a loop over their entries to pay for itself.
		for ; end-k >= 8; k += 8 {
			sum += (term(0) + term(1) + term(2) + term(3)) + (term(4) + term(5) + term(6) + term(7))
		}
		switch end - k {
		case 7:
			sum += term(6)
			fallthrough
		case 6:
			sum += term(5)
			fallthrough
		case 5:
			sum += term(4)
			fallthrough
		case 4:
			sum += term(3)
			fallthrough
		case 3:
			sum += term(2)
			fallthrough
		case 2:
			sum += term(1)
			fallthrough
		case 1:
			sum += term(0)
		case 0:
		}
		k, *at(y, i) = end, sum
		dot += float64(sum * *at(w, i))
	}
	return dot
}

// Forward is [UpdateResidual] fused with forward substitution, whose result it leaves in q.
func (f *Cholesky) Forward(r, q []float64, alpha float64) (rr, rz float64) {
	scale := f.scale
	n := len(scale)
	ends, columns, values := f.lower.Starts[1:][:n], f.lower.Columns, f.lower.Values
	r, q = r[:n], q[:n]
	k := 0
	for i, s := range scale {
		ri := r[i] - alpha*q[i]
		y := ri * s
		for end := int(ends[i]); k < end; k++ {
			y -= *at(values, k) * *at(q, int(*at(columns, k)))
		}
		r[i], q[i] = ri, y
		rr, rz = rr+ri*ri, rz+y*y
	}
	return rr, rz
}

// Backward is [UpdateDirection] fused with back substitution. It follows Forward, and overwrites q.
func (f *Cholesky) Backward(x, p, q []float64, alpha, beta float64) {
	scale := f.scale
	n := len(scale)
	starts, columns, values := f.lower.Starts[:n], f.lower.Columns, f.lower.Values
	x, p, q = x[:n], p[:n], q[:n]
	k := len(values) - 1
	for i := n - 1; i >= 0; i-- {
		w := q[i]
		for first := int(starts[i]); k >= first; k-- {
			*at(q, int(*at(columns, k))) -= *at(values, k) * w
		}
		x[i] += alpha * p[i]
		p[i] = w*scale[i] + beta*p[i]
	}
}

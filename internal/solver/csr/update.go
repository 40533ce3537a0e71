package csr

//go:generate go run github.com/trine-hpc/trine/cmd/trine vectorize update.go --func updateResidual -o residual_vector.go
//go:generate go run github.com/trine-hpc/trine/cmd/trine vectorize update.go --func updateDirection -o direction_vector.go

// UpdateResidual subtracts alpha·q from a residual r that is stored only as z = scale·r, and
// returns r·r and r·z. A nil scale is all ones.
func UpdateResidual(z, q, scale []float64, alpha float64) (rr, rz float64) {
	return updateResidualVector(z, q, scale, alpha)
}

// UpdateDirection adds alpha·p to the solution x, and then sets the search direction p to z + beta·p.
func UpdateDirection(x, p, z []float64, alpha, beta float64) {
	updateDirectionVector(x, p, z, alpha, beta)
}

// updateResidual takes the two halves side by side. Its sums keep their order, so as to be the same
// on every processor, and then wait for half as many additions.
func updateResidual(z, q, scale []float64, alpha float64) (rr, rz float64) {
	half := len(z) / 2
	if scale == nil {
		for i := range half {
			a, b := z[i]-alpha*q[i], z[half+i]-alpha*q[half+i]
			z[i], z[half+i] = a, b
			rr += a*a + b*b
		}
		if i := 2 * half; i < len(z) {
			z[i] -= alpha * q[i]
			rr += z[i] * z[i]
		}
		return rr, rr
	}
	for i := range half {
		a, b := z[i]/scale[i]-alpha*q[i], z[half+i]/scale[half+i]-alpha*q[half+i]
		za, zb := a*scale[i], b*scale[half+i]
		z[i], z[half+i] = za, zb
		rr, rz = rr+(a*a+b*b), rz+(a*za+b*zb)
	}
	if i := 2 * half; i < len(z) {
		r := z[i]/scale[i] - alpha*q[i]
		z[i] = r * scale[i]
		rr, rz = rr+r*r, rz+r*z[i]
	}
	return rr, rz
}

func updateDirection(x, p, z []float64, alpha, beta float64) {
	for i := range x {
		x[i] += alpha * p[i]
		p[i] = z[i] + beta*p[i]
	}
}

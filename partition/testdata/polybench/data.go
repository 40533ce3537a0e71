package main

import "math"

// Covariance centres the columns of the data, and finds their covariances.
//
// Try: m, n+2, matrix(n+2, m), matrix(m, m), vector(m)
// Time: 650, 650, 0
// Expect: broadcast
func Covariance(columns, samples int, data, cov [][]float64, mean []float64) {
	count := float64(samples)
	for j := 0; j < columns; j++ {
		mean[j] = 0
		for i := 0; i < samples; i++ {
			mean[j] += data[i][j]
		}
		mean[j] /= count
	}
	for i := 0; i < samples; i++ {
		for j := 0; j < columns; j++ {
			data[i][j] -= mean[j]
		}
	}
	for i := 0; i < columns; i++ {
		for j := i; j < columns; j++ {
			cov[i][j] = 0
			for k := 0; k < samples; k++ {
				cov[i][j] += data[k][i] * data[k][j]
			}
			cov[i][j] /= count - 1
			cov[j][i] = cov[i][j]
		}
	}
}

// Correlation standardises the columns of the data, and finds their correlations.
//
// Try: m+1, n+2, matrix(n+2, m+1), matrix(m+1, m+1), vector(m+1), vector(m+1)
// Time: 650, 650, 0
// Expect: broadcast
func Correlation(columns, samples int, data, corr [][]float64, mean, deviation []float64) {
	const least = 0.1
	count := float64(samples)
	for j := 0; j < columns; j++ {
		mean[j] = 0
		for i := 0; i < samples; i++ {
			mean[j] += data[i][j]
		}
		mean[j] /= count
	}
	for j := 0; j < columns; j++ {
		deviation[j] = 0
		for i := 0; i < samples; i++ {
			deviation[j] += (data[i][j] - mean[j]) * (data[i][j] - mean[j])
		}
		deviation[j] = math.Sqrt(deviation[j] / count)
		if deviation[j] <= least {
			deviation[j] = 1
		}
	}
	for i := 0; i < samples; i++ {
		for j := 0; j < columns; j++ {
			data[i][j] -= mean[j]
			data[i][j] /= math.Sqrt(count) * deviation[j]
		}
	}
	for i := 0; i < columns-1; i++ {
		corr[i][i] = 1
		for j := i + 1; j < columns; j++ {
			corr[i][j] = 0
			for k := 0; k < samples; k++ {
				corr[i][j] += data[k][i] * data[k][j]
			}
			corr[j][i] = corr[i][j]
		}
	}
	corr[columns-1][columns-1] = 1
}

// Deriche smooths an image by recursive filters, along its rows and then its columns.
//
// Try: n, m, float32(0.25), image(n, m), image(n, m), image(n, m), image(n, m)
// Time: 2500, 2500, 0
// Expect: redistribute
func Deriche(w, h int, alpha float32, in, out, forward, backward [][]float32) {
	decay := float32(math.Exp(float64(-alpha)))
	gain := (1 - decay) * (1 - decay) / (1 + 2*alpha*decay - float32(math.Exp(float64(2*alpha))))
	a1, a2, a3, a4 := gain, gain*decay*(alpha-1), gain*decay*(alpha+1), -gain*decay*decay
	b1, b2 := float32(math.Pow(2, float64(-alpha))), -decay*decay
	var x1, x2, y1, y2 float32
	for i := 0; i < w; i++ {
		x1, y1, y2 = 0, 0, 0
		for j := 0; j < h; j++ {
			forward[i][j] = a1*in[i][j] + a2*x1 + b1*y1 + b2*y2
			x1 = in[i][j]
			y2 = y1
			y1 = forward[i][j]
		}
	}
	for i := 0; i < w; i++ {
		x1, x2, y1, y2 = 0, 0, 0, 0
		for j := h - 1; j >= 0; j-- {
			backward[i][j] = a3*x1 + a4*x2 + b1*y1 + b2*y2
			x2 = x1
			x1 = in[i][j]
			y2 = y1
			y1 = backward[i][j]
		}
	}
	for i := 0; i < w; i++ {
		for j := 0; j < h; j++ {
			out[i][j] = forward[i][j] + backward[i][j]
		}
	}
	for j := 0; j < h; j++ {
		x1, y1, y2 = 0, 0, 0
		for i := 0; i < w; i++ {
			forward[i][j] = a1*out[i][j] + a2*x1 + b1*y1 + b2*y2
			x1 = out[i][j]
			y2 = y1
			y1 = forward[i][j]
		}
	}
	for j := 0; j < h; j++ {
		x1, x2, y1, y2 = 0, 0, 0, 0
		for i := w - 1; i >= 0; i-- {
			backward[i][j] = a3*x1 + a4*x2 + b1*y1 + b2*y2
			x2 = x1
			x1 = out[i][j]
			y2 = y1
			y1 = backward[i][j]
		}
	}
	for i := 0; i < w; i++ {
		for j := 0; j < h; j++ {
			out[i][j] = forward[i][j] + backward[i][j]
		}
	}
}

// FloydWarshall finds the shortest paths between all pairs.
//
// Try: n, table(n, n, 50)
// Time: 600, 0, 0
// Expect: broadcast
func FloydWarshall(n int, path [][]int) {
	for k := range n {
		for i := range n {
			for j := range n {
				path[i][j] = min(path[i][j], path[i][k]+path[k][j])
			}
		}
	}
}

func pairs(a, b int) int {
	if a+b == 3 {
		return 1
	}
	return 0
}

// Nussinov folds a sequence of bases.
//
// Try: n, indices(n, 4), table(n, n, 1)
// Time: 1000, 0, 0
// Expect: pipeline
func Nussinov(n int, bases []int, best [][]int) {
	for i := n - 1; i >= 0; i-- {
		for j := i + 1; j < n; j++ {
			if j-1 >= 0 {
				best[i][j] = max(best[i][j], best[i][j-1])
			}
			if i+1 < n {
				best[i][j] = max(best[i][j], best[i+1][j])
			}
			if j-1 >= 0 && i+1 < n {
				if i < j-1 {
					best[i][j] = max(best[i][j], best[i+1][j-1]+pairs(bases[i], bases[j]))
				} else {
					best[i][j] = max(best[i][j], best[i+1][j-1])
				}
			}
			for k := i + 1; k < j; k++ {
				best[i][j] = max(best[i][j], best[i][k]+best[k+1][j])
			}
		}
	}
}

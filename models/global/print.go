package global

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

const (
	printWhole = 1000 // elements
	printEdge  = 3    // indices at each end of a longer array's axes
)

// Print is [Fprint] to standard output.
//
// Collective.
func Print[T runtime.Element](a *runtime.Array[T]) error { return Fprint(os.Stdout, a) }

// Fprint writes the array to rank 0's w, in nested brackets with a row to a line.
// Of an array with more than 1,000 elements it gathers and shows only the first
// and last three indices of each axis.
//
// Collective.
func Fprint[T runtime.Element](w io.Writer, a *runtime.Array[T]) error {
	o := begin("Fprint", 0, nil).reads(subject, inner(a))
	return o.run(func() {
		shown := shownIndices(a.Shape(), a.Layout().Size())
		values := sample(a, shown)
		// Each value is zero on all ranks but one.
		collective.Check(mpi.Reduce(o.Comm(), raw.Cast[byte](values), mpi.Or, 0))
		var err error
		if o.Comm().Rank() == 0 {
			_, err = io.WriteString(w, format(values, shown))
		}
		o.Share(err)
	})
}

func shownIndices(shape []int, size int) [][]int {
	if size == 0 {
		return [][]int{nil}
	}
	shown := make([][]int, len(shape))
	for k, n := range shape {
		for i := 0; i < n; i++ {
			if size > printWhole && i == printEdge {
				i = max(i, n-printEdge)
			}
			shown[k] = append(shown[k], i)
		}
	}
	return shown
}

// sample returns the shown elements in row-major order, with zero for those that
// are another rank's to give.
func sample[T runtime.Element](a *runtime.Array[T], shown [][]int) []T {
	count := 1
	for _, indices := range shown {
		count *= len(indices)
	}
	values, part, index := make([]T, count), a.Part(), make([]int, len(shown))
	for n := range values {
		held := part.Replica() == 0
		for k, rest := len(shown)-1, n; k >= 0 && held; k, rest = k-1, rest/len(shown[k]) {
			index[k], held = part.Indices(k).Local(shown[k][rest%len(shown[k])])
		}
		if held {
			values[n] = inner(a).Peek().At(index...)
		}
	}
	return values
}

func format[T runtime.Element](values []T, shown [][]int) string {
	texts, width := make([]string, len(values)), 0
	for i, v := range values {
		texts[i] = fmt.Sprint(v)
		width = max(width, len(texts[i]))
	}
	var out strings.Builder
	var write func(axis int)
	write = func(axis int) {
		if axis == len(shown) {
			fmt.Fprintf(&out, "%*s", width, texts[0])
			texts = texts[1:]
			return
		}
		gap := " "
		if below := len(shown) - 1 - axis; below > 0 {
			gap = strings.Repeat("\n", below) + strings.Repeat(" ", axis+1)
		}
		out.WriteByte('[')
		for n, i := range shown[axis] {
			if n > 0 {
				out.WriteString(gap)
				if i > shown[axis][n-1]+1 {
					out.WriteString("..." + gap)
				}
			}
			write(axis + 1)
		}
		out.WriteByte(']')
	}
	write(0)
	return out.String() + "\n"
}

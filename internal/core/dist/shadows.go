package dist

import (
	"fmt"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/memory/kernel"
	"github.com/trine-hpc/trine/mpi"
)

// Shadows says what an array's shadow cells hold. It is alike on all ranks.
type Shadows uint8

// What shadows can hold.
const (
	Open       Shadows = iota // zeros, or deposits
	Filled                    // copies of elements
	LostInCall                // a procedure wrote to other shadows than the array's
	LostInMove                // they held deposits when the array moved
)

// MarkShadows records what the shadows hold.
func (a *Array[T]) MarkShadows(s Shadows) {
	a.shadows = s
	a.ForgetStale()
}

// FillMove sets m to the filling of a's shadows, and reports whether the kernels can do that.
func (a *Array[T]) FillMove(m *kernel.Move) bool {
	if !HasShadows(a.Layout()) || !a.view.Strided() {
		return false
	}
	for k := range a.layout.Axes() {
		if a.view.Axes() != a.layout.Axes() || a.view.Shadow(k) != a.layout.Shadow(k) {
			return false
		}
	}
	side := kernel.SideOf[T](&a.view)
	*m = kernel.Move{From: a.layout, Src: side, Dst: side, Element: raw.Name[T](), Size: raw.Size[T]()}
	return true
}

// Filled completes the move of FillMove, with zeros beyond the edges. Along the fastest axis those can cost
// more than the exchange, so they are written once for as long as nothing else could change them.
func (a *Array[T]) Filled() {
	a.MarkShadows(Filled)
	private := !a.lent && a.guard != nil && !a.guard.Shown.Load()
	if !private || !a.guard.EdgesClear {
		kernel.ClearEdges[T](&a.view, a.layout, a.team.Comm().Rank())
	}
	if private {
		a.guard.EdgesClear = true
	}
}

// Shadows returns what MarkShadows recorded.
func (a *Array[T]) Shadows() Shadows { return a.shadows }

// HoldsDeposits returns why adding the shadows to the elements would be wrong, if it would.
func (a *Array[T]) HoldsDeposits() error {
	const inProcedure = "if a procedure makes the deposits, give its argument the intent Accumulate, or an ACCUMULATE line, and drop AddShadows"
	switch a.shadows {
	case Filled:
		return fmt.Errorf("the shadows of %s were filled with copies of its elements, which would now count twice; "+
			"call ClearShadows before depositing by hand; %s", a.Describe(), inProcedure)
	case LostInCall:
		return fmt.Errorf("%s was passed to a procedure with another mapping, so what that left in the shadows is lost; %s; "+
			"call ClearShadows before depositing by hand", a.Describe(), inProcedure)
	case LostInMove:
		return fmt.Errorf("the deposits in the shadows of %s were lost when it was remapped or the job was resized; "+
			"call AddShadows before that, or ClearShadows before depositing again", a.Describe())
	}
	return nil
}

// shadowsAfterMove returns the state of the empty shadows that a move gives the array,
// which is nil on a rank outside its team. Collective over t.
func (a *Array[T]) shadowsAfterMove(t *team.Team) (Shadows, error) {
	var zero T
	state := []uint8{uint8(Open)}
	switch {
	case a == nil || !HasShadows(a.layout) || a.shadows == Filled:
	case a.shadows != Open:
		state[0] = uint8(a.shadows)
	case a.view.Size() > 0:
		eachShadow(a.Part(), make([]int, 0, a.layout.Axes()), false, func(index []int) {
			if a.view.Data()[a.view.Offset(index...)] != zero {
				state[0] = uint8(LostInMove)
			}
		})
	}
	err := mpi.Allreduce(t.Comm(), state, mpi.Max)
	return Shadows(state[0]), err
}

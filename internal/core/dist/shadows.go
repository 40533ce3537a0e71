package dist

import (
	"fmt"

	"github.com/trine-hpc/trine/internal/core/team"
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

package dist

import (
	"errors"

	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/redistribute"
	"github.com/trine-hpc/trine/storage"
)

var errLeftBehind = errors.New("the array is from before the job was resized; " +
	"keep it in the state, and use only the state of the next call")

// A Record is what ranks that have never seen an array or template need to make
// its like.
type Record struct {
	Number     int
	Mapping    string
	Shape      []int
	Filled     bool               // its shadows hold copies
	Root       int                // the number of what it follows, or 0
	Subscripts []layout.Subscript // into that
}

// RecordOf describes a, or says why it cannot leave t.
func RecordOf(a Movable, t *team.Team) (Record, error) {
	if err := a.Usable(t); err != nil {
		return Record{}, err
	}
	if err := a.immovable(); err != nil {
		return Record{}, errors.New("it is a section, is native code's memory, or is lent to a running procedure; keep a whole array of your own instead, and resize between calls")
	}
	r := Record{Number: a.Number(), Mapping: a.Layout().Mapping().String(), Shape: a.Layout().Shape(), Filled: a.Shadows() == Filled}
	if n, _ := a.alignmentNode(); n.root != nil {
		r.Root, r.Subscripts = n.root.number, n.class.subscripts
	}
	return r, nil
}

// Follow records that a, which already lies as the subscripts say, is aligned with root.
func Follow(a, root Movable, subscripts []layout.Subscript) {
	n, _ := a.alignmentNode()
	target, _ := root.alignmentNode()
	n.follow(target.own, subscripts)
}

// Migrate moves src to dst and frees it. The layouts are theirs as over sees them,
// and either array is nil on a rank outside its team. Collective over over.
func Migrate[T storage.Element](over *team.Team, dst *Array[T], to *layout.Layout, src *Array[T], from *layout.Layout, fill bool) error {
	var target, source storage.View[T]
	if dst != nil {
		target = dst.view
	}
	if src != nil {
		source = src.view
		defer src.Free()
	}
	if err := redistribute.Copy(over.Mover(), target, to, source, from); err != nil {
		return err
	}
	shadows, err := src.shadowsAfterMove(over)
	if err != nil || dst == nil {
		return err
	}
	if dst.shadows = shadows; !fill {
		return nil
	}
	dst.shadows = Filled
	return redistribute.FillShadows(dst.team.Mover(), target, dst.layout)
}

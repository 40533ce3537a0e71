package hpf

// A placement is what the mapping lines say of an array or a template. At most one
// of distribution, alignment and inherit is set.
type placement struct {
	at           Pos // of the line that sets one of them
	distribution *distribution
	alignment    *alignment
	inherit      bool
	shadows      []width
	periodic     []int
	serial       bool
}

func (p *placement) mapped() bool { return p.distribution != nil || p.alignment != nil || p.inherit }

// A space is a template or a processor arrangement.
type space struct {
	name       token
	dims       []Dim
	processors bool
	placement  placement
}

type distribution struct {
	formats []format // nil for BLOCK on every axis
	onto    token    // an endToken if there is no ONTO
	grid    *space   // what onto names
	section []subscript
}

type format struct {
	at     Pos
	name   string // "*", "BLOCK", "CYCLIC", "GEN_BLOCK" or "INDIRECT"
	values []Expr // the block size, or the list
	vector *Arg   // in place of the list
}

// A subscript is "*", one index, or a triplet whose missing parts are nil.
type subscript struct {
	at                 Pos
	star, triplet      bool
	index              Expr
	lower, upper, step Expr
	axis               int // of the aligned array, which it follows; or -1
}

type alignment struct {
	source     []token // ":", "*" or a dummy for each axis; nil for all ":"
	target     token
	subscripts []subscript // nil for all ":", until they are checked
	array      *Arg        // what target names,
	template   *space      // or this
}

// A width is the shadow of one axis.
type width struct{ low, high Expr }

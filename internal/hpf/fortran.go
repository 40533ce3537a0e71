package hpf

import "strconv"

// Fortran90 returns a bound as source for a unit that does not know the interface's named constants.
func Fortran90(e Expr) string { return withValues(e).String() }

func withValues(e Expr) Expr {
	switch e := e.(type) {
	case *literal:
		if e.value.Type.isInteger() && e.value.Int < 0 {
			return &negation{e.at, &literal{e.at, strconv.Itoa(-e.value.Int), e.value}}
		} else if e.value.Type.isInteger() {
			return &literal{e.at, strconv.Itoa(e.value.Int), e.value}
		}
	case *negation:
		return &negation{e.at, withValues(e.x)}
	case *binary:
		with := *e
		with.x, with.y = withValues(e.x), withValues(e.y)
		return &with
	case *intrinsic:
		with := &intrinsic{at: e.at, name: e.name}
		for _, arg := range e.args {
			with.args = append(with.args, withValues(arg))
		}
		return with
	}
	return e
}

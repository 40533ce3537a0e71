package hpf

import "strings"

// callbacks reads a nested INTERFACE block.
func (p *parser) callbacks() {
	if p.callback {
		fail(p.peek().at, "a callback cannot take a procedure; wrap the routine in one whose callback takes only numbers and logicals")
	}
	p.block(func() {
		r := p.body(p.scope)
		name := token{kind: nameToken, text: r.Name, key: strings.ToUpper(r.Name), at: r.Pos}
		a := p.arg(name)
		p.setType(a, typeSpec{Type: Procedure}, r.Pos)
		a.Callback = r
	})
}

func (s *scope) checkCallbackArg(a *Arg) {
	if a.Type == Character {
		fail(a.Pos, "a callback cannot take a string; wrap the routine in one whose callback takes only numbers and logicals")
	} else if a.Derived != nil || a.IsDynamic() || a.IsMade() {
		fail(a.Pos, "a callback takes and returns only numbers and logicals; wrap the routine in one whose callback does")
	} else if a.Optional {
		fail(s.notes[a].attributes["OPTIONAL"], "a callback's arguments cannot be OPTIONAL; drop it")
	}
	s.needExtents(a, len(a.Dims), "a callback's array")
}

package hpf

// pairsDirective reads the rest of a PAIRS line.
func (p *parser) pairsDirective(form string) {
	p.names(form, func(name token) {
		p.arg(name)
		p.entries = append(p.entries, entry{name, &clauses{pairs: true}})
	})
}

// checkPairs makes an array complex, if the interface has it as the routine does. It follows all expressions.
func (c *checker) checkPairs(e entry) {
	a := c.args[e.name.key]
	switch {
	case !e.pairs || a.placement.pairs:
		return
	case a.Dims == nil || !a.Type.isComplex() && !a.Type.isReal():
		fail(e.name.at, "PAIRS is for an array of complex numbers; declare %v one, as in COMPLEX(8) :: %s(n), or take it off this line", e.name, a.Name)
	case a.IsDynamic() || a.IsResult:
		fail(e.name.at, "the routine chooses the memory of %v, so its reals cannot be paired; declare it REAL, and take it off this line", e.name)
	case a.Role != Given && a.Type.isReal():
		fail(e.name.at, "%v is named by %s; declare it COMPLEX, with half as many elements, or take it off this line", e.name, a.directive())
	}
	if a.placement.pairs = true; a.Type.isComplex() {
		return
	}
	// Nothing must be left that could count either reals or pairs, unless the declared extent would show which was meant.
	k, paired := a.PairedAxis(), map[Type]Type{Real32: Complex64, Real64: Complex128}[a.Type]
	d, p := &a.Dims[k], &a.placement
	unclear := d.Lower != nil || p.window != nil || p.shadows != nil || p.alignment != nil || len(a.Dims) > 1 && d.Upper != nil && d.Upper.String() == "2" ||
		p.distribution != nil && (p.distribution.formats[k].values != nil || p.distribution.formats[k].vector != nil)
	for _, q := range c.asked {
		unclear = unclear || q.Array == a && (q.Axis == k || q.Axis < 0) && (d.Upper == nil || q.Name != "SIZE")
	}
	for _, other := range c.entries {
		unclear = unclear || other.alignment != nil && other.alignment.target.key == e.name.key
	}
	if unclear {
		fail(e.name.at, "%v is declared as reals, so its indices and sizes might count those or their pairs; declare it %v, and count complex numbers throughout", e.name, paired)
	}
	if a.Type = paired; d.Upper != nil {
		at := d.Upper.Pos()
		d.Upper = &binary{at, at, '/', d.Upper, &literal{at, "2", Value{Type: Int64, Int: 2}}}
	}
}

// IsPairs reports whether a is a complex array that the routine takes as twice as many reals.
func (a *Arg) IsPairs() bool { return a.placement.pairs }

// PairedAxis returns the axis that is fastest in memory, along which PAIRS doubles the extent.
func (a *Arg) PairedAxis() int {
	if a.RowMajor {
		return len(a.Dims) - 1
	}
	return 0
}

// NativeType returns the type that the routine declares.
func (a *Arg) NativeType() Type {
	switch {
	case !a.IsPairs():
		return a.Type
	case a.Type == Complex64:
		return Real32
	}
	return Real64
}

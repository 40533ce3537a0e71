package hpf

import "math"

// check enforces the rules of a body that has been read to its END.
func (s *scope) check() {
	all := s.routine.All()
	for _, a := range all {
		if a.Particles != nil {
			s.checkParticles(a)
		}
	}
	for _, a := range all {
		s.checkDeclaration(a)
		s.checkStatus(a)
		s.checkRole(a)
		s.checkReduce(a)
		s.checkAccumulate(a)
	}
	c := newChecker(s)
	for _, a := range all {
		if a.IsList() && a.Role == Given && !a.IsResult && !s.callback {
			c.checkList(a)
		} else if a.Particles != nil {
			for _, e := range (&Arg{Dims: []Dim{a.LastDim}}).bounds() {
				c.integer(e)
			}
		}
	}
	for _, a := range all {
		if a.Role == Supplied && a.Type != Procedure {
			c.checkSupply(a)
		}
		a.placement.serial = s.routine.Serial && a.Role == Given
		if a.Role != Given || a.IsResult {
			c.extents(a, a.Pos)
			continue
		}
		for _, e := range a.bounds() {
			c.global(e, "the shape of "+a.Name+" is global")
		}
	}
	c.checkMappings()
	for _, a := range all {
		a.checkMapped()
	}
}

func newChecker(s *scope) *checker {
	return &checker{scope: s, known: map[Expr]exprInfo{}, visiting: map[*Arg]bool{}}
}

// bounds returns the expressions in a's declaration.
func (a *Arg) bounds() (bounds []Expr) {
	for _, d := range a.Dims {
		for _, e := range [...]Expr{d.Lower, d.Upper} {
			if e != nil {
				bounds = append(bounds, e)
			}
		}
	}
	return bounds
}

func (s *scope) checkDeclaration(a *Arg) {
	r, n := s.routine, s.notes[a]
	_, hasIntent := n.attributes["INTENT"]
	switch {
	case a.Type == 0 && a == r.Result:
		fail(a.Pos, "the result %q has no type; declare it, as in REAL(8) :: %[1]s", a.Name)
	case a.Type == 0:
		fail(a.Pos, "%q has no type; declare it, as in INTEGER, INTENT(IN) :: %[1]s", a.Name)
	case a.Type == Procedure:
		s.checkProcedure(a)
	case a.ByValue && (a.Dims != nil || a.Type == Character):
		fail(n.attributes["VALUE"], "arrays and strings such as %q are passed by address; write INTENT(IN) in place of VALUE", a.Name)
	case a.ByValue && hasIntent && a.Intent != In:
		fail(n.attributes["VALUE"], "%q is passed by VALUE, so it cannot be %v; drop VALUE, or write INTENT(IN)", a.Name, a.Intent)
	case a.ByValue && r.Language == F77:
		fail(n.attributes["VALUE"], "F77 kinds pass everything by reference; drop VALUE, or use FORTRAN_LOCAL or FORTRAN_SERIAL")
	case a.ByValue:
		a.Intent = In
	case a.Intent == 0 && a.Pointer: // as in the source, where it is usual
		a.Intent = InOut
	case a.Intent == 0:
		fail(a.Pos, "%q has no intent; add INTENT(IN), INTENT(OUT) or INTENT(INOUT)", a.Name)
	}
	if r.Language == C && a.Intent == In && a.Dims == nil && a.Type != Character && a.Type != Procedure && (a.Derived == nil || a.Derived.IsAddress()) {
		a.ByValue = true
	}
	a.RowMajor = r.Language == C && a.Dims != nil
	a.Descriptor = r.Language == Fortran && n.shape.colons > 0 && !a.IsDynamic() && !a.IsResult
	s.checkModern(a)
	switch {
	case a.Optional && a.ByValue && a.Derived == nil:
		fail(n.attributes["OPTIONAL"], "%q is passed by value, so no null pointer can say that it is absent; drop OPTIONAL, or pass it by reference", a.Name)
	case a.Contiguous && !a.Descriptor && !a.Pointer:
		fail(n.attributes["CONTIGUOUS"], "%q is not an assumed-shape array of a FORTRAN kind, so it is contiguous anyway; drop CONTIGUOUS", a.Name)
	case a.Descriptor && n.shape.colons < len(a.Dims):
		fail(a.Pos, `%q mixes ":" with other extents; write ":" on every axis or on none, as the routine does`, a.Name)
	}
	if s.callback {
		s.checkCallbackArg(a)
	}
}

// needExtents refuses ":" and "*" on the first n axes.
func (s *scope) needExtents(a *Arg, n int, what string) {
	for k, d := range a.Dims[:n] {
		if d.Upper == nil {
			fail(s.notes[a].shape.starts[k], "%q is %s, so nothing else gives its extent %d; write it as an expression, such as n", a.Name, what, k+1)
		}
	}
}

func (s *scope) checkRole(a *Arg) {
	at := s.notes[a].role
	switch {
	case a.Role == Given, a.Particles != nil, a.Role == Supplied && a.Type == Procedure:
	case a.Type == Procedure:
		fail(at, "%q is a procedure, which the caller passes; take it off the %s line", a.Name, a.directive())
	case a == s.routine.Result && a.Role != Status:
		fail(at, "%q is the function's result; take it off the %s line", a.Name, a.directive())
	case a.Role == Supplied && a.Intent != In && (a.Intent == Out || a.Dims != nil || a.Type == Character):
		fail(at, "SUPPLY is for inputs, but %q is %v; declare it INTENT(IN)", a.Name, a.Intent)
	case a.Role == Supplied && a.Derived != nil:
		fail(at, "%q is %s, which no expression gives; let the caller pass it", a.Name, a.Spelling())
	case a.Dims != nil && (a.IsDynamic() || a.IsList() && a.Role == Supplied):
		fail(at, "the routine may allocate %q, or it is not an array of numbers; take it off the %s line", a.Name, a.directive())
	case a.Role == Scratch:
		s.needExtents(a, len(a.Dims), "SCRATCH")
	case a.Role == Private && a.Dims != nil:
		s.needExtents(a, len(a.Dims)-1, "PRIVATE")
	}
}

func (s *scope) checkReduce(a *Arg) {
	at := s.notes[a].reduce
	switch {
	case a.Reduce == "":
	case s.routine.Serial && s.routine.Each == nil && !s.routine.Elemental:
		fail(at, "a SERIAL routine runs on one rank, so there is nothing to combine; drop REDUCE")
	case a.Role != Given:
		fail(at, "%q is named by %s, which hides it from the caller; give each argument one role", a.Name, a.directive())
	case a.Dims != nil || a.Intent != Out || !a.Type.isNumber() && !a.Type.isLogical():
		fail(at, "REDUCE is for scalar outputs; declare %q a scalar with INTENT(OUT), or drop REDUCE", a.Name)
	case a.Type.isLogical() && a.Reduce != "AND" && a.Reduce != "OR":
		fail(at, "%s cannot combine the LOGICAL %q; use AND or OR", a.Reduce, a.Name)
	case a.Type.isComplex() && a.Reduce != "SUM":
		fail(at, "%s cannot combine the COMPLEX %q; use SUM", a.Reduce, a.Name)
	case a.Type.isNumber() && (a.Reduce == "AND" || a.Reduce == "OR"):
		fail(at, "%s cannot combine the %v %q; use SUM, MAX or MIN", a.Reduce, a.Type, a.Name)
	}
}

func (s *scope) checkAccumulate(a *Arg) {
	at := s.notes[a].accumulate
	switch {
	case !a.Accumulate:
	case a.Role != Given:
		fail(at, "%q is named by %s; give each argument one role", a.Name, a.directive())
	case a.Dims == nil:
		fail(at, "ACCUMULATE is for arrays, but %q is not one; for a scalar with INTENT(OUT), write REDUCE(SUM) %[1]s", a.Name)
	case !a.Type.isNumber():
		fail(at, "ACCUMULATE cannot add the %s %q; count in an INTEGER array", a.Type.family(), a.Name)
	case a.IsMade():
		fail(at, "the routine makes %q anew, so it cannot start from zeros; drop ACCUMULATE", a.Name)
	case a.Intent == In:
		fail(at, "ACCUMULATE is for arrays that the routine writes; declare %q INTENT(INOUT)", a.Name)
	default:
		a.Intent = InOut // the routine may read the zeros that it gets
	}
}

// isStandalone reports whether a is supplied with an inquiry that expressions cannot use.
func (a *Arg) isStandalone() bool { return inquiries[a.Inquiry()].alone }

func (c *checker) checkSupply(a *Arg) {
	at := a.Supply.Pos()
	if a.isStandalone() {
		c.checkStandalone(a, a.Supply.(*Inquiry))
		return
	} else if a.Dims != nil {
		fail(at, "the array %q can be supplied only with DESCRIPTOR or GLOBAL_INDICES; let the caller pass it, or make it SCRATCH", a.Name)
	}
	f := c.supply(a, at)
	fits := f.typ.family() == a.Type.family() || a.Type.isReal() && f.typ.isInteger() || a.Type.isComplex() && f.typ.isNumber()
	if !fits {
		fail(at, "%q is %s, but %s is %s; supply a value of its type", a.Name, a.Type.family(), brief(a.Supply), f.typ.family())
	}
	v := f.value
	if a.Type == Int32 && v.Int != int(int32(v.Int)) ||
		(a.Type == Real32 || a.Type == Complex64) && math.IsInf(float64(float32(max(math.Abs(real(v.Complex)), math.Abs(imag(v.Complex))))), 0) {
		fail(at, "%s does not fit in the %v %q; supply a smaller value", brief(a.Supply), a.Type, a.Name)
	}
}

func (c *checker) checkStandalone(a *Arg, q *Inquiry) {
	c.checkInquiry(q)
	vector := q.Name == "DESCRIPTOR" || q.Name == "GLOBAL_INDICES"
	typed := a.Type == Int32 || a.Type == Int64 && q.Name == "GLOBAL_INDICES"
	switch {
	case c.routine.Serial && (q.Name == "COMM" || q.Name == "DESCRIPTOR"):
		fail(q.At, "a SERIAL routine runs on one rank, so it has no %s; use %v_LOCAL", q.Name, c.routine.Language)
	case vector && (!typed || len(a.Dims) != 1):
		fail(q.At, "%v is a vector of INTEGER; declare INTEGER, INTENT(IN) :: %s(*)", q, a.Name)
	case !vector && (!typed || a.Dims != nil):
		fail(q.At, "%v is a default INTEGER scalar; declare INTEGER, INTENT(IN) :: %s", q, a.Name)
	case q.Name == "DESCRIPTOR" && len(q.Array.Dims) > 2:
		fail(q.At, "ScaLAPACK describes vectors and matrices, but %q has %d axes; use HANDLE(%[1]s)", q.Array.Name, len(q.Array.Dims))
	}
}

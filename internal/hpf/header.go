package hpf

import (
	"cmp"
	"regexp"
	"strings"
)

const (
	headerForm = "EXTRINSIC(F77_LOCAL) SUBROUTINE name(a, b)"
	kindsForm  = "F77_LOCAL, F77_SERIAL, FORTRAN_LOCAL, FORTRAN_SERIAL, C_LOCAL or C_SERIAL"
	longForm   = "EXTRINSIC(LANGUAGE='F77', MODEL='LOCAL', EXTERNAL_NAME='name')"
)

var (
	languages  = map[string]Language{"F77": F77, "FORTRAN": Fortran, "C": C}
	identifier = regexp.MustCompile(`^[A-Za-z_]\w*(::[A-Za-z_]\w*)*$`) // C++ has namespaces
)

// header reads a SUBROUTINE or FUNCTION statement.
func (p *parser) header(host *scope) {
	r, start := p.routine, p.peek().at
	p.prefixes()
	function := p.accept("FUNCTION")
	r.Program = !function && host == nil && p.resultType == nil && p.accept("PROGRAM")
	if !function && !r.Program && (p.resultType != nil || !p.accept("SUBROUTINE")) {
		if p.resultType != nil {
			p.unexpected("FUNCTION", "a type only before FUNCTION, or in a routine's body")
		}
		p.unexpected("SUBROUTINE or FUNCTION", headerForm+", or END INTERFACE")
	}
	name := p.word(headerForm)
	r.Name, r.Pos = name.text, name.at
	switch {
	case host == nil && r.Language == 0:
		fail(start, "%v has no kind; start the line with EXTRINSIC(kind), where kind is %s", name, kindsForm)
	case host != nil && r.Language != 0 && r.Language != host.routine.Language:
		fail(start, "a callback has its host's language, %v; drop its EXTRINSIC", host.routine.Language)
	case host != nil:
		r.Language, r.Serial = host.routine.Language, host.routine.Serial
	}
	if r.Program {
		p.finish("only the name after PROGRAM")
	}
	if p.accept("(") && !p.accept(")") {
		p.list(func() {
			if p.sees("*") {
				fail(p.peek().at, "alternate returns cannot be called; wrap the routine in one that sets an INTEGER, and name that in STATUS")
			}
			r.Args = append(r.Args, p.newArg(p.word(headerForm)))
			if len(r.Args) > maxArgs {
				fail(r.Args[maxArgs].Pos, "this is argument %d; wrap the routine in one with at most %d", maxArgs+1, maxArgs)
			}
		})
		p.expect(")", headerForm)
	}
	if result := p.suffixes(name, function); function {
		r.Result = p.newArg(result)
		r.Result.IsResult, r.Result.Intent = true, Out
	}
	if r.Language != C && strings.Contains(r.External, ":") {
		fail(start, "only C++ has names such as %q; write the name alone, and its module in a !TRINE$ MODULE line", r.External)
	}
	if r.Language != C && !r.BindC || r.Program {
		r.External = strings.ToLower(cmp.Or(r.External, r.Name))
	} else if r.External == "" && r.BindC {
		r.External = strings.ToLower(r.Name)
	} else if r.External == "" {
		r.External = r.Name
	}
}

func (p *parser) newArg(name token) *Arg {
	if p.args[name.key] != nil {
		fail(name.at, "%v names two of the arguments and result; rename one", name)
	}
	a := &Arg{Name: name.text, Pos: name.at, Index: len(p.routine.Args)}
	p.args[name.key], p.notes[a] = a, &note{attributes: map[string]Pos{}}
	return a
}

// prefixes reads what stands before SUBROUTINE or FUNCTION.
func (p *parser) prefixes() {
	for {
		switch {
		case p.routine.Language == 0 && p.accept("EXTRINSIC"):
			p.extrinsic()
		case p.accept("ELEMENTAL"):
			p.routine.Elemental = true
		case p.accept("PURE") || p.accept("IMPURE") || p.accept("RECURSIVE"):
		case p.resultType == nil && p.seesType():
			p.resultType = p.tokens
			p.skipType()
		default:
			return
		}
	}
}

// typeResult reads the type before FUNCTION, once the body's USE statements are known.
func (p *parser) typeResult() {
	if result := p.routine.Result; p.resultType != nil {
		p.tokens = p.resultType
		spec := p.typeSpec()
		if spec.Type == 0 {
			p.unexpected("a type", "DOUBLE PRECISION FUNCTION f(x)")
		} else if result.Type != 0 {
			fail(result.Pos, "%q has a type already, from line %d; keep one", result.Name, p.routine.Pos.Line)
		}
		p.setType(result, spec, result.Pos)
	}
}

func (p *parser) extrinsic() {
	p.expect("(", headerForm)
	at := p.peek().at
	var language, model string
	if p.seesKeyword() || p.peek().kind == stringToken {
		language, model = p.longKind()
	} else {
		language, model, _ = strings.Cut(p.word(headerForm).key, "_")
	}
	p.routine.Language, p.routine.Serial = languages[language], model == "SERIAL"
	if p.routine.Language == 0 || model != "LOCAL" && model != "SERIAL" {
		fail(at, "this is not a kind that can be called; use %s", kindsForm)
	}
	p.expect(")", headerForm)
}

func (p *parser) longKind() (language, model string) {
	keys, given := []string{"LANGUAGE", "MODEL", "EXTERNAL_NAME"}, map[string]bool{}
	at := p.peek().at
	p.list(func() {
		start, key := p.peek(), keys[min(len(given), len(keys)-1)]
		if p.seesKeyword() {
			key = p.take().key
			p.take()
		}
		if given[key] {
			fail(start.at, "%s is given twice; keep one", key)
		}
		given[key] = true
		if p.peek().kind != stringToken {
			p.unexpected("a string", longForm)
		}
		switch value := p.take(); key {
		case "LANGUAGE":
			language = strings.ToUpper(strings.TrimSpace(value.text))
		case "MODEL":
			model = strings.ToUpper(strings.TrimSpace(value.text))
		case "EXTERNAL_NAME":
			p.external(value)
		default:
			fail(start.at, "EXTRINSIC has no %s; write %s", key, longForm)
		}
	})
	if !given["LANGUAGE"] || !given["MODEL"] {
		fail(at, "EXTRINSIC needs both a LANGUAGE and a MODEL; write %s", longForm)
	}
	return language, model
}

func (p *parser) external(t token) {
	name := strings.TrimSpace(t.text)
	if len(name) > maxName || !identifier.MatchString(name) {
		fail(t.at, "%v cannot name a native routine; use at most %d letters, digits and underscores, and no digit first", t, maxName)
	}
	if old := p.routine.External; old != "" && old != name {
		fail(t.at, "EXTERNAL_NAME has named the routine %q already; keep one of the names", old)
	}
	p.routine.External = name
}

// suffixes reads RESULT and BIND, and returns the name of a function's result.
func (p *parser) suffixes(result token, function bool) token {
	const resultForm, bindForm = "RESULT(name)", "BIND(C) or BIND(C, NAME='name')"
	for named, bound := false, false; ; {
		at := p.peek().at
		switch {
		case function && !named && p.accept("RESULT"):
			p.expect("(", resultForm)
			result, named = p.word(resultForm), true
			p.expect(")", resultForm)
		case !bound && p.accept("BIND"):
			if p.routine.Language == F77 {
				fail(at, "an F77 kind cannot have BIND(C); use FORTRAN_LOCAL or FORTRAN_SERIAL")
			}
			p.expect("(", bindForm)
			p.expect("C", bindForm)
			if p.accept(",", "NAME", "=") {
				if p.peek().kind != stringToken {
					p.unexpected("a string", bindForm)
				}
				p.external(p.take())
			}
			p.expect(")", bindForm)
			bound, p.routine.BindC = true, p.routine.Language == Fortran
		default:
			p.finish("only BIND(C), or a function's RESULT(name), after the argument list")
			return result
		}
	}
}

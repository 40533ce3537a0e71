package hpf

import (
	"fmt"
	"math"
	"strings"
)

// A Condition says which values of a STATUS argument mean failure: those outside a range, or those inside it.
type Condition struct {
	Low, High int
	Inside    bool
	Message   *Arg // the text that says why, or nil

	text string
}

// Fails reports whether a value means failure.
func (c *Condition) Fails(n int) bool { return (c.Low <= n && n <= c.High) == c.Inside }

// String returns such as "< 0" or "is not zero".
func (c *Condition) String() string { return c.text }

const statusForm = "STATUS info, STATUS istate < 0, STATUS info /= 1:4 or STATUS errflg, MESSAGE errmsg"

// statusLine reads what follows STATUS.
func (p *parser) statusLine() {
	var last *Arg
	p.names(statusForm, func(name token) {
		if name.key == "MESSAGE" && last != nil && p.peek().kind == nameToken {
			last.Status.Message = p.setRole(p.take(), Message)
			return
		}
		if last = p.arg(name); last.Status != nil {
			fail(name.at, "%v is named by STATUS on line %d already; give each argument one role", name, p.notes[last].status.Line)
		}
		last.Status, p.notes[last].status = p.condition(), name.at
	})
}

var relations = map[string]string{"LT": "<", "LE": "<=", "GT": ">", "GE": ">=", "EQ": "==", "NE": "/="}

func (p *parser) condition() *Condition {
	at, op := p.peek().at, ""
	if p.accept(".") {
		op = relations[p.take().key]
		if !p.accept(".") && strings.HasPrefix(p.peek().key, ".") { // ".LT.0" ends in the number ".0"
			p.tokens[0].key, p.tokens[0].text = p.tokens[0].key[1:], p.tokens[0].text[1:]
		}
	} else if p.peek().kind != markToken || p.sees(",") {
		return &Condition{}
	}
	for p.sees("<") || p.sees(">") || p.sees("/") || p.sees("=") {
		op += p.take().key
	}
	bound := func() int {
		at, v := p.peek().at, p.constantExpression()
		if !v.Type.isInteger() || v.Int == math.MinInt || v.Int == math.MaxInt {
			fail(at, "a STATUS is compared with an integer; write %s", statusForm)
		}
		return v.Int
	}
	n := bound()
	c := &Condition{Low: n, High: n, Inside: op != "/=", text: fmt.Sprint(op, " ", n)}
	switch op {
	case "<":
		c.Low, c.High = math.MinInt, n-1
	case "<=":
		c.Low = math.MinInt
	case ">":
		c.Low, c.High = n+1, math.MaxInt
	case ">=":
		c.High = math.MaxInt
	case "==", "/=":
		if p.accept(":") {
			c.High = bound()
			c.text += fmt.Sprint(":", c.High)
		}
	default:
		fail(at, "this is not one of the comparisons < <= > >= == /=; write %s", statusForm)
	}
	if c.High < c.Low {
		fail(at, "the range is empty; write its lower end first, as in /= 1:4")
	}
	return c
}

// checkStatus hides a STATUS argument from the caller, unless it is also an input, as ODEPACK's istate is.
func (s *scope) checkStatus(a *Arg) {
	n := s.notes[a]
	switch {
	case a.Role == Message && (a.Type != Character || a.Dims != nil || a.Intent == In):
		fail(n.role, "MESSAGE needs a string that the routine sets; declare it CHARACTER(*), INTENT(OUT) :: %s", a.Name)
	case a.Status == nil:
		return
	case !a.Type.isInteger() || a.Dims != nil || a.Intent == In || a.IsComm:
		fail(n.status, "STATUS needs an integer scalar that the routine sets; declare it INTEGER, INTENT(OUT) :: %s", a.Name)
	case a.Role == Given && (a.Intent == Out || a.Status.text == ""):
		a.Role, n.role = Status, n.status
	case a.Role != Given && (a.Intent != InOut || a.Role == Scratch):
		fail(n.status, "%q is named by %s on line %d already; give each argument one role", a.Name, a.directive(), n.role.Line)
	}
	if a.Status != nil && a.Status.text == "" {
		a.Status.text = "is not zero"
	}
}

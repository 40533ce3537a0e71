package debuginfo

import (
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/trine-hpc/trine/internal/native/fsource"
)

// readMacros returns each text that -g3 recorded for each macro without arguments. It stops at an entry that GCC does not write.
func readMacros(section, texts []byte) map[string][]string {
	const end, define, undef, startFile, endFile, defineStrp, undefStrp, include = 0, 1, 2, 3, 4, 5, 6, 7 // DW_MACRO codes
	const wideOffsets, hasLineOffset = 1, 2
	macros := map[string][]string{}
	add := func(definition string) {
		if name, text, _ := strings.Cut(definition, " "); !strings.Contains(name, "(") && !slices.Contains(macros[name], text) {
			macros[name] = append(macros[name], text)
		}
	}
	for c := Cursor(section); len(c) > 0; {
		c.Take(2) // the version
		flags, offsetSize := c.Byte(), uint64(4)
		if flags&wideOffsets != 0 {
			offsetSize = 8
		}
		if flags&hasLineOffset != 0 {
			c.Take(offsetSize)
		}
		for code := c.Byte(); code != end; code = c.Byte() {
			switch code {
			case define, undef:
				c.LEB()
				if text := c.text(); code == define {
					add(text)
				}
			case defineStrp, undefStrp:
				c.LEB()
				at := Cursor(texts)
				if at.Take(c.Word(offsetSize)); code == defineStrp {
					add(at.text())
				}
			case startFile:
				c.LEB()
				c.LEB()
			case endFile:
			case include: // another list of this section
				c.Take(offsetSize)
			default:
				return macros
			}
		}
	}
	return macros
}

var (
	longSuffix = regexp.MustCompile(`\b(\d\w*?)[lL]{1,2}\b`)
	unsigned   = regexp.MustCompile(`\b(\d\w*?)(?:[uU][lL]{0,2}|[lL]{1,2}[uU])\b`)
)

// evaluate returns the value of a macro that is a real number or arithmetic on integers, or nil. Such C is also Go.
// Within another macro it has a value only if it is one term, since its text stands there without brackets.
func evaluate(text string, within bool, lookUp func(name string) *fsource.Parameter) *fsource.Parameter {
	signed := unsigned.ReplaceAllString(text, "$1")
	if signed != text && strings.Contains(text, "-") { // which would wrap round
		return nil
	}
	parsed, err := parser.ParseExpr(longSuffix.ReplaceAllString(signed, "$1"))
	if _, isOpen := parsed.(*ast.BinaryExpr); err != nil || within && isOpen {
		return nil
	}
	value := fold(parsed, lookUp)
	if value.Kind() == constant.Float {
		x, _ := constant.Float64Val(value)
		return float(x)
	} else if n, exact := constant.Int64Val(value); exact {
		return integer(n)
	}
	return nil
}

// operators are those that mean the same in C, with the one that makes package constant do so.
var operators = map[token.Token]token.Token{
	token.ADD: token.ADD, token.SUB: token.SUB, token.MUL: token.MUL, token.QUO: token.QUO_ASSIGN, token.REM: token.REM,
	token.SHL: token.SHL, token.SHR: token.SHR, token.AND: token.AND, token.OR: token.OR,
}

func fold(e ast.Expr, lookUp func(name string) *fsource.Parameter) constant.Value {
	switch e := e.(type) {
	case *ast.ParenExpr:
		return fold(e.X, lookUp)
	case *ast.BasicLit:
		if e.Kind == token.INT || e.Kind == token.FLOAT {
			return constant.MakeFromLiteral(e.Value, e.Kind, 0)
		}
	case *ast.Ident:
		if p := lookUp(e.Name); p != nil && p.Type.Base == "INTEGER" {
			n, _ := strconv.ParseInt(p.Value, 10, 64) // it was written so
			return constant.MakeInt64(n)
		}
	case *ast.UnaryExpr:
		if e.Op == token.SUB || e.Op == token.ADD {
			return constant.UnaryOp(e.Op, fold(e.X, lookUp), 0)
		}
	case *ast.BinaryExpr:
		x, y := fold(e.X, lookUp), fold(e.Y, lookUp)
		n, _ := constant.Uint64Val(constant.ToInt(y))
		switch op, known := operators[e.Op]; {
		case !known, x.Kind() != constant.Int, y.Kind() != constant.Int, bindsOtherwise(e, e.X), bindsOtherwise(e, e.Y):
		case op == token.SHL || op == token.SHR:
			if n < 64 {
				return constant.Shift(x, op, uint(n))
			}
		case constant.Sign(y) != 0 || e.Op != token.QUO && e.Op != token.REM:
			return constant.BinaryOp(x, op, y)
		}
	}
	return constant.MakeUnknown()
}

// bindsOtherwise reports whether C may group an operation and its operand in another way than Go.
func bindsOtherwise(e *ast.BinaryExpr, operand ast.Expr) bool {
	inner, ok := operand.(*ast.BinaryExpr)
	onBits := func(op token.Token) bool {
		return op == token.SHL || op == token.SHR || op == token.AND || op == token.OR
	}
	return ok && inner.Op != e.Op && (onBits(e.Op) || onBits(inner.Op))
}

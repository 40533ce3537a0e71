// Package vector turns innermost Go loops into kernels in assembly.
//
// The loop itself stays, and is the definition. Before it, Go code checks bounds and overlaps, and calls the
// kernel for as many iterations as it can do; the loop does the rest. So any iteration that would panic is the loop's.
package vector

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"path"
	"strconv"
	"unicode"

	"github.com/trine-hpc/trine/partition/internal/asm"
	"github.com/trine-hpc/trine/partition/internal/lanes"
	"github.com/trine-hpc/trine/partition/internal/source"
)

// Options say how loops are vectorised.
type Options struct {
	Reassociate bool
	Header      string // the first line of each file
	Prefix      string // of all the names that are declared
	// Apart is the import path of a package for the kernels, if the source's own cannot have assembly.
	Apart string
}

// names makes those that hide none of a file's or its package's.
type names struct {
	*source.Syntax
	taken   map[string]bool
	imports map[string]string // the paths that the code needs, by their names
}

// use notes the import that a name needs, if any.
func (n *names) use(id *ast.Ident) {
	if p, ok := n.Info.Uses[id].(*types.PkgName); ok {
		n.imports[id.Name] = p.Imported().Path()
	}
}

// free returns the same for the same base.
func (n *names) free(base string) string {
	name := base
	for i := 2; n.taken[name] || n.Types.Scope().Lookup(name) != nil || token.IsKeyword(name); i++ {
		name = base + "_" + strconv.Itoa(i)
	}
	return name
}

// A File is the kernels of one file's loops.
type File struct {
	Options
	names   *names
	kernels []*lanes.Kernel

	// The names of what the loops' code uses.
	unsafe, runtime, qualifier string
	target, usable, overlap    string
}

// NewFile returns one with no kernels yet.
func NewFile(s *source.Syntax, o Options) *File {
	n := &names{s, map[string]bool{}, map[string]string{}}
	for node := range ast.Preorder(s.File) {
		if id, ok := node.(*ast.Ident); ok {
			n.taken[id.Name] = true
		}
	}
	for _, spec := range s.File.Imports {
		if name := s.Info.PkgNameOf(spec); name != nil {
			n.taken[name.Name()] = true
		}
	}
	first := []rune(o.Prefix)
	o.Prefix = string(unicode.ToLower(first[0])) + string(first[1:])
	f := &File{Options: o, names: n, unsafe: n.free("unsafe"), runtime: n.free("goruntime"),
		target: n.free(o.Prefix + "OnTarget"), usable: n.free(o.Prefix + "HasVectors"), overlap: n.free(o.Prefix + "Near")}
	if n.imports[f.unsafe], n.imports[f.runtime] = "unsafe", "runtime"; o.Apart != "" {
		f.qualifier, n.imports[n.free("kernels")] = n.free("kernels")+".", o.Apart
	}
	return f
}

// Loop returns a loop's kernel, or else what prevents one. That is "" if the loop is short, or has others within it.
func (f *File) Loop(loop ast.Stmt, enclosing []ast.Node) (*Loop, string) {
	if f.isShort(loop) {
		return nil, ""
	}
	r, failure := read(f.names.Syntax, f.names, loop, f.Reassociate)
	if _, labelled := enclosing[len(enclosing)-1].(*ast.LabeledStmt); labelled {
		failure = &obstacle{loop, "it has a label"}
	}
	if failure == nil {
		r.Name = f.declared(fmt.Sprint("Loop", len(f.kernels)+1))
		f.kernels = append(f.kernels, r.Kernel)
		return &Loop{r, f}, ""
	}
	for n := range ast.Preorder(loop) {
		if n != loop && IsLoop(n) && !f.isShort(n.(ast.Stmt)) {
			return nil, ""
		}
	}
	return nil, failure.text
}

// IsLoop reports whether a node is one.
func IsLoop(n ast.Node) bool {
	_, counts := n.(*ast.ForStmt)
	_, ranges := n.(*ast.RangeStmt)
	return counts || ranges
}

// isShort reports whether a loop plainly has too few iterations to repay a kernel of its own.
func (f *File) isShort(loop ast.Stmt) bool {
	info := f.names.Info
	h, obstacle := headerOf(info, loop)
	if obstacle != "" {
		return false
	}
	small := func(e ast.Expr) bool {
		if array, ok := cmp.Or[types.Type](info.TypeOf(e), intType).Underlying().(*types.Array); ok {
			return array.Len() <= shortLoop
		}
		n, exact := constant.Int64Val(constant.ToInt(cmp.Or(info.Types[e].Value, constant.MakeUnknown())))
		return exact && -shortLoop <= n && n <= shortLoop
	}
	return small(h.bound) && (h.first == nil || small(h.first))
}

const shortLoop = 7

func (f *File) declared(suffix string) string {
	if f.Apart != "" {
		return suffix
	}
	return f.names.free(f.Prefix + suffix)
}

func (f *File) pointer(variable string) string { return f.unsafe + ".Pointer(&" + variable + ")" }

func (f *File) near(p, q string, s span) string {
	return fmt.Sprintf("%s(%s, %s, %v, %v)", f.overlap, p, q, s.lo, s.hi)
}

// Imports returns the paths that the code so far and [File.Declarations] need, by their names.
func (f *File) Imports() map[string]string { return f.names.imports }

// Declarations returns what the loops' code needs in its own file.
func (f *File) Declarations() string {
	if f.kernels == nil {
		return ""
	}
	text := fmt.Sprintf(`
// The assembly is for one architecture. Elsewhere, and on older processors, the loops themselves do all.
const %s = %s.GOARCH == %q

var %s = %[1]s && %[5]s%s()

// %s reports whether p lies more than lo and less than hi bytes beyond q.
func %[7]s(p, q %s.Pointer, lo, hi int) bool {
	return uintptr(p)-uintptr(q)-uintptr(lo+1) < uintptr(hi-lo-1)
}
`, f.target, f.runtime, asm.Architecture, f.usable, f.qualifier, f.declared("Detect"), f.overlap, f.unsafe)
	if f.Apart != "" {
		return text
	}
	return text + f.prototypes(f.unsafe)
}

func (f *File) prototypes(unsafe string) string {
	text := "\nfunc " + f.declared("Detect") + "() bool\n"
	for _, k := range f.kernels {
		text += "\n//go:noescape\nfunc " + k.Name + asm.Signature(k, unsafe+".Pointer") + "\n"
	}
	return text
}

// Files returns the assembly, and if that lies apart, the Go of its package. Both are nil if there are no kernels.
func (f *File) Files() (assembly, apart []byte, err error) {
	if f.kernels == nil {
		return nil, nil, nil
	}
	header := f.Header
	if constraint := f.names.Constraint(); constraint != "" && f.Apart == "" {
		header += "\n\n" + constraint
	}
	if f.Apart != "" {
		apart = fmt.Appendf(nil, "%s\n\n// Package kernels has the assembly of %s, whose own package uses cgo.\npackage kernels\n\nimport \"unsafe\"\n%s",
			f.Header, path.Base(f.Apart), f.prototypes("unsafe"))
	}
	assembly, err = asm.File(header, f.declared("Detect"), f.kernels)
	return assembly, apart, err
}

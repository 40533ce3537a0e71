package partition

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"github.com/trine-hpc/trine/internal/base/option"
	"github.com/trine-hpc/trine/internal/base/version"
	"github.com/trine-hpc/trine/partition/internal/emit"
	"github.com/trine-hpc/trine/partition/internal/source"
	"github.com/trine-hpc/trine/partition/internal/vector"
)

// A Vectorization is a copy of a function whose innermost loops call assembly.
type Vectorization struct {
	Code []byte // a file for the function's package
	// Beside has the files that Code needs, by their paths from its folder.
	Beside map[string][]byte
	Report VectorReport
}

// A VectorReport says which loops are vectorised, and what prevents the rest.
type VectorReport struct {
	Function   string `json:"function"`
	Vectorized bool   `json:"vectorized"` // any loop is
	Notes      []Note `json:"notes"`
}

// String returns the report for people.
func (r VectorReport) String() string {
	if r.Vectorized {
		return r.Function + " is vectorised.\n" + notesText(r.Notes)
	}
	return r.Function + " is not vectorised.\n" + notesText(r.Notes)
}

// Vectorize copies a function of a file, or a method named as Type.Method. The copy's name ends in Vector, and it gives the
// original's results bit for bit. It takes [Reassociate], and needs [WithAssembly].
func Vectorize(file, function string, options ...Option) (*Vectorization, error) {
	var s settings
	if _, err := option.Apply(&s, option.General, options); err != nil {
		return nil, err
	}
	if !s.assembly {
		return nil, errors.New("vectorising needs the option WithAssembly, which names the output")
	}
	pkg, err := source.Load(file, s.replaces, &installed{dir: filepath.Dir(file)}, true)
	if err != nil {
		return nil, err
	}
	syntax := pkg.Syntax()
	declaration, err := syntax.Find(function)
	if err != nil {
		return nil, err
	}
	o, err := s.vectorOptions(syntax, file, "vectorize")
	if err != nil {
		return nil, err
	}
	c, err := vector.Function(syntax, declaration, o)
	if err != nil {
		return nil, err
	}
	assembly, apart, err := c.Files()
	if err != nil {
		return nil, err
	}
	code, err := emit.File{Header: o.Header, Constraint: syntax.Constraint(), Package: syntax.Types.Name(), Imports: c.Imports()}.Format(c.Code)
	return &Vectorization{code, s.beside(assembly, apart), VectorReport{function, c.Vectorized > 0, notesOf(c.Notes)}}, err
}

// kernelFolder is where the assembly goes if the package uses cgo, since Go allows only one of the two.
func (s *settings) kernelFolder() string {
	return "internal/" + strings.TrimSuffix(filepath.Base(s.replaces), ".go") + "_kernels"
}

func (s *settings) vectorOptions(syntax *source.Syntax, file, command string) (vector.Options, error) {
	o := vector.Options{Reassociate: s.Reassociate, Header: version.Header(command)}
	if syntax.UsesCgo() {
		own, err := goList(filepath.Dir(file), "{{.ImportPath}}", ".")
		if err != nil {
			return o, fmt.Errorf("%s uses cgo, so its assembly needs a package of its own, and a module: %w", file, err)
		}
		o.Apart = path.Join(own, s.kernelFolder())
	}
	return o, nil
}

func (s *settings) beside(assembly, apart []byte) map[string][]byte {
	switch {
	case apart != nil:
		return map[string][]byte{s.kernelFolder() + "/kernels.go": apart, s.kernelFolder() + "/kernels.s": assembly}
	case assembly != nil:
		return map[string][]byte{strings.TrimSuffix(filepath.Base(s.replaces), ".go") + ".s": assembly}
	}
	return nil
}

func goList(dir, format, pattern string) (string, error) {
	cmd := exec.Command("go", "list", "-find", "-f", format, pattern)
	cmd.Dir = dir
	out, err := cmd.Output()
	if failure := (*exec.ExitError)(nil); errors.As(err, &failure) {
		err = errors.New(strings.TrimSpace(string(failure.Stderr)))
	}
	return strings.TrimSpace(string(out)), err
}

// installed is the copy of Trine that a module builds with. It is looked for only when it is read.
type installed struct{ dir, root string }

func (i *installed) Open(name string) (fs.File, error) {
	if i.root == "" {
		dir, err := goList(i.dir, "{{.Dir}}", source.Module+"/layout")
		if err != nil {
			return nil, err
		}
		i.root = filepath.Dir(dir)
	}
	return os.DirFS(i.root).Open(name)
}

// The types in generated code come from here, so that a source gives the same output whatever its module requires.
//
//go:embed spmd/*.go
var spmdSource embed.FS

// carried is the part of Trine that this package holds.
type carried struct{}

func (carried) Open(name string) (fs.File, error) {
	return spmdSource.Open(strings.TrimPrefix(name, "partition/"))
}

package signature

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/fsource/statement"
)

// UsesWorld returns a clause that says how r reaches MPI_COMM_WORLD, such as "it
// calls sweep, which uses MPI_COMM_WORLD at relax.f:12". It returns "" if r does
// not, other than to abort, or if r is not among the sources. The BLACS routines
// that start from the world count as uses of it.
func UsesWorld(r *hpf.Routine, sources fs.FS) string {
	if sources == nil {
		return ""
	}
	p := readProgram(sources)
	return p.search(r, func(ref reference, target *entity) string {
		if target == p.world {
			return "uses MPI_COMM_WORLD"
		} else if target == nil && blacsWorld.MatchString(ref.name) {
			return "uses MPI_COMM_WORLD through " + ref.name
		}
		return ""
	})
}

var blacsWorld = regexp.MustCompile(`^(C?blacs_(pinfo|setup|get)|sl_init)_?$`)

// Communicates is [UsesWorld] for a call of any routine outside the sources whose
// name matches. A routine that names MPI_COMM_SELF is taken to keep to itself.
func Communicates(r *hpf.Routine, sources fs.FS, names *regexp.Regexp) string {
	if sources == nil {
		return ""
	}
	p := readProgram(sources)
	if p.search(r, func(ref reference, _ *entity) string {
		if strings.EqualFold(ref.name, "MPI_COMM_SELF") {
			return ref.name
		}
		return ""
	}) != "" {
		return ""
	}
	return p.search(r, func(ref reference, target *entity) string {
		if target == nil && names.MatchString(ref.name) {
			return "calls " + ref.name
		}
		return ""
	})
}

// search explains the nearest reference from r of which found has something to say.
func (p *program) search(r *hpf.Routine, found func(ref reference, target *entity) string) string {
	start := p.symbols[symbol(r)]
	if module := p.modules[r.Module]; module != nil && !r.BindC {
		start = p.resolve(module, reference{name: r.External})
	}
	if start == nil {
		return ""
	}
	// The search is breadth first, for the shortest explanation.
	reachedFrom := map[*entity]*entity{start: nil}
	for queue := []*entity{start}; len(queue) > 0; queue = queue[1:] {
		e := queue[0]
		for _, ref := range e.references {
			target := p.resolve(e.scope, ref)
			if what := found(ref, target); what != "" {
				return explain(e, fmt.Sprintf("%s at %s:%d", what, ref.file, ref.line), reachedFrom)
			}
			if _, seen := reachedFrom[target]; target != nil && !seen {
				reachedFrom[target] = e
				queue = append(queue, target)
			}
		}
	}
	return ""
}

func explain(last *entity, ending string, reachedFrom map[*entity]*entity) string {
	var steps []string
	for e := last; reachedFrom[e] != nil; e = reachedFrom[e] {
		verb := "uses "
		if e.procedure {
			verb = "calls "
		}
		steps = append(steps, verb+strings.TrimPrefix(e.name, "%"))
	}
	slices.Reverse(steps)
	const longest = 4
	if len(steps) > longest {
		steps = append(steps[:longest-1], "leads to "+strings.TrimPrefix(last.name, "%"))
	}
	steps = append(steps, ending)
	return "it " + strings.Join(steps, ", which ")
}

// A program is the names that the sources define, and what each refers to.
type program struct {
	files   map[string]string
	byBase  map[string]string  // a file's path, by its last element
	symbols map[string]*entity // as the linker knows them
	modules map[string]*scope  // Fortran modules by name, C files by path
	shared  map[string]bool    // the names that an import could provide
	world   *entity
}

func readProgram(sources fs.FS) *program {
	p := &program{
		files: map[string]string{}, byBase: map[string]string{}, symbols: map[string]*entity{},
		modules: map[string]*scope{}, shared: map[string]bool{}, world: &entity{},
	}
	var names []string
	// What cannot be read cannot be compiled either, and the build says so.
	_ = fs.WalkDir(sources, ".", func(name string, _ fs.DirEntry, _ error) error {
		info, err := fs.Stat(sources, name)
		hidden := name != "." && strings.HasPrefix(path.Base(name), ".")
		switch {
		case err == nil && hidden && info.IsDir():
			return fs.SkipDir
		case err == nil && !hidden && info.Mode().IsRegular():
			content, _ := fs.ReadFile(sources, name)
			p.files[name], p.byBase[path.Base(name)] = string(content), name
			names = append(names, name)
		}
		return nil
	})
	fortran := fortranReader{program: p, split: map[splitKey][]statement.Statement{}}
	for _, name := range names {
		switch strings.ToLower(path.Ext(name)) {
		case ".f", ".for", ".ftn", ".f77":
			fortran.read(name, true)
		case ".f90", ".f95", ".f03", ".f08":
			fortran.read(name, false)
		case ".c":
			p.readC(name)
		}
	}
	return p
}

// include returns the file that from includes by this name, or "". The -I flags
// are not known, so any directory will do as a last resort.
func (p *program) include(from, name string) string {
	for _, candidate := range []string{path.Join(path.Dir(from), name), path.Clean(name)} {
		if _, ok := p.files[candidate]; ok {
			return candidate
		}
	}
	return p.byBase[path.Base(name)]
}

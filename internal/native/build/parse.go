package build

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/trine-hpc/trine/internal/native/fsource"
)

// A Parser runs only gfortran's front end, with the flags and in the order of a build.
type Parser struct{ *compilation }

// NewParser writes the tree below dir, which the caller removes. The compiler is stopped when ctx ends.
func NewParser(ctx context.Context, t *Tree, fortranFlags []string, dir string) (*Parser, error) {
	tc, err := findCompilers(t)
	if err != nil {
		return nil, err
	}
	c, err := newCompilation(ctx, t, Options{FortranFlags: fortranFlags}, tc, dir)
	return &Parser{c}, err
}

// ParseAll returns the units of each Fortran source that no other includes, and that is not [Parser.Omitted].
func (p *Parser) ParseAll() (map[string][]*fsource.Unit, error) {
	units := map[string][]*fsource.Unit{}
	err := p.eachSource(func(source string) error {
		if !IsFortran(source) {
			return nil
		}
		dump, err := p.dump(source, p.read(source))
		if err != nil {
			return err
		}
		parsed := fsource.ParseDump(dump, source, p.graph.texts[source])
		p.mu.Lock()
		defer p.mu.Unlock()
		units[source] = parsed
		return nil
	})
	return units, err
}

// Omitted returns the sources of a directory that [Parser.ParseAll] passed over.
func (p *Parser) Omitted() []Omission { return sortOmissions(p.omitted) }

// ParseFixedForm returns the units of a text that is not in the tree. Its lines may have any length.
func (p *Parser) ParseFixedForm(text string) ([]*fsource.Unit, error) {
	const source = ".text.f" // no name in a Tree starts with a dot
	dump, err := p.dump(source, text, "-ffixed-form", "-ffixed-line-length-none")
	if err != nil {
		return nil, fmt.Errorf("cannot compile %s: %w", source, err)
	}
	return fsource.ParseDump(dump, source, nil), nil
}

func (p *Parser) dump(source, text string, lastFlags ...string) (string, error) {
	if err := os.WriteFile(filepath.Join(p.dir, source), []byte(fsource.Dumpable(text)), 0o644); err != nil {
		return "", err
	}
	wrapper, flags := p.command(source)
	printed, err := p.output(wrapper, slices.Concat(flags, lastFlags, fsource.DumpFlags, []string{asOperand(source)}))
	return printed.out, err
}

// ModuleFile returns the path of the file that the compiler wrote for a module.
func (p *Parser) ModuleFile(module string) string {
	return filepath.Join(p.dir, moduleDir, module+".mod")
}

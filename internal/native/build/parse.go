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

// ParseAll returns the units of each Fortran source that no other includes.
func (p *Parser) ParseAll() (map[string][]*fsource.Unit, error) {
	units := map[string][]*fsource.Unit{}
	for _, source := range p.graph.order() {
		if languageOf(source) == cLanguage {
			continue
		}
		dump, err := p.dump(source, p.read(source))
		if err != nil {
			return nil, err
		}
		units[source] = fsource.ParseDump(dump, source, p.graph.statements(source))
	}
	return units, nil
}

// ParseFixedForm returns the units of a text that is not in the tree. Its lines may have any length.
func (p *Parser) ParseFixedForm(text string) ([]*fsource.Unit, error) {
	const source = ".text.f" // no name in a Tree starts with a dot
	dump, err := p.dump(source, text, "-ffixed-form", "-ffixed-line-length-none")
	return fsource.ParseDump(dump, source, nil), err
}

func (p *Parser) dump(source, text string, lastFlags ...string) (string, error) {
	if err := os.WriteFile(filepath.Join(p.dir, source), []byte(fsource.Dumpable(text)), 0o644); err != nil {
		return "", err
	}
	flags := slices.Concat(languageFlags[languageOf(source)], p.options.FortranFlags, lastFlags, fsource.DumpFlags)
	printed, err := p.output(p.fortran, append(flags, asOperand(source)))
	if err != nil {
		return "", fmt.Errorf("cannot compile %s: %w", source, err)
	}
	return printed.out, nil
}

// ModuleFile returns the path of the file that the compiler wrote for a module.
func (p *Parser) ModuleFile(module string) string {
	return filepath.Join(p.dir, moduleDir, module+".mod")
}

// IsFortran reports whether a file's name is that of a Fortran source.
func IsFortran(name string) bool {
	return languageOf(name) == fixedForm || languageOf(name) == freeForm
}

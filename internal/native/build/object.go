package build

import (
	"debug/elf"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unsafe"

	"github.com/trine-hpc/trine/internal/native/fsource"
)

// An object is a compiled source, or a batch of units.
type object struct {
	source, path string
	optional     bool   // what cannot be linked of it is left out
	program      string // the name of its main program, or ""

	defines, needs []string          // global symbols; weak ones and COMMON blocks are neither
	renames        map[string]string // that are yet to be made

	units        []*fsource.Unit // of Fortran
	preprocessed string          // of C and C++
}

// lenient reports whether the build goes on without the object's routines. A program brings
// its own, which only it needs.
func (o *object) lenient() bool { return o.optional || o.program != "" }

// rename gives a new name to a symbol, which may have been given one already.
func (o *object) rename(symbol, name string) {
	if o.renames == nil {
		o.renames = map[string]string{}
	}
	for original, present := range o.renames {
		if present == symbol {
			symbol = original
		}
	}
	o.renames[symbol] = name
}

func (c *compilation) applyRenames(o *object) error {
	if len(o.renames) == 0 {
		return nil
	}
	var args []string
	for _, symbol := range slices.Sorted(maps.Keys(o.renames)) {
		args = append(args, "--redefine-sym", symbol+"="+o.renames[symbol])
	}
	return c.run("objcopy", append(args, o.path))
}

// withObject passes read the object's file and its symbols.
func (c *compilation) withObject(o *object, read func(*elf.File, []elf.Symbol) error) error {
	f, err := elf.Open(filepath.Join(c.dir, o.path))
	if err != nil {
		return fmt.Errorf("cannot read what the compiler wrote for %s: %w", o.source, err)
	}
	defer f.Close()           //nolint:errcheck // only read
	symbols, _ := f.Symbols() // an empty source has none
	return read(f, symbols)
}

func (c *compilation) readSymbols(o *object) error {
	o.defines, o.needs = nil, nil
	return c.withObject(o, func(_ *elf.File, symbols []elf.Symbol) error {
		for _, s := range symbols {
			switch {
			case elf.ST_BIND(s.Info) != elf.STB_GLOBAL || s.Section == elf.SHN_COMMON:
			case s.Section == elf.SHN_UNDEF:
				o.needs = append(o.needs, s.Name)
			case s.Name == "main":
				o.program = c.graph.programOrFileName(o.source)
				o.rename(s.Name, mainPrefix+o.program)
				o.defines = append(o.defines, mainPrefix+o.program)
			default:
				o.defines = append(o.defines, s.Name)
			}
		}
		return nil
	})
}

// exportBindC makes the BIND(C) procedures of a Fortran object visible. gfortran 16 hides those
// that their module keeps PRIVATE, which is how a C interface is often written, and no flag undoes that.
func (c *compilation) exportBindC(o *object) error {
	if l := languageOf(o.source); l != fixedForm && l != freeForm {
		return nil
	}
	return c.withObject(o, func(f *elf.File, symbols []elf.Symbol) error {
		for i, s := range symbols {
			if elf.ST_VISIBILITY(s.Other) != elf.STV_HIDDEN || s.Info != elf.ST_INFO(elf.STB_GLOBAL, elf.STT_FUNC) || strings.Contains(s.Name, "_MOD_") {
				continue
			}
			file, err := os.OpenFile(filepath.Join(c.dir, o.path), os.O_WRONLY, 0)
			if err != nil {
				return err
			}
			entry := f.SectionByType(elf.SHT_SYMTAB).Offset + uint64(i+1)*elf.Sym64Size // the list leaves out the null one
			_, err = file.WriteAt([]byte{s.Other &^ byte(elf.STV_HIDDEN)}, int64(entry+uint64(unsafe.Offsetof(elf.Sym64{}.Other))))
			if err = errors.Join(err, file.Close()); err != nil {
				return err
			}
		}
		return nil
	})
}

// A section is a routine or a variable, which the linker keeps or drops as a whole.
type section struct {
	object  *object
	name    string
	symbols []elf.Symbol // the global ones that it defines
	users   []*section   // in the same object
	lacks   string       // an undefined symbol that it reaches, or ""
}

// runsAtLoad reports whether the linker keeps the section though nothing refers to it.
func (s *section) runsAtLoad() bool {
	return strings.HasPrefix(s.name, ".init_array") || strings.HasPrefix(s.name, ".fini_array")
}

// reaching returns the sections that refer to an undefined symbol, however indirectly.
func (c *compilation) reaching(objects []*object, undefined []string) (found []*section, _ error) {
	users := map[string][]*section{}
	for _, o := range objects {
		if err := c.withObject(o, func(f *elf.File, symbols []elf.Symbol) error { return addUsers(users, o, f, symbols) }); err != nil {
			return nil, err
		}
	}
	reach := func(sections []*section, symbol string) {
		for _, s := range sections {
			if s.lacks == "" {
				s.lacks, found = symbol, append(found, s)
			}
		}
	}
	for _, symbol := range undefined {
		reach(users[symbol], symbol)
	}
	for i := 0; i < len(found); i++ {
		s := found[i]
		reach(s.users, s.lacks)
		for _, symbol := range s.symbols {
			reach(users[symbol.Name], s.lacks)
		}
	}
	return found, nil
}

// addUsers notes the sections of an object that refer to each global symbol, and to each other.
func addUsers(users map[string][]*section, o *object, f *elf.File, symbols []elf.Symbol) error {
	sections := make([]section, len(f.Sections))
	for i, s := range f.Sections {
		sections[i] = section{object: o, name: s.Name}
	}
	defined := func(s elf.Symbol) bool {
		return s.Section != elf.SHN_UNDEF && int(s.Section) < min(len(sections), int(elf.SHN_LORESERVE))
	}
	for _, s := range symbols {
		if elf.ST_BIND(s.Info) != elf.STB_LOCAL && defined(s) {
			sections[s.Section].symbols = append(sections[s.Section].symbols, s)
		}
	}
	for _, relocations := range f.Sections {
		if relocations.Type != elf.SHT_RELA || f.Sections[relocations.Info].Flags&elf.SHF_ALLOC == 0 || sections[relocations.Info].name == ".eh_frame" {
			continue
		}
		data, err := relocations.Data()
		if err != nil {
			return err
		}
		const entrySize, infoOffset = 24, 8 // of elf.Rela64
		user := &sections[relocations.Info]
		for entry := range slices.Chunk(data, entrySize) {
			index := elf.R_SYM64(f.ByteOrder.Uint64(entry[infoOffset:]))
			if index == 0 {
				continue
			}
			if s := symbols[index-1]; elf.ST_BIND(s.Info) != elf.STB_LOCAL { // package elf leaves out the null symbol
				users[s.Name] = append(users[s.Name], user)
			} else if defined(s) {
				sections[s.Section].users = append(sections[s.Section].users, user)
			}
		}
	}
	return nil
}

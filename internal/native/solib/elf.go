package solib

import (
	"debug/elf"
	"runtime"
	"strings"
)

var machines = map[string]elf.Machine{
	"amd64":   elf.EM_X86_64,
	"arm64":   elf.EM_AARCH64,
	"loong64": elf.EM_LOONGARCH,
	"ppc64le": elf.EM_PPC64,
	"riscv64": elf.EM_RISCV,
}

func inspect(path string, read func(*elf.File)) error {
	f, err := elf.Open(path)
	if err != nil {
		return err
	}
	read(f)
	return f.Close()
}

// loadable passes over linker scripts and other processors' libraries.
func loadable(path string) (ok bool) {
	err := inspect(path, func(f *elf.File) {
		ok = f.Type == elf.ET_DYN && f.Class == elf.ELFCLASS64 && f.Machine == machines[runtime.GOARCH]
	})
	return ok && err == nil
}

// SharedPrefix starts the soname of a library that Trine built from sources.
const SharedPrefix = "libtrine-"

// ShimsPrefix starts the soname of shims. All shims for the same sources and libraries share it, and nothing links to it.
const ShimsPrefix = "libtrineshims-"

// SharedName returns an object's soname if it starts with [SharedPrefix], or else "".
func SharedName(path string) string { return soname(path, SharedPrefix) }

// ShimsName is [SharedName] for [ShimsPrefix].
func ShimsName(path string) string { return soname(path, ShimsPrefix) }

func soname(path, prefix string) (name string) {
	_ = inspect(path, func(f *elf.File) { // the loader reports a damaged file
		if names, _ := f.DynString(elf.DT_SONAME); len(names) > 0 && strings.HasPrefix(names[0], prefix) {
			name = names[0]
		}
	})
	return name
}

// Section returns the content of a section; nil if it is absent or unreadable.
func Section(path, name string) (content []byte) {
	_ = inspect(path, func(f *elf.File) {
		if section := f.Section(name); section != nil {
			if data, err := section.Data(); err == nil {
				content = data
			}
		}
	})
	return content
}

// Functions lists the functions that an object exports; none if it is unreadable.
func Functions(path string) (names []string) {
	_ = inspect(path, func(f *elf.File) {
		symbols, _ := f.DynamicSymbols()
		for _, s := range symbols {
			if kind := elf.ST_TYPE(s.Info); s.Section != elf.SHN_UNDEF && (kind == elf.STT_FUNC || kind == elf.STT_GNU_IFUNC) {
				names = append(names, s.Name)
			}
		}
	})
	return names
}

// Symbols lists the names that an object defines for others, and those that it
// needs from others; none if it is unreadable.
func Symbols(path string) (defined, needed []string) {
	_ = inspect(path, func(f *elf.File) {
		symbols, _ := f.DynamicSymbols()
		for _, s := range symbols {
			if s.Section == elf.SHN_UNDEF {
				needed = append(needed, s.Name)
			} else {
				defined = append(defined, s.Name)
			}
		}
	})
	return defined, needed
}

// Package debuginfo reads the DWARF of a shared library or an object file. For C and C++, whose
// compilers have no dump like gfortran's, that is the compiler's view of functions, types and constants.
package debuginfo

import (
	"debug/dwarf"
	"debug/elf"
	"encoding/hex"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/trine-hpc/trine/internal/native/solib"
)

// SystemDir holds the separate debug files of installed libraries.
const SystemDir = "/usr/lib/debug"

// A File is an object's exported symbols and its debug information. It is safe for concurrent use.
type File struct {
	*dwarf.Data                       // nil if it has none that can be read
	Symbols     map[string]elf.Symbol // those that it defines and exports
	// LocationLists are those of DWARF 5, unless the object also has the older kind.
	LocationLists []byte

	units  func() []*Unit
	macros func() map[string][]string
}

// Routines are checked one after another, so a file is kept for a little while. It may be large.
const keptFor = 3 * time.Second

type fileKey struct {
	path, debugDir string
	size, modified int64
}

var recent sync.Map // of fileKey to func() *File

// Open reads an object, and if that is stripped, its debug file below debugDir. One that
// cannot be read has nothing in it: the loader reports a bad library.
func Open(path, debugDir string) *File {
	info, err := os.Stat(path)
	if err != nil {
		return emptyFile()
	}
	key := fileKey{path, debugDir, info.Size(), info.ModTime().UnixNano()}
	file, known := recent.LoadOrStore(key, sync.OnceValue(func() *File { return read(path, debugDir) }))
	if !known {
		time.AfterFunc(keptFor, func() { recent.Delete(key) })
	}
	return file.(func() *File)()
}

func emptyFile() *File {
	return &File{Symbols: map[string]elf.Symbol{}, units: func() []*Unit { return nil }, macros: func() map[string][]string { return nil }}
}

func read(path, debugDir string) *File {
	f := emptyFile()
	object, err := elf.Open(path)
	if err != nil {
		return f
	}
	defer object.Close() //nolint:errcheck // only read
	symbols, _ := object.DynamicSymbols()
	for _, s := range symbols {
		if s.Section != elf.SHN_UNDEF && (!s.HasVersion || !s.VersionIndex.IsHidden()) {
			f.Symbols[s.Name] = s
		}
	}
	if object.Section(".debug_info") == nil {
		if object, err = elf.Open(SeparateFile(object, debugDir)); err != nil {
			return f
		}
		defer object.Close() //nolint:errcheck // only read
	}
	if f.Data, err = object.DWARF(); err != nil {
		f.Data = nil
		return f
	}
	if object.Section(".debug_loc") == nil { // else an offset may be into that
		f.LocationLists = solib.SectionOf(object, ".debug_loclists")
	}
	f.units = sync.OnceValue(func() []*Unit { return f.readUnits() })
	if macros := solib.SectionOf(object, ".debug_macro"); macros != nil && object.Type != elf.ET_REL { // whose offsets are not final
		texts := solib.SectionOf(object, ".debug_str")
		f.macros = sync.OnceValue(func() map[string][]string { return readMacros(macros, texts) })
	}
	return f
}

// SeparateFile returns where the debug file of a stripped library would be, or "".
func SeparateFile(file *elf.File, debugDir string) string {
	const header = 16 // three words and "GNU\0"
	note := solib.SectionOf(file, ".note.gnu.build-id")
	if len(note) < header+2 {
		return ""
	}
	size := int(file.ByteOrder.Uint32(note[4:]))
	id := hex.EncodeToString(note[header:min(header+max(size, 2), len(note))])
	return filepath.Join(debugDir, ".build-id", id[:2], id[2:]+".debug")
}

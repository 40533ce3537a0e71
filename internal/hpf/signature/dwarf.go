package signature

import (
	"debug/dwarf"
	"debug/elf"
	"encoding/hex"
	"path/filepath"
	"slices"

	"github.com/trine-hpc/trine/internal/native/solib"
)

// systemDebugDir holds the separate debug files of installed libraries.
const systemDebugDir = "/usr/lib/debug"

// debugInfo is one library's DWARF, with the address of the routine in question.
type debugInfo struct {
	*dwarf.Data
	file    *elf.File
	address uint64
	lists   []byte // the location lists, read on first use
}

// definition returns what the first library to define symbol says of it. It
// returns nil if that cannot be read: the loader reports a bad library.
func definition(symbol string, libraries []string, debugDir string) *routine {
	for _, path := range libraries {
		if found, defined := lookUp(symbol, path, debugDir); defined {
			return found
		}
	}
	return nil
}

func lookUp(symbol, path, debugDir string) (found *routine, defined bool) {
	file, err := elf.Open(path)
	if err != nil {
		return nil, false
	}
	defer file.Close() //nolint:errcheck // only read
	symbols, _ := file.DynamicSymbols()
	i := slices.IndexFunc(symbols, func(s elf.Symbol) bool {
		return s.Name == symbol && s.Section != elf.SHN_UNDEF && (!s.HasVersion || !s.VersionIndex.IsHidden())
	})
	if i < 0 {
		return nil, false
	}
	if elf.ST_TYPE(symbols[i].Info) != elf.STT_FUNC {
		return nil, true // an indirect function's address is that of its resolver
	}
	if file.Section(".debug_info") == nil {
		if file, err = elf.Open(separateFile(file, debugDir)); err != nil {
			return nil, true
		}
		defer file.Close() //nolint:errcheck // only read
	}
	data, err := file.DWARF()
	if err != nil {
		return nil, true
	}
	info := debugInfo{Data: data, file: file, address: symbols[i].Value}
	return info.find(symbol), true
}

// separateFile returns where the debug file of a stripped library would be, or "".
func separateFile(file *elf.File, debugDir string) string {
	const header = 16 // three words and "GNU\0"
	note := solib.SectionOf(file, ".note.gnu.build-id")
	if len(note) < header+2 {
		return ""
	}
	size := int(file.ByteOrder.Uint32(note[4:]))
	id := hex.EncodeToString(note[header:min(header+max(size, 2), len(note))])
	return filepath.Join(debugDir, ".build-id", id[:2], id[2:]+".debug")
}

// follow returns the entry that an attribute refers to. It returns nil also for
// one in a supplementary file.
func (d *debugInfo) follow(e *dwarf.Entry, attr dwarf.Attr) *dwarf.Entry {
	offset, ok := e.Val(attr).(dwarf.Offset)
	if !ok {
		return nil
	}
	reader := d.Reader()
	reader.Seek(offset)
	target, _ := reader.Next()
	return target
}

// maxDepth bounds chains of references, which a damaged file could make circular.
const maxDepth = 32

// origin returns the entry that describes the source of an optimised copy.
func (d *debugInfo) origin(e *dwarf.Entry) *dwarf.Entry {
	for range maxDepth {
		next := d.follow(e, dwarf.AttrAbstractOrigin)
		if next == nil {
			break
		}
		e = next
	}
	return e
}

func (d *debugInfo) children(parent *dwarf.Entry) (children []*dwarf.Entry) {
	if !parent.Children {
		return nil
	}
	reader := d.Reader()
	reader.Seek(parent.Offset)
	if _, err := reader.Next(); err != nil {
		return nil
	}
	for {
		e, err := reader.Next()
		if err != nil || e == nil || e.Tag == 0 {
			return children
		}
		children = append(children, e)
		reader.SkipChildren()
	}
}

// unitOf returns the compilation unit that holds e.
func (d *debugInfo) unitOf(e *dwarf.Entry) (unit *dwarf.Entry) {
	for reader := d.Reader(); ; reader.SkipChildren() {
		next, err := reader.Next()
		if err != nil || next == nil || next.Offset > e.Offset {
			return unit
		}
		unit = next
	}
}

func text(e *dwarf.Entry, attr dwarf.Attr) string {
	s, _ := e.Val(attr).(string)
	return s
}

func number(e *dwarf.Entry, attr dwarf.Attr) int {
	n, _ := e.Val(attr).(int64)
	return int(n)
}

func has(e *dwarf.Entry, attr dwarf.Attr) bool { return e.AttrField(attr) != nil }

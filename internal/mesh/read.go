package mesh

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"
	"unicode"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/infile"
)

const (
	maxPreamble = 1 << 20 // bytes of text before the first section
	convertIt   = "convert it with gmsh FILE -save -format msh41 -o NEW.msh"
)

// A reader collects the contents of a file, from which [reader.finish] makes a mesh.
type reader struct {
	scanner
	version string
	seen    map[string]bool // sections, in lower case

	nodeTags []int64
	coords   []float64
	elements [len(kinds)]Block   // with no groups
	sets     [len(kinds)][]int32 // each element's groups, as an index into groupSets
	count    int                 // of elements
	groupSets
	names map[id]string

	entities map[id]entity // in format 4.1
	split    splitCheck
	periodic bool
}

// An id identifies a physical group, or an entity of the geometry.
type id struct{ dim, number int }

// Read reads a mesh in Gmsh's format 2.2 or 4.1, as text or in binary. The name is for messages.
func Read(in io.Reader, name string) (*Mesh, error) {
	r := &reader{
		scanner: scanner{in: bufio.NewReaderSize(in, 64<<10), name: name, line: 1},
		seen:    map[string]bool{}, names: map[id]string{}, groupSets: groupSets{index: map[string]int32{}},
	}
	r.checkEncoding()
	for r.nextSection() {
		r.readSection()
	}
	switch {
	case r.err != nil:
		return nil, r.err
	case r.version == "":
		return nil, fmt.Errorf("%s is not a Gmsh mesh: it does not start with $MeshFormat; "+
			"make one from a geometry with gmsh -2 or gmsh -3, or from another mesh with gmsh FILE -save -format msh41 -o NEW.msh", name)
	case !r.seen["elements"]:
		return nil, fmt.Errorf("%s has no $Elements; it is truncated, or was saved before meshing with gmsh -2 or gmsh -3", name)
	}
	return r.finish()
}

func (r *reader) checkEncoding() {
	switch start := string(r.ahead(3)); {
	case start == "\ufeff":
		r.discard(len(start))
	case strings.HasPrefix(start, "\x1f\x8b"):
		r.fail("the file is compressed; unpack it with gunzip")
	case strings.HasPrefix(start, "\xff\xfe"), strings.HasPrefix(start, "\xfe\xff"):
		r.fail("the file is in UTF-16; save it as UTF-8")
	}
	if start := r.ahead(64); bytes.Count(start, []byte("\r")) > 1 && !bytes.Contains(start, []byte("\n")) {
		r.fail("the lines end in CR alone; save the file with LF or CR LF")
	}
}

// nextSection moves past the next heading. Like Gmsh, it ignores text between sections.
func (r *reader) nextSection() bool {
	for r.peek() != eof && (r.version != "" || r.offset < maxPreamble) {
		r.begin()
		if heading, ok := strings.CutPrefix(r.rest(), "$"); ok && heading != "" && unicode.IsLetter(rune(heading[0])) {
			r.section = human.Abridge(strings.Fields(heading)[0])
			return true
		}
	}
	return false
}

func (r *reader) readSection() {
	section := strings.ToLower(r.section)
	var read func()
	switch v4 := r.version == "4.1"; {
	case section == "meshformat":
		read = r.readFormat
	case r.version == "" && (section == "nod" || section == "noe"):
		r.fail("the file is in format 1, but only 2.2 and 4.1 are read; %s", convertIt)
	case r.version == "" && (section == "nodes" || section == "elements"):
		r.fail("$%s comes before $MeshFormat, which must say what format it is in", r.section)
	case section == "physicalnames":
		read = r.readNames
	case v4 && section == "entities":
		read = r.once("entities", func() { r.readEntities() })
	case v4 && section == "partitionedentities":
		read = r.once("partitions", r.readPartitions)
	case v4 && section == "nodes":
		read = r.once("nodes", r.readNodes4)
	case v4 && section == "elements":
		read = r.once("elements", func() { r.readElements4() }) // not a method value: see scripts/lint.sh
	case section == "nodes" || section == "parametricnodes" && r.version == "2.2":
		read = r.once("nodes", func() { r.readNodes2(section != "nodes") })
	case section == "elements":
		read = r.once("elements", r.readElements2)
	case section == "periodic":
		r.notePeriodic()
	case strings.HasPrefix(section, "end"):
		r.fail("%q ends a section that has not begun", "$"+r.section)
	default:
		r.skipSection()
	}
	if read == nil {
		return
	}
	r.next() // the heading's line end
	read()
	r.binary = false
	r.begin()
	if word := r.word(); !bytes.EqualFold(word, []byte("$End"+r.section)) {
		if r.peek() == eof {
			r.truncated()
		}
		r.fail("found %q where $End%s should be; the section's counts do not match what it holds", human.Abridge(string(word)), r.section)
	}
}

// once checks the place of a section that cannot be repeated, and returns read.
func (r *reader) once(section string, read func()) func() {
	switch {
	case r.seen[section]:
		r.fail("this is a second $%s, but a file can hold only one mesh; when appending views, set PostProcessing.SaveMesh = 0", r.section)
	case r.seen["elements"]:
		r.fail("$%s must come before $Elements", r.section)
	case section == "elements" && !r.seen["nodes"]:
		r.fail("$Nodes must come before $Elements")
	}
	r.seen[section] = true
	return read
}

// notePeriodic reads only the number of links, since some writers always add the section.
func (r *reader) notePeriodic() {
	r.next() // the heading's line end
	r.binary = r.order != nil && r.version == "4.1"
	r.begin()
	links := r.size("the number of periodic links")
	r.periodic, r.binary = r.periodic || links > 0, false
	r.skipSection()
}

// skipSection looks for the closing word alone, since what precedes it may be binary.
func (r *reader) skipSection() {
	closing, line := "$end"+strings.ToLower(r.section), r.line
	for matched := 0; ; {
		c := r.peek()
		switch {
		case matched == len(closing) && (c == eof || c == '\n' || blank(c)):
			return
		case c == eof:
			r.line = line
			r.fail("%q is never closed by %q; the file may be truncated", "$"+r.section, "$End"+r.section)
			return
		case c == '$':
			matched = 1
		case matched < len(closing) && (c == int(closing[matched]) || unicode.ToLower(rune(c)) == rune(closing[matched])):
			matched++
		default:
			matched = 0
		}
		r.next()
	}
}

func (r *reader) readFormat() {
	r.begin()
	version := strconv.FormatFloat(r.float("the format's version"), 'g', -1, 64)
	if version != "2.2" && version != "4.1" {
		r.fail("the file is in format %s, but only 2.2 and 4.1 are read; %s", version, convertIt)
	}
	isBinary, size := r.int("0 for text or 1 for binary"), r.int("the size of a value")
	r.end()
	r.version, r.sizeLen, r.order = version, size, nil
	if isBinary == 0 {
		return
	}
	if isBinary != 1 || size != 8 && (size != 4 || version == "2.2") {
		r.fail("file type %d with values of %d bytes is not one that Gmsh writes", isBinary, size)
	}
	if version == "2.2" {
		r.sizeLen = 4 // the header gives the size of a coordinate
	}
	r.next()
	switch string(r.ahead(4)) {
	case "\x01\x00\x00\x00":
		r.order = binary.LittleEndian
	case "\x00\x00\x00\x01":
		r.order = binary.BigEndian
	default:
		r.fail("the header says that the file is binary, but the binary 1 that should follow is missing")
		return
	}
	r.discard(4)
}

func (r *reader) readNames() {
	for range r.times(r.textCount("the number of names")) {
		r.begin()
		group := id{r.dimension(), abs(r.int("a group's number"))}
		name := r.rest()
		if len(name) < 2 || name[0] != '"' || name[len(name)-1] != '"' {
			r.unexpected([]byte(name), "a name in double quotes")
			return
		}
		r.names[group] = name[1 : len(name)-1]
	}
}

// textCount reads a line that holds one count, and is text even in a binary file.
func (r *reader) textCount(what string) int64 {
	r.begin()
	n := r.size(what)
	r.end()
	r.next()
	return n
}

// abs drops the sign of a group's number, which only asks for elements to be turned over.
func abs(n int) int { return max(n, -n) }

// Open reads the Gmsh file at a path, or builds square:N, square:N:tri, cube:N or cube:N:tet.
func Open(spec string) (*Mesh, error) {
	if isBuiltin(spec) {
		g, err := Builtin(spec)
		if err != nil {
			return nil, err
		}
		return g.Build()
	}
	var m *Mesh
	err := infile.ReadStream(spec, func(in io.Reader) (err error) {
		m, err = Read(in, spec)
		return err
	})
	if unopened := (*fs.PathError)(nil); errors.As(err, &unopened) && unopened.Op == "open" {
		return nil, fmt.Errorf("%w; a mesh is a Gmsh file, square:N or cube:N", err)
	} else if errors.Is(err, infile.ErrChanged) {
		return nil, fmt.Errorf("%s: %w", spec, err)
	}
	return m, err
}

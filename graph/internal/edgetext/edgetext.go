// Package edgetext parses the lines of edge lists, adjacency lists and vertex lists.
// Nothing here is collective.
package edgetext

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/files/teamfile"
)

// A Kind is what a line holds.
type Kind int

// The kinds.
const (
	Edges Kind = iota
	Adjacency
	Vertices
)

// LongestLine returns the most bytes in a line.
func (k Kind) LongestLine() int {
	if k == Adjacency {
		return 256 << 20
	}
	return 1 << 20
}

// A Parser learns a file's form from its first lines, and then parses any.
type Parser struct {
	Kind    Kind
	Weights bool // are wanted
	Extra   bool // columns may be ignored

	Matrix bool // the file is Matrix Market, and not for this parser

	header, first    int // line numbers
	columns          int
	from, to, weight int // columns; the last may be -1
	fields           [][]byte
}

// Begin takes the lines from the first on, until it returns [teamfile.ErrStop].
func (p *Parser) Begin(number int, line []byte) error {
	if bytes.HasPrefix(line, []byte("\xff\xfe")) || bytes.HasPrefix(line, []byte("\xfe\xff")) {
		return errors.New("the text is UTF-16; save it as UTF-8")
	}
	if p.Matrix = bytes.HasPrefix(bytes.ToLower(bytes.TrimLeft(line[:min(len(line), 80)], "% \t")), []byte("matrixmarket")); p.Matrix {
		return teamfile.ErrStop
	}
	fields, err := p.split(line)
	if err != nil || len(fields) == 0 {
		return err
	}
	p.first, p.columns = number, len(fields)
	p.from, p.to, p.weight = 0, 1, -1
	if !slices.ContainsFunc(fields, numeric) {
		p.header = number
	}
	if p.Kind == Edges {
		err = p.chooseColumns(fields)
	}
	p.fields = nil
	return cmp.Or(err, teamfile.ErrStop)
}

func numeric(field []byte) bool {
	return len(field) > 0 && bytes.IndexByte([]byte("0123456789+-."), field[0]) >= 0
}

func (p *Parser) chooseColumns(fields [][]byte) error {
	named := func(names string) int {
		return slices.IndexFunc(fields, func(f []byte) bool {
			return p.header > 0 && slices.Contains(strings.Fields(names), stem(f))
		})
	}
	from, to := named("source src from"), named("target dst dest destination to")
	p.weight = named("weight length distance cost")
	numbered := len(fields) > 2 && named("id edge index row") == 0
	switch {
	case from >= 0 && to >= 0:
		if p.from, p.to = from, to; p.weight < 0 && len(fields) == 3 && !numbered && len(fields[0]) > 0 {
			p.weight = 3 - from - to
		}
		if p.weight < 0 && p.Weights && len(fields) > 3 {
			return errors.New(`none of the columns is named "weight"; rename one, or ignore weights`)
		}
	case len(fields) < 2:
		return fmt.Errorf("the line is %s, but an edge needs two ids; if this is an adjacency list, give that as its format", quote(fields[0]))
	case len(fields[0]) == 0 || numbered || from > 0 || to >= 0 && to != 1 || p.weight >= 0 && p.weight < 2:
		return errors.New(`it is not clear which columns hold the ends of an edge; name them "source" and "target"`)
	case len(fields) > 3 && !p.Extra:
		return fmt.Errorf(`the line has %d columns; give the format "adjacency" if they are all vertices, or "edges" to ignore those after the third`, len(fields))
	case p.weight < 0 && len(fields) > 2:
		p.weight = 2
	}
	if p.Weights && p.weight >= 0 && p.weight == named("time timestamp date year") {
		return fmt.Errorf(`the column %s would give the weights; name it "weight", or ignore weights`, quote(fields[p.weight]))
	}
	return nil
}

var idSuffix = regexp.MustCompile(`(.)[ _-]?(node|vertex)?[ _-]?(id)?$`)

// stem turns the name of a column such as "FromNodeId" or "src_id" into "from" or "src".
func stem(name []byte) string { return idSuffix.ReplaceAllString(strings.ToLower(string(name)), "$1") }

// Parse gives a line's vertex, or its edges, or both in an adjacency list.
func (p *Parser) Parse(number int, line []byte, vertex func(id int64) error, edge func(from, to int64, weight float64) error) error {
	fields, err := p.split(line)
	if err != nil || len(fields) == 0 || number == p.header {
		return err
	}
	if p.Kind == Vertices && len(fields) > 1 {
		return fmt.Errorf("the line has %d columns; a file of vertices has one id on each line", len(fields))
	}
	if p.Kind == Edges && len(fields) != p.columns {
		return fmt.Errorf("the line has %s, but line %d has %d; mend it or, if this is an adjacency list, give that as its format",
			human.Count(len(fields), "column", "columns"), p.first, p.columns)
	}
	from, err := parseID(fields[p.from])
	if err != nil {
		return err
	}
	weight, targets := 1.0, fields[1:]
	if p.Kind != Edges {
		err = vertex(from)
	} else if targets = fields[p.to:][:1]; p.weight >= 0 && p.Weights {
		weight, err = parseWeight(fields[p.weight])
	}
	for k := 0; k < len(targets) && err == nil; k++ {
		var to int64
		if to, err = parseID(targets[k]); err == nil {
			err = edge(from, to, weight)
		}
	}
	return err
}

// split returns the fields of a line, up to any comment. Semicolons separate them, or else
// commas, or else blanks: a decimal comma must not pass for a separator.
func (p *Parser) split(line []byte) ([][]byte, error) {
	line = bytes.TrimRight(line, " \t\r")
	if bytes.IndexByte(line, '\r') >= 0 {
		return nil, errors.New("the line has a CR inside it; end each line with LF or CR LF")
	}
	fields, start, separator := p.fields[:0], 0, byte(0)
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c >= '0' && c <= '9':
		case c == ' ' || c == '\t':
			if i > start {
				fields = append(fields, line[start:i])
			}
			start = i + 1
		case c == '#' || c == '%':
			line = line[:i]
		case c == ';' || c == ',' && separator == 0:
			separator = c
		}
	}
	if start < len(line) {
		fields = append(fields, line[start:])
	}
	if separator != 0 {
		fields = fields[:0]
		for field := range bytes.SplitSeq(line, []byte{separator}) {
			fields = append(fields, bytes.TrimSpace(field))
		}
		// Spreadsheets pad short rows.
		for len(fields) > 0 && len(fields[len(fields)-1]) == 0 {
			fields = fields[:len(fields)-1]
		}
	}
	for k, f := range fields {
		if len(f) > 1 && f[0] == '"' && f[len(f)-1] == '"' {
			fields[k] = f[1 : len(f)-1]
		}
	}
	p.fields = fields
	return fields, nil
}

func quote(field []byte) string { return strconv.Quote(human.Abridge(string(field))) }

func parseID(field []byte) (id int64, _ error) {
	const safeDigits = 18
	plain := len(field) > 0 && len(field) <= safeDigits
	for _, c := range field {
		id, plain = 10*id+int64(c-'0'), plain && c-'0' <= 9
	}
	if plain {
		return id, nil
	}
	if id, err := strconv.ParseInt(string(field), 10, 64); err == nil && id >= 0 {
		return id, nil
	}
	// NumPy writes 3 as 3.000000000000000000e+00. Spreadsheets write 1234567890123 as
	// 1.23457E+12, which has lost digits.
	mantissa, _, _ := bytes.Cut(bytes.ToLower(field), []byte("e"))
	if x, err := parseWeight(field); err == nil && x >= 0 && x < 1<<53 && x == math.Trunc(x) {
		if id = int64(x); len(bytes.ReplaceAll(mantissa, []byte("."), nil)) >= len(strconv.FormatInt(id, 10)) {
			return id, nil
		}
	}
	return 0, fmt.Errorf("the vertex is %s; it must be a whole number from 0 to %d, with all its digits", quote(field), math.MaxInt64)
}

func parseWeight(field []byte) (float64, error) {
	x, err := strconv.ParseFloat(string(field), 64)
	if err != nil || math.IsNaN(x) || math.IsInf(x, 0) || bytes.ContainsAny(field, "_xX") {
		return 0, fmt.Errorf("the weight is %s; it must be a finite number, such as 0.5 or 1e3", quote(field))
	}
	return x, nil
}

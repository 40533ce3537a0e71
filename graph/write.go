package graph

import (
	"io"
	"math"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/trine-hpc/trine/arrayio"
	"github.com/trine-hpc/trine/internal/comm/progress"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/files/teamfile"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
)

// Write writes a line "id value" for each vertex, by ascending id, as LDBC Graphalytics does.
// Reals keep all their digits, and an infinite one is "Infinity". The file is compressed if
// its name ends in .gz, and appears whole or not at all.
//
// Collective: all ranks pass the same path, in a directory that they share.
func Write[V int32 | int64 | float32 | float64](path string, g *Graph, values *runtime.Array[V]) error {
	a := (*dist.Array[V])(values)
	o := g.begin("graph.Write").Reads("values", a).With("path %s", path)
	return o.Run(func() {
		g.requireShape(values.Shape())
		collective.Check(inFile(path, collective.Attempt(func() { write(o, path, g, a) })))
	})
}

// inFile names the file in an error that all ranks have, which may be nil.
func inFile(path string, err error) error {
	if err == nil {
		return nil
	}
	line, cause := teamfile.Locate(err)
	return &arrayio.Error{Path: path, Line: line, Err: cause}
}

func write[V int32 | int64 | float32 | float64](o *collective.Operation, path string, g *Graph, a *dist.Array[V]) {
	const piece = 16 << 10 // lines
	ending := strings.ToLower(filepath.Ext(path))
	collective.Require(ending != ".bz2", "it cannot be compressed with bzip2; use .gz")
	pieces := collective.Must(layout.New(layout.Dist(layout.Cyclic(piece)), g.ranks(), g.Vertices()))
	idArray := collective.Temporary[int64](o, g.layout)
	copy(collective.Elements(idArray), g.ids)
	ids := collective.Elements(collective.Fetch(o, idArray, pieces, collective.Dense))
	values := collective.Elements(collective.Fetch(o, a, pieces, collective.Dense))

	bar := progress.Start("writing "+filepath.Base(path), int64(len(ids)))
	defer bar.Close()
	collective.Check(teamfile.Replace(g.team, path, func(w io.WriterAt) {
		out := teamfile.Appender{File: w, Team: g.team, Position: g.rank(), Compress: ending == ".gz"}
		var text []byte
		for lo := 0; lo*g.ranks() < g.Vertices(); lo += piece {
			text = text[:0]
			for k := lo; k < min(lo+piece, len(ids)); k++ {
				text = append(strconv.AppendInt(text, ids[k], 10), ' ')
				text = append(appendValue(text, values[k]), '\n')
			}
			out.Append(text)
			bar.Add(piece)
		}
		out.Finish()
	}))
}

func appendValue[V int32 | int64 | float32 | float64](text []byte, value V) []byte {
	switch x := float64(value); {
	case V(1)/2 == 0: // an integer type
		return strconv.AppendInt(text, int64(value), 10)
	case math.IsInf(x, 1):
		return append(text, "Infinity"...)
	case math.IsInf(x, -1):
		return append(text, "-Infinity"...)
	default:
		return strconv.AppendFloat(text, x, 'e', -1, 64)
	}
}

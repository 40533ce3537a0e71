package locallib_test

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/fortranbridge"
	"github.com/trine-hpc/trine/internal/hpf/locallib"
	"github.com/trine-hpc/trine/layout"
)

var kernels = sync.OnceValues(func() (*fortranbridge.Library, error) {
	all := fstest.MapFS{}
	for _, dir := range []fs.FS{locallib.Sources(), os.DirFS("testdata/ask")} {
		entries, err := fs.ReadDir(dir, ".")
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			data, err := fs.ReadFile(dir, e.Name())
			if err != nil {
				return nil, err
			}
			all[e.Name()] = &fstest.MapFile{Data: data}
		}
	}
	return fortranbridge.Compile(all, fortranbridge.FortranFlags("-Wl,-z,undefs")), nil
})

var forms = []string{"module", "f77", "c"}

const column = 128 // the room for each output

// ask runs a routine in one of the forms, with room for that many elements in each
// output. It returns what was written: any words, then each output, between bars.
func ask(t *testing.T, form, routine string, handle int32, room int, in ...int32) string {
	library, err := kernels()
	require.NoError(t, err)
	kernel := library.Fortran("ask_" + form)
	if form == "c" {
		kernel = library.C("ask_c")
	}
	const untouched = math.MinInt32
	out, types := slices.Repeat([]int32{untouched}, 8*column), make([]byte, 7*12)
	require.NoError(t, kernel.Call(fortranbridge.String(routine), fortranbridge.Int(int(handle)), fortranbridge.Slice(in),
		fortranbridge.Int(len(in)), fortranbridge.Int(room), fortranbridge.Slice(out), fortranbridge.Slice(types)))

	var outputs []string
	if words := strings.Fields(strings.ReplaceAll(string(types), "\x00", " ")); len(words) > 0 {
		outputs = append(outputs, strings.Join(words, " "))
	}
	for values := range slices.Chunk(out, column) {
		outputs = append(outputs, list(slices.DeleteFunc(values, func(v int32) bool { return v == untouched })))
	}
	return strings.TrimRight(strings.Join(outputs, " | "), " |")
}

func list[T int | int32](values []T) string { return strings.Trim(fmt.Sprint(values), "[]") }

func parsed(t testing.TB, text string, ranks int, shape ...int) *layout.Layout {
	t.Helper()
	m, err := layout.Parse(text)
	require.NoError(t, err)
	l, err := layout.New(m, ranks, shape...)
	require.NoError(t, err)
	return l
}

// A processor is one rank's view of an argument.
type processor struct {
	t      *testing.T
	name   string
	handle int32
}

func on(t *testing.T, l *layout.Layout, rank int) processor {
	handle := locallib.Register(l.Part(rank), rank)
	t.Cleanup(func() { locallib.Release(handle) })
	return processor{t, fmt.Sprintf("rank %d of %v", rank, l), handle}
}

// gives checks a routine in every form.
func (p processor) gives(want, routine string, in ...int32) {
	p.t.Helper()
	for _, form := range forms {
		assert.Equal(p.t, want, ask(p.t, form, routine, p.handle, column, in...), "%s%v from %s on %s", routine, in, form, p.name)
	}
}

// holds checks the global indices along every axis, each written like "1:3 49".
func (p processor) holds(axes ...string) {
	p.t.Helper()
	var shape []int
	var indices [][]int32
	for _, text := range axes {
		var all []int32
		for run := range strings.FieldsSeq(text) {
			var lo, hi int32
			_, err := fmt.Sscanf(run+":"+run, "%d:%d", &lo, &hi)
			require.NoError(p.t, err)
			for i := lo; i <= hi; i++ {
				all = append(all, i)
			}
		}
		shape, indices = append(shape, len(all)), append(indices, all)
	}
	p.gives(list(shape), "shape")
	for i := 0; i < slices.Max(shape) && slices.Min(shape) > 0; i++ {
		var local, global []int32
		for _, all := range indices {
			local, global = append(local, int32(i%len(all)+1)), append(global, all[i%len(all)])
		}
		p.gives(list(global), "local_to_global", local...)
	}
}

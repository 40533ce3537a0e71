package arrayio_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/arrayio"
	"github.com/trine-hpc/trine/graph"
	"github.com/trine-hpc/trine/internal/base/infile"
	"github.com/trine-hpc/trine/internal/files/teamfile"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
	"github.com/trine-hpc/trine/sparse"
)

const versionSize = 600

// A versionReader returns an array that holds one value throughout if it comes from one version of a file.
type versionReader struct {
	name string
	text func(value int) string // of a version; nil if arrayio writes it
	read func(t *runtime.Team, path string) (*runtime.Array[float64], error)
}

func repeatLine(format string, value int) string {
	var text strings.Builder
	for i := 1; i <= versionSize; i++ {
		fmt.Fprintf(&text, format, i, value)
	}
	return text.String()
}

func readVector(t *runtime.Team, path string) (*runtime.Array[float64], error) {
	return arrayio.Read[float64](t, line, path)
}

var versionReaders = []versionReader{
	{"a.npy", nil, readVector},
	{"a.mtx", nil, readVector},
	{"a.ckpt", nil, func(t *runtime.Team, path string) (a *runtime.Array[float64], err error) {
		err = arrayio.Restore(t, path, arrayio.NewArray("a", &a, line))
		return a, err
	}},
	{"diagonal.mtx", func(value int) string {
		return fmt.Sprintf("%%%%MatrixMarket matrix coordinate real general\n%d %[1]d %[1]d\n", versionSize) + repeatLine("%d %[1]d %d\n", value)
	}, func(t *runtime.Team, path string) (*runtime.Array[float64], error) {
		a, err := sparse.Read(t, line, path)
		if err != nil {
			return nil, err
		}
		y := runtime.Must(runtime.NewArray[float64](t, line, versionSize))
		return y, a.Apply(y, runtime.Must(global.Full(t, line, []int{versionSize}, 1.0)))
	}},
	// Each version has ids of its own thousand.
	{"edges.txt", func(value int) string { return repeatLine("%[2]d%03[1]d %[2]d000\n", value) },
		func(t *runtime.Team, path string) (*runtime.Array[float64], error) {
			g, err := graph.Read(t, path)
			if err != nil {
				return nil, err
			}
			return graph.Values(g, func(v graph.Vertex) float64 { return float64(v.ID() / 1000) })
		}},
}

// version returns the bytes of a file, and leaves them in it. Collective.
func (r versionReader) version(t *testing.T, team *runtime.Team, value int) []byte {
	a := runtime.Must(global.Full(team, line, []int{versionSize}, float64(value)))
	require.NoError(t, team.Agree(nil))
	switch {
	case r.text != nil:
		put(t, team, r.name, r.text(value))
	case strings.HasSuffix(r.name, ".ckpt"):
		require.NoError(t, arrayio.Save(team, inDir(r.name), arrayio.Array("a", a)))
	default:
		require.NoError(t, arrayio.Write(inDir(r.name), a))
	}
	return []byte(contents(t, inDir(r.name)))
}

// whileWriting reads again and again, as rank 0 keeps writing two versions. It returns the errors. Collective.
func (r versionReader) whileWriting(t *testing.T, team *runtime.Team, write func(path string, data []byte) error) (failures []error) {
	versions, path := [][]byte{r.version(t, team, 1), r.version(t, team, 2)}, inDir(r.name)
	// A shorter version, written over a longer one, would leave a file that is damaged even at rest.
	for value := 3; len(versions[0]) != len(versions[1]); value++ {
		versions = [][]byte{versions[1], r.version(t, team, value)}
	}
	require.NoError(t, team.Agree(nil))
	var done atomic.Bool
	var writer sync.WaitGroup
	writer.Go(func() {
		for k := 0; team.Rank() == 0 && !done.Load(); k++ {
			assert.NoError(t, write(path, versions[k%2]))
		}
	})
	defer writer.Wait()
	defer done.Store(true)
	for range 20 {
		if a, err := r.read(team, path); err != nil {
			failures = append(failures, err)
		} else {
			require.Equal(t, runtime.Must(global.Min(a)), runtime.Must(global.Max(a)), r.name)
		}
	}
	return failures
}

func TestAReplacedFileIsReadAsOneVersion(t *testing.T) {
	runtest.Run(t, []int{1, 3}, func(t *testing.T, team *runtime.Team) {
		for _, r := range versionReaders {
			require.Empty(t, r.whileWriting(t, team, func(path string, data []byte) error {
				defer time.Sleep(time.Millisecond)
				return errors.Join(os.WriteFile(path+".new", data, 0o600), os.Rename(path+".new", path))
			}), r.name)
		}
	})
}

func TestARewrittenFileIsOneVersionOrAnError(t *testing.T) {
	runtest.Run(t, []int{1, 3}, func(t *testing.T, team *runtime.Team) {
		for _, r := range versionReaders {
			for _, err := range r.whileWriting(t, team, func(path string, data []byte) error {
				defer time.Sleep(time.Millisecond)
				f := runtime.Must(os.OpenFile(path, os.O_WRONLY, 0))
				_, err := f.Write(data)
				return errors.Join(err, f.Close())
			}) {
				require.ErrorIs(t, err, infile.ErrChanged)
				require.ErrorContains(t, err, r.name+": the file changed")
			}
		}
	})
}

func TestRanksWithFilesOfTheirOwn(t *testing.T) {
	runtest.Run(t, []int{3}, func(t *testing.T, team *runtime.Team) {
		t.Chdir(t.TempDir())
		for _, r := range versionReaders {
			one, two := r.version(t, team, 1), r.version(t, team, 2)
			require.NoError(t, os.WriteFile(r.name, one, 0o600))
			require.Equal(t, 1.0, runtime.Must(global.Max(runtime.Must(r.read(team, r.name)))), "equal copies")

			if team.Rank() == 2 {
				require.NoError(t, os.WriteFile(r.name, two, 0o600))
			}
			_, err := r.read(team, r.name)
			require.ErrorContains(t, err, "ranks 0 and 2 have different files of that name")

			if team.Rank() == 1 {
				require.NoError(t, os.Remove(r.name))
			}
			_, err = r.read(team, r.name)
			require.ErrorContains(t, err, "rank 1: other ranks can open the file")
			require.NotErrorIs(t, err, fs.ErrNotExist)
		}
	})
}

func TestACommandKeepsToTheVersionThatItFirstSaw(t *testing.T) {
	runtest.Run(t, []int{3}, func(t *testing.T, team *runtime.Team) {
		path := inDir("a.npy")
		require.NoError(t, arrayio.Write(path, runtime.Must(global.FromFunc(team, line, []int{5}, formula))))
		release := teamfile.KeepInputs()
		require.Equal(t, []int{5}, runtime.Must(arrayio.Stat(team, path)).Shape)
		require.NoError(t, arrayio.Write(path, runtime.Must(global.FromFunc(team, line, []int{7}, formula))))
		expect(t, team, line, path, []int{5}, formula)
		release()
		expect(t, team, line, path, []int{7}, formula)
	})
}

package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/trine-hpc/trine/arrayio"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
)

// A sparse file is expanded unasked up to this size, or this many times its own.
const (
	denseBytes  = 1 << 30
	denseGrowth = 100
)

type conversion struct {
	in, out     string
	elementType string
	dense       bool
}

// A converter copies a file through an array of one element type.
type converter struct {
	elementSize int
	run         func(t *runtime.Team, m layout.Mapping, in, out string) error
}

func converterOf[T runtime.Element]() converter {
	return converter{raw.Size[T](), func(t *runtime.Team, m layout.Mapping, in, out string) error {
		return arrayio.Write(out, runtime.Must(arrayio.Read[T](t, m, in)))
	}}
}

var converters = map[string]converter{
	"float32": converterOf[float32](), "float64": converterOf[float64](),
	"complex64": converterOf[complex64](), "complex128": converterOf[complex128](),
	"int32": converterOf[int32](), "int64": converterOf[int64](),
	"uint8": converterOf[uint8](), "bool": converterOf[bool](),
}

func convertCommand() *cobra.Command {
	var c conversion
	types := strings.Join(slices.Sorted(maps.Keys(converters)), ", ")
	cmd := &cobra.Command{
		Use:   "convert IN OUT",
		Short: "Convert an array between .npy and Matrix Market",
		Long: `Convert an array between .npy and Matrix Market (.mtx, .mtx.gz and, for reading,
.mtx.bz2). The ends of the names give the formats. All ranks read and write, and
OUT has the same bytes for any number of them.

Values are kept exactly. OUT is always dense, so a sparse or symmetric file is
expanded, and the ranks together need room for up to two dense copies.`,
		Example: "  trine convert -n 4 west0479.mtx a.npy\n  trine convert a.npy a.mtx.gz --json",
		Args:    operands(2, 2, "an input file and an output file"),
		PreRunE: func(cmd *cobra.Command, args []string) error {
			c.in, c.out = args[0], args[1]
			if _, known := converters[c.elementType]; !known && cmd.Flag("type").Changed {
				return fmt.Errorf("--type %q is not known; use one of %s", c.elementType, types)
			}
			if c.in == "" || c.out == "" {
				return usageError(cmd, errors.New("a file's name is empty"))
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&c.elementType, "type", "", "read the elements as this `type`: "+types+" (default: IN's own)")
	cmd.Flags().BoolVar(&c.dense, "dense", false, fmt.Sprintf("expand a sparse file even to over %s and %d times its size", human.Bytes(denseBytes), denseGrowth))
	files := func(f *fileList, _ []string) {
		f.reads("the input", c.in)
		f.writesArray("the output", c.out)
	}
	return onRanks(cmd, files, func(t *runtime.Team, _ []string) (report, error) { return c.run(t), nil })
}

func (c conversion) run(t *runtime.Team) report {
	info := runtime.Must(arrayio.Stat(t, c.in))
	info.Type = cmp.Or(c.elementType, info.Type)
	runtime.Check(t.Agree(c.check(info)))
	runtime.Check(converters[info.Type].run(t, slabs(info.Shape, t.Size()), c.in, c.out))
	return convertReport{c.in, c.out, info.Shape, info.Type, t.Size()}
}

// check refuses what it can before any element is read.
func (c conversion) check(info arrayio.Info) error {
	in, err := os.Stat(c.in)
	if err != nil {
		return err
	}
	if axes := len(info.Shape); (axes < 1 || axes > 2) && !strings.HasSuffix(strings.ToLower(c.out), ".npy") {
		return fmt.Errorf("%s has %s (%s), but Matrix Market holds 1 or 2; reshape it, or keep it as .npy",
			c.in, human.Count(axes, "axis", "axes"), human.Shape(info.Shape))
	}
	size := float64(converters[info.Type].elementSize)
	for _, n := range info.Shape {
		size *= float64(n)
	}
	if !c.dense && size > max(denseBytes, denseGrowth*float64(in.Size())) {
		return fmt.Errorf("%s takes %s, but convert writes every element, and %s %s takes %.4g GiB; pass --dense if the ranks and the disk have room for that",
			c.in, human.Bytes(int(in.Size())), info.Type, human.Shape(info.Shape), size/(1<<30))
	}
	return nil
}

// slabs spreads an array over the ranks, if possible as a .npy file is written,
// which then needs no temporary.
func slabs(shape []int, ranks int) layout.Mapping {
	if len(shape) == 0 {
		return layout.Serial
	}
	enough := min(ranks, slices.Max(shape))
	formats := slices.Repeat([]layout.Format{layout.Whole}, len(shape))
	formats[slices.IndexFunc(shape, func(n int) bool { return n >= enough })] = layout.Block
	return layout.Dist(formats...).Ordered(layout.RowMajor)
}

type convertReport struct {
	In    string `json:"in"`
	Out   string `json:"out"`
	Shape []int  `json:"shape"`
	Type  string `json:"type"`
	Ranks int    `json:"ranks"`
}

func (r convertReport) String() string {
	return fmt.Sprintf("wrote %s: %s %s\n", r.Out, r.Type, human.Shape(r.Shape))
}

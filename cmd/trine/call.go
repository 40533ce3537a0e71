package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/trine-hpc/trine/cmd/trine/internal/filecall"
	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/call/interpret"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
)

type invocation struct {
	code                     *native
	args, shapes, maps, outs []string
	explain, inPlace         bool
	profile                  *profileName

	request *filecall.Request
	library *abi.Library
}

func callCommand() *cobra.Command {
	var in invocation
	cmd := &cobra.Command{
		Use:   "call FILE.hpf NAME",
		Short: "Run a Fortran or C routine on arrays in files",
		Long: `Run a routine of an interface file, with no Go written.

The sources are compiled once and cached, and the interface is checked against
them. Input arrays come from .npy or Matrix Market files; a short vector can be
written 1,2,3, and one value fills an array. Scalar outputs are printed.`,
		Example: "  trine call -n 3 relax.hpf relax --src relax.f --arg u=U.npy --out u=V.npy\n" +
			"  trine call -n 4 libraries.hpf dsyev --lib lapack --arg jobz=N --arg a=A.mtx --out w=W.npy --json",
		Args:    operands(2, 2, "an interface file and a routine's name"),
		PreRunE: func(_ *cobra.Command, args []string) error { return in.prepare(args[0], args[1]) },
	}
	in.code = nativeFlags(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&in.args, "arg", nil, "an input, as `X=FILE` or X=VALUE")
	flags.StringArrayVar(&in.shapes, "shape", nil, "the shape of an array that the interface leaves open, as `X=100x20`")
	flags.StringArrayVar(&in.maps, "map", nil, "the mapping to load an array in, as `X=MAP` (default: blocks of the first axis)")
	flags.StringArrayVar(&in.outs, "out", nil, "save an output array, as `X=FILE`")
	flags.BoolVar(&in.explain, "explain", false, "say of each array whether it moves, why, and at what cost")
	in.profile = profileFlag(cmd, "--explain, with seconds from")
	flags.BoolVar(&in.inPlace, "in-place", false, "fail if any array would have to move")
	checkFlag(cmd)
	return onRanks(cmd, in.files, func(t *runtime.Team, _ []string) (report, error) { return in.run(t, wantsJSON(cmd)) })
}

// prepare finds all the mistakes that need no ranks and no compiler.
func (in *invocation) prepare(path, name string) error {
	build, err := in.code.build()
	if err != nil {
		return err
	}
	file, _, err := readInterface(path, build)
	if err != nil {
		return err
	}
	routine, err := file.Routine(name)
	if err != nil {
		return err
	}
	in.library = interpret.NewLibrary(file, build)
	q, err := filecall.NewRequest(routine)
	if in.request = q; err != nil {
		return err
	}
	q.AddData(file)
	return cmp.Or(
		eachPair("arg", in.args, func(name, text string) error { return q.Input(name, text) }),
		eachPair("out", in.outs, func(name, text string) error { return q.Output(name, text) }),
		eachPair("shape", in.shapes, func(name, text string) error {
			var shape extents
			if err := shape.Set(text); err != nil {
				return fmt.Errorf("--shape %s: %w", name, err)
			}
			return q.Shape(name, shape)
		}),
		eachPair("map", in.maps, func(name, text string) error {
			m, err := layout.Parse(text)
			if err != nil {
				return fmt.Errorf("--map %s: %w", name, err)
			}
			return q.Map(name, m)
		}),
		q.Complete())
}

func (in *invocation) files(f *fileList, args []string) {
	f.reads("the interface file", args[0])
	f.readsCode(in.code)
	in.request.Files(f.reads, f.writesArray)
}

func eachPair(flag string, pairs []string, use func(name, text string) error) error {
	for _, pair := range pairs {
		name, text, ok := strings.Cut(pair, "=")
		if !ok {
			return fmt.Errorf("--%s %s: write the argument's name, =, and then the rest", flag, pair)
		}
		if err := use(strings.TrimSpace(name), text); err != nil {
			return err
		}
	}
	return nil
}

func (in *invocation) run(t *runtime.Team, asJSON bool) (_ report, err error) {
	r := callReport{Scalars: map[string]json.RawMessage{}}
	if in.explain || in.profile.given {
		runtime.Check(extrinsic.Explain(t, func(m extrinsic.Movement) { r.Explain = append(r.Explain, m) }))
	}
	runtime.Check(extrinsic.RequireInPlace(t, in.inPlace))
	if asJSON {
		// What the routine prints must not spoil the one object.
		restore, failed := divertOutput()
		runtime.Check(t.Agree(failed))
		defer func() { err = cmp.Or(err, restore()) }()
	}
	r.outcome = runtime.Must(in.request.Run(t, in.library))
	for _, s := range r.outcome.Scalars {
		r.Scalars[s.Name] = s.JSON
	}
	if r.Arrays = r.outcome.Arrays; r.outcome.Result != nil {
		r.Result = r.outcome.Result.JSON
	}
	return r, nil
}

// divertOutput sends standard output to standard error until restore is called.
func divertOutput() (restore func() error, err error) {
	saved, err := syscall.Dup(syscall.Stdout)
	if err != nil {
		return nil, err
	}
	return func() error { return errors.Join(syscall.Dup3(saved, syscall.Stdout, 0), syscall.Close(saved)) },
		syscall.Dup3(syscall.Stderr, syscall.Stdout, 0)
}

type callReport struct {
	Scalars map[string]json.RawMessage `json:"scalars"`
	Result  json.RawMessage            `json:"result,omitempty"`
	Arrays  []filecall.Written         `json:"arrays,omitempty"`
	Explain []extrinsic.Movement       `json:"explain,omitempty"`
	outcome filecall.Outcome
}

func (r callReport) String() string {
	var text strings.Builder
	for _, m := range r.Explain {
		fmt.Fprintln(&text, m)
	}
	if r.outcome.Result != nil {
		fmt.Fprintln(&text, "result =", r.outcome.Result.Text)
	}
	for _, s := range r.outcome.Scalars {
		fmt.Fprintln(&text, s.Name, "=", s.Text)
	}
	for _, a := range r.Arrays {
		where := "saved in " + a.File
		if a.File == "" {
			where = "not saved; --out " + a.Name + "=FILE would"
		}
		fmt.Fprintf(&text, "%s: %s, %s\n", a.Name, human.Shape(a.Shape), where)
	}
	return text.String()
}

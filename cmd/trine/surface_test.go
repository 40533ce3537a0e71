package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/testing/api"
	"github.com/trine-hpc/trine/internal/testing/env"
)

// visible returns a command and all below it that users see.
func visible(cmd *cobra.Command) (all []*cobra.Command) {
	if cmd.Hidden {
		return nil
	}
	for _, sub := range cmd.Commands() {
		all = append(all, visible(sub)...)
	}
	return append(all, cmd)
}

func typed(cmd *cobra.Command) []string { return strings.Fields(cmd.CommandPath())[1:] }

func TestFlagsAndKeysAreAsRecorded(t *testing.T) {
	var lines []string
	for _, cmd := range visible(rootCommand()) {
		lines = append(lines, cmd.CommandPath())
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			if f.Hidden {
				return
			}
			lines = append(lines, fmt.Sprintf("%s --%s", cmd.CommandPath(), f.Name))
			if f.Shorthand != "" {
				lines = append(lines, fmt.Sprintf("%s -%s", cmd.CommandPath(), f.Shorthand))
			}
		})
	}
	// A subcommand's files start with its name.
	sources, err := filepath.Glob("*.go")
	require.NoError(t, err)
	for _, name := range slices.DeleteFunc(sources, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		for _, key := range api.Keys(t, name) {
			lines = append(lines, fmt.Sprintf("json %s: %s", name[:strings.IndexAny(name, "_.")], key))
		}
	}
	for subcommand, path := range map[string]string{"doctor": "internal/doctor/doctor.go", "call": "internal/filecall/run.go", "dense": "../../lapack/check_vectors.go"} {
		for _, key := range api.Keys(t, path) {
			lines = append(lines, fmt.Sprintf("json %s: %s", subcommand, key))
		}
	}
	api.Compare(t, "../../api/command.txt", lines)
}

func TestEverySubcommandHasValidExamples(t *testing.T) {
	t.Setenv("TRINE_MACHINE", "") // parsing --profile sets it
	for _, cmd := range visible(rootCommand()) {
		assert.Contains(t, cmd.UsageString(), "Examples:\n  "+cmd.CommandPath())
		for line := range strings.Lines(cmd.Example) {
			_, line, _ := strings.Cut(strings.ReplaceAll(line, "'", ""), "trine ")
			line, _, _ = strings.Cut(line, " > ")
			meant, args, err := rootCommand().Find(strings.Fields(line))
			require.NoError(t, err, line)
			require.NoError(t, meant.ParseFlags(args), line)
			assert.NoError(t, meant.ValidateArgs(meant.Flags().Args()), line)
			assert.NoError(t, meant.ValidateRequiredFlags(), line)
		}
	}
}

func TestEverySubcommandRefusesABadFlag(t *testing.T) {
	for _, cmd := range visible(rootCommand()) {
		trine(t, append(typed(cmd), "--colour")...).fails(t, "unknown flag: --colour; see '"+cmd.CommandPath()+" --help'")
	}
}

// Each line would work, but for one file: GONE does not exist, and nor does the directory NOWHERE.
var unusableFiles = []string{
	"run GONE", "run -n 2 --hostfile GONE true",
	"layout --shape 4 --map (BLOCK) --ranks 2 --svg NOWHERE/a.svg",
	"plan --shape 4 --from (BLOCK) --to SERIAL --ranks 2 --profile GONE",
	"calibrate --out NOWHERE/a.json", "calibrate --out out.json --report NOWHERE/a.html",
	"predict cg --profile GONE --grid 4", "predict cg --profile profile.json --matrix GONE.mtx", "predict cg --profile profile.json --mesh GONE.msh",
	"bind GONE.hpf --src relax.f", "bind --draft GONE.f", "bind relax.hpf --src GONE.f", "bind relax.hpf --src relax.f --out a.mtx/NOWHERE",
	"call GONE.hpf relax --src relax.f", "call relax.hpf relax --src GONE.f --arg u=a.mtx", "call relax.hpf relax --src relax.f --arg u=GONE.npy",
	"call relax.hpf relax --src relax.f --arg u=a.mtx --profile GONE", "call relax.hpf relax --src relax.f --arg u=a.mtx --out u=NOWHERE/u.npy",
	"solve GONE.mtx", "solve a.mtx --rhs GONE.npy", "solve a.mtx --out NOWHERE/x.npy",
	"eig GONE.mtx", "eig a.mtx --metric GONE.mtx", "eig a.mtx --out NOWHERE/w.npy", "eig a.mtx --vectors NOWHERE/v.npy",
	"svd GONE.mtx", "svd a.mtx --out NOWHERE/s.npy", "svd a.mtx --u NOWHERE/u.npy", "svd a.mtx --vh NOWHERE/v.npy",
	"convert GONE.mtx out.npy", "convert a.mtx NOWHERE/a.npy",
	"fem poisson --mesh GONE.msh", "fem poisson --mesh square:2 --out NOWHERE/u.vtu", "fem poisson --mesh square:2 --plot NOWHERE/u.png",
	"fem elasticity --mesh GONE.msh", "fem elasticity --mesh square:2 --out NOWHERE/u.vtu", "fem elasticity --mesh square:2 --plot NOWHERE/u.png",
	"graph bfs GONE", "graph bfs a.mtx --vertices GONE", "graph bfs a.mtx --out NOWHERE/a",
	"graph pagerank GONE", "graph pagerank a.mtx --vertices GONE", "graph pagerank a.mtx --out NOWHERE/a",
	"graph wcc GONE", "graph wcc a.mtx --vertices GONE", "graph wcc a.mtx --out NOWHERE/a",
	"graph sssp GONE", "graph sssp a.mtx --vertices GONE", "graph sssp a.mtx --out NOWHERE/a",
	"vectorize GONE.go --func F --out out.go", "vectorize f.go --func F --out NOWHERE/f.go",
	"parallelize GONE.go --func F --out out.go", "parallelize f.go --func F --out NOWHERE/f.go",
	"parallelize f.go --func F --out out.go --report NOWHERE/f.txt", "parallelize f.go --func F --out out.go --test NOWHERE/f_test.go",
}

var wrongShapesAndValues = map[string]string{
	"graph bfs a.mtx --source 99":                                      "99",
	"graph sssp a.mtx --source 99":                                     "99",
	"graph500 --scale 99":                                              "99",
	"bench pagerank --scale 99":                                        "99",
	"bench gemm --size 8 --grid 3x3":                                   "3x3",
	"fem poisson --mesh square:9 --precond none --max-iterations 1":    "did not converge",
	"run -n 2 --hostfile= true":                                        "--hostfile",
	"run -n 2 --hostfile empty true":                                   "lists no host",
	"run --hostfile f.go true":                                         "needs -n",
	"completion bahs":                                                  "bahs",
	"layout --shape 4x4 --map (BLOCK) --ranks 2":                       "axes",
	"plan --shape 4 --from (BLOCK,*) --to SERIAL --ranks 2":            "1 axis",
	"bench redistribute --shape 4 --from (BLOCK) --to (BLOCK,*)":       "1 axis",
	"predict cg --profile profile.json --matrix plate.mtx":             "3x4",
	"call relax.hpf relax --src relax.f --arg u=1,2,3":                 "--shape u=",
	"call relax.hpf relax --src relax.f --arg u=a.mtx --shape u=3x3":   "3x3",
	"solve a.mtx --rhs plate.mtx":                                      "3x4",
	"solve plate.mtx --method lu":                                      "3x4",
	"solve plate.mtx --method cg":                                      "3x4",
	"eig plate.mtx":                                                    "3x4",
	"eig a.mtx --metric plate.mtx":                                     "3x4",
	"svd cube.npy":                                                     "axes",
	"convert cube.npy out.mtx":                                         "axes",
	"graph bfs plate.mtx":                                              "3x4",
	"fem elasticity --mesh square:2 --material 1,0.3 --fix left=0,0,0": "3 values",
}

func TestEverySubcommandExplainsAnUnusableFile(t *testing.T) {
	for _, cmd := range visible(rootCommand()) {
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			if kind, _ := pflag.UnquoteUsage(f); (kind == "file" || kind == "directory") && f.Name != "hostfile" {
				tried := regexp.MustCompile("^" + strings.Join(typed(cmd), " ") + " .*--" + f.Name + ` \S*(GONE|NOWHERE)`)
				assert.True(t, slices.ContainsFunc(unusableFiles, tried.MatchString), "%s --%s is not tried", cmd.CommandPath(), f.Name)
			}
		})
	}
	user := env.NewModule(t)
	require.NoError(t, os.CopyFS(user.Dir, os.DirFS(samples)))
	user.Write("profile.json", env.Folder{T: t}.Read(savedProfile))
	user.Write("a.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 1\n2 2 1\n")
	user.Write("cube.npy", "\x93NUMPY\x01\x00\x3e\x00{'descr': '|u1', 'fortran_order': False, 'shape': (1, 1, 1),}\n\x07")
	user.Write("f.go", "package main\n\nfunc F(a []float64) {}\n")
	user.Write("empty", "\r\n")
	before := entries(t, user.Dir)
	refused := func(line, phrase string) {
		t.Run(line, func(t *testing.T) {
			cmd := command(t, nil, strings.Fields(line)...)
			cmd.Dir = user.Dir
			o := finish(t, cmd)
			o.fails(t, phrase)
			assert.NotRegexp(t, `[a-z0-9]\.[A-Z]\w+: `, o.stderr, "a Go name")
			assert.Equal(t, before, entries(t, user.Dir))
		})
	}
	for _, line := range unusableFiles {
		refused(line, regexp.MustCompile("GONE|NOWHERE").FindString(line))
	}
	for line, phrase := range wrongShapesAndValues {
		refused(line, phrase)
	}
}

package partition_test

import (
	"context"
	"fmt"
	"go/format"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/internal/launch"
	"github.com/trine-hpc/trine/internal/testing/env"
	"github.com/trine-hpc/trine/partition"
)

// A project is a user's module, with kernels and the harness in one package.
type project struct {
	env.Folder
	kernels []*kernel
	// usual has arguments by the names of parameters. If it is set, all exported functions are kernels.
	usual map[string]string
}

// A kernel is a function whose comment has lines such as "Try: n, matrix(n, n)".
type kernel struct {
	name, file string
	says       map[string][]string
	result     *partition.Result
}

func (k *kernel) first(key string) string { return append(k.says[key], "")[0] }

var (
	documented = regexp.MustCompile(`(?m)((?:^//.*\n)*)^func (\w+)\(([^)]*)`)
	directive  = regexp.MustCompile(`(?m)^// (Try|Fails|Panics|Time|Expect|Report|Option): (.*)$`)
)

func newProject(t testing.TB) *project {
	p := &project{Folder: env.NewModule(t)}
	return p
}

func (p *project) copy(dir string) *project {
	require.NoError(p.T, os.CopyFS(p.Dir, os.DirFS(filepath.Join("testdata", dir))))
	return p
}

// translate translates every function that says how to try it, and checks what it says of its report.
func (p *project) translate() *project {
	files, err := filepath.Glob(p.Path("*.go"))
	require.NoError(p.T, err)
	for _, file := range files {
		for _, match := range documented.FindAllStringSubmatch(p.Read(filepath.Base(file)), -1) {
			k := &kernel{name: match[2], file: file, says: map[string][]string{}}
			for _, line := range directive.FindAllStringSubmatch(match[1], -1) {
				k.says[line[1]] = append(k.says[line[1]], line[2])
			}
			if k.says["Try"] == nil && p.usual != nil && token.IsExported(k.name) {
				k.says["Try"] = []string{p.usualArguments(match[3])}
			}
			if k.says["Try"] != nil {
				p.kernels = append(p.kernels, k)
			}
		}
	}
	var group sync.WaitGroup
	cores := make(chan struct{}, 2)
	for _, k := range p.kernels {
		group.Go(func() {
			cores <- struct{}{}
			defer func() { <-cores }()
			option := map[string]partition.Option{"reassociate": partition.Reassociate}[k.first("Option")]
			result, err := partition.Translate(p.T.Context(), k.file, k.name, option, partition.WithAssembly(p.Path("translated_"+k.name+".go")))
			if assert.NoError(p.T, err, k.name) {
				k.result = result
				p.checkReport(k)
			}
		})
	}
	group.Wait()
	for _, k := range p.kernels {
		require.NotNil(p.T, k.result, k.name)
		p.Write("translated_"+k.name+".go", string(k.result.Code))
		p.writeAll(k.result.Beside)
	}
	return p
}

func (p *project) writeAll(files map[string][]byte) {
	for name, text := range files {
		p.Write(name, string(text))
	}
}

func (p *project) usualArguments(parameters string) string {
	var arguments []string
	for parameter := range strings.SplitSeq(parameters, ",") {
		arguments = append(arguments, p.usual[strings.Fields(parameter)[0]])
	}
	return strings.Join(arguments, ", ")
}

func (k *kernel) verdict() string {
	if !k.result.Report.Distributed {
		return "serial"
	}
	return k.result.Report.Communication
}

func (p *project) checkReport(k *kernel) {
	formatted, err := format.Source(k.result.Code)
	assert.NoError(p.T, err)
	assert.Equal(p.T, string(formatted), string(k.result.Code))
	if want := k.first("Expect"); want != "" {
		assert.Equal(p.T, want, k.verdict(), "%v", k.result.Report)
	}
	for _, text := range k.says["Report"] {
		assert.Contains(p.T, k.result.Report.String(), text, k.name)
	}
}

func (p *project) tool(args ...string) string {
	cmd := exec.CommandContext(p.T.Context(), "go", args...)
	cmd.Dir = p.Dir
	output, err := cmd.CombinedOutput()
	require.NoError(p.T, err, "%s", output)
	return string(output)
}

// build adds the harness and the list of cases, and compiles them all.
func (p *project) build() *project {
	p.copy("harness")
	cases := "package main\n\nimport \"math\"\n\nvar _ = math.Pi\n\nfunc init() {\n"
	for _, k := range p.kernels {
		for _, kind := range []struct{ directive, list string }{{"Try", "kernels"}, {"Fails", "failing"}, {"Panics", "panicking"}} {
			for _, arguments := range k.says[kind.directive] {
				cases += fmt.Sprintf("%s = append(%[1]s, kernel{%q, %[2]s, %[2]sParallel, %[2]sDistributed, func(n, m, k int) []any { return []any{%s} }, [3]int{%s}, %s, %v})\n",
					kind.list, k.name, arguments, k.first("Time"), map[string]string{"": "0", "reassociate": "1e-10"}[k.first("Option")],
					strings.Contains(k.result.Report.String(), "a grid of two axes"))
			}
		}
	}
	p.Write("cases.go", cases+"}\n")
	p.tool("build", "-tags", mpibuild.Tags, "-o", "harness")
	return p
}

func (p *project) launch(ranks int, env []string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(p.T.Context(), 15*time.Minute)
	defer cancel()
	// Open MPI's jobs can trip over each other's session directory if they start together.
	cmd, err := launch.Job{Ranks: ranks, Program: p.Path("harness"), Args: args, Crowded: ranks > 2, Env: env}.Command(ctx)
	require.NoError(p.T, err)
	cmd.Env = append(cmd.Environ(), "OMPI_MCA_orte_tmpdir_base="+p.Dir)
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// check compares every kernel with its original, and returns what the last job printed.
func (p *project) check(ranks ...int) (output string) {
	for _, n := range ranks {
		var err error
		output, err = p.launch(n, []string{"TRINE_TIMEOUT=60s"})
		require.NoError(p.T, err, "on %d ranks: %s", n, output)
		for _, k := range p.kernels {
			require.Contains(p.T, output, "checked "+k.name+"\n")
		}
	}
	return output
}

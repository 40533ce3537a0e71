// Package docs tests the manual.
package docs

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/internal/native/program"
	"github.com/trine-hpc/trine/internal/testing/env"
)

// A block is fenced text. The comment above it may be "file NAME", "run by make TARGET" or "not run...".
type block struct{ comment, language, text string }

var fenced = regexp.MustCompile("(?ms)^(?:<!-- ([^\n]*) -->\n)?```(\\w*)\n(.*?)^```$")

func read(t *testing.T, path string) string { return env.Folder{T: t}.Read(path) }

func pages(t *testing.T) []string {
	paths, err := filepath.Glob("*.md")
	require.NoError(t, err)
	return append(paths, "../README.md", "../CONTRIBUTING.md", "../CHANGELOG.md")
}

func blocks(t *testing.T, page string) (all []block) {
	for _, m := range fenced.FindAllStringSubmatch(read(t, page), -1) {
		all = append(all, block{m[1], m[2], m[3]})
	}
	return all
}

// script returns a page as shell: it saves the files, runs the commands, and compares what they print with the page.
func script(t *testing.T, page string) string {
	var s strings.Builder
	for _, b := range blocks(t, page) {
		name, saved := strings.CutPrefix(b.comment, "file ")
		switch {
		case saved:
			fmt.Fprintf(&s, "cat >%s <<'SAVED'\n%sSAVED\n", name, b.text)
		case b.comment != "":
			assert.Regexp(t, `^(run by make test-(install|hosts|slurm)|not run.*: .+)$`, b.comment)
		case b.language == "sh":
			s.WriteString(b.text)
		case b.language == "console":
			command, printed, _ := strings.Cut(strings.TrimPrefix(b.text, "$ "), "\n")
			fmt.Fprintf(&s, "%s >printed\ndiff <(head -n %d printed) - <<'PRINTED'\n%sPRINTED\n", command, strings.Count(printed, "\n"), printed)
		}
	}
	return strings.ReplaceAll(s.String(), "trine calibrate ", "trine calibrate --quick ")
}

// Each page runs in what looks like a clone. If testdata has a folder of its name, that is copied in, and its
// before.sh and after.sh supply what the page takes for granted, and try what it only shows.
func TestCommands(t *testing.T) {
	if mpibuild.MPICH {
		t.Skip("the manual's commands are for the default MPI")
	}
	trine, err := program.Prepare(t.Context(), []string{"../cmd/trine"})
	require.NoError(t, err)
	t.Cleanup(trine.Remove)
	settings, err := exec.CommandContext(t.Context(), "go", "env", "GOCACHE", "GOMODCACHE", "GOENV", "GOFLAGS").Output()
	require.NoError(t, err)
	kept := strings.Split(string(settings), "\n")
	if mpibuild.Site { // as install.md tells its users
		t.Setenv("GOFLAGS", kept[3]+" -tags="+mpibuild.Tags)
	}
	checkout := env.Checkout(t)
	// Go's test cache does not know that the commands come from these.
	require.NoError(t, filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if path == "../.git" || path == "../build" {
			return fs.SkipDir
		}
		if err == nil && !entry.IsDir() {
			_, err = os.Stat(path)
		}
		return err
	}))

	for _, page := range pages(t) {
		name, text := strings.TrimSuffix(filepath.Base(page), ".md"), script(t, page)
		own := filepath.Join("testdata", name)
		if text == "" && !exists(own) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			if _, err := exec.LookPath("jq"); err != nil && strings.Contains(text, "jq ") {
				t.Skip("jq is not installed")
			}
			t.Parallel()
			clone := env.NewModule(t)
			require.NoError(t, os.CopyFS(clone.Path("examples"), os.DirFS("../examples")))
			require.NoError(t, os.Symlink(checkout.Path("build"), clone.Path("build")))
			clone.Write("Makefile", "build lib install-lib: always\n\t$(MAKE) -C \"$$CHECKOUT\" $@\nalways:\n")
			if exists(own) {
				require.NoError(t, os.CopyFS(clone.Dir, os.DirFS(own)))
			}
			ctx, cancel := context.WithTimeout(t.Context(), 25*time.Minute)
			defer cancel()
			text = strings.NewReplacer("TRINE=$PWD", "TRINE=$CHECKOUT", "-lscalapack-openmpi", env.ScaLAPACK()).Replace(text)
			cmd := exec.CommandContext(ctx, "bash", "-o", "pipefail", "-euxc", "[ ! -e before.sh ] || . before.sh\n"+text+"[ ! -e after.sh ] || . after.sh\n")
			cmd.Dir, cmd.WaitDelay = clone.Dir, 10*time.Second
			cmd.Env = append(cmd.Environ(), "HOME="+t.TempDir(), "GOCACHE="+kept[0], "GOMODCACHE="+kept[1], "GOENV="+kept[2],
				"CHECKOUT="+checkout.Dir, "SCALAPACK="+env.ScaLAPACK(), "PATH="+filepath.Dir(trine.Path)+":"+os.Getenv("PATH"),
				"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1", "OMPI_MCA_rmaps_base_oversubscribe=1",
				mpibuild.MappingPolicy+"=:oversubscribe", "OMPI_MCA_mpi_yield_when_idle=1", "OMPI_MCA_orte_tmpdir_base="+clone.Dir)
			output, err := cmd.CombinedOutput()
			require.NoError(t, err, "%s", output)
		})
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// significant returns the lines of code without their comments and spacing.
func significant(code string) []string {
	code = regexp.MustCompile(`(?m)(^|\s)(// |! |/\* ).*|[ \t]`).ReplaceAllString(code, "")
	return strings.Fields(code)
}

// within reports whether a file has all the lines, in order, and with few others among them.
func within(file, lines []string) bool {
	const gap = 12
	for start := range file {
		rest, found := file[start:], 0
		for _, line := range lines {
			if i := slices.Index(rest[:min(gap, len(rest))], line); i >= 0 {
				rest, found = rest[i+1:], found+1
			} else {
				break
			}
		}
		if found == len(lines) {
			return true
		}
	}
	return false
}

func TestCodeIsPartOfAProgramThatRuns(t *testing.T) {
	var programs [][]string
	for _, root := range []string{".", "../examples", "../partition/testdata/traffic"} {
		require.NoError(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && slices.Contains([]string{".go", ".c", ".f90", ".hpf"}, filepath.Ext(path)) {
				programs = append(programs, significant(read(t, path)))
			}
			return err
		}))
	}
	for _, page := range pages(t) {
		assert.NotRegexp(t, `(?m)^    (\$ |trine [a-z]|make |go |mpi\w+ )`, fenced.ReplaceAllString(read(t, page), ""), "%s: fence commands, to have them run", page)
		for _, b := range blocks(t, page) {
			if b.comment == "" && !slices.Contains([]string{"sh", "console", "text", "json"}, b.language) {
				lines := significant(b.text)
				assert.True(t, slices.ContainsFunc(programs, func(p []string) bool { return within(p, lines) }), "%s: no test runs\n%s", page, b.text)
			}
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range pages(t) {
		for _, link := range regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`).FindAllStringSubmatch(fenced.ReplaceAllString(read(t, page), ""), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if !assert.True(t, exists(target), "%s: %s", page, link[0]) || link[2] == "" {
				continue
			}
			var anchors []string
			for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(read(t, target), -1) {
				anchors = append(anchors, strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
			}
			assert.Contains(t, anchors, link[2], "%s: %s", page, link[0])
		}
		if filepath.Dir(page) == "." {
			assert.Contains(t, read(t, "../README.md"), "](docs/"+page+")")
		}
	}
}

// The prose names functions too, which must not outlive a renaming.
func TestNamesExist(t *testing.T) {
	exports := read(t, "../api/go.txt")
	named := regexp.MustCompile(`\b(arrayio|elastic|extrinsic|fem|fortranbridge|global|graph|heatmap|lapack|layout|mpi|partition|perfmodel|redistribute|runtest|runtime|sparse|storage)\.([A-Z]\w*)`)
	for _, page := range pages(t) {
		for _, name := range named.FindAllStringSubmatch(read(t, page), -1) {
			assert.True(t, regexp.MustCompile(name[1]+`: (func|type|var|const) `+name[2]+`\b`).MatchString(exports), "%s: %s", page, name[0])
		}
	}
}

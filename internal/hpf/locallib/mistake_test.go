package locallib_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/hpf/locallib"
)

// ends runs body in a process of its own, which must stop with only that output.
func ends(t *testing.T, name, want string, body func(t *testing.T)) {
	t.Run(name, func(t *testing.T) {
		if os.Getenv("HPFLOCAL_TEST_MISTAKE") != "" {
			body(t)
			return
		}
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), "HPFLOCAL_TEST_MISTAKE=1")
		// Fortran buffers what it prints to a file, but not to a pipe.
		file, err := os.Create(filepath.Join(t.TempDir(), "output"))
		require.NoError(t, err)
		cmd.Stdout, cmd.Stderr = file, file
		ended := cmd.Run()
		require.NoError(t, file.Close())
		output, err := os.ReadFile(file.Name())
		require.NoError(t, err)
		var exit *exec.ExitError
		require.ErrorAs(t, ended, &exit, "%s", output)
		assert.Equal(t, 2, exit.ExitCode())
		assert.Regexp(t, "^"+want+".*\n$", string(output))
	})
}

func TestMistakesEndTheProcess(t *testing.T) {
	small, huge := parsed(t, "(CYCLIC(2),*) ONTO (2)", 3, 10, 4), parsed(t, "(BLOCK)", 2, 3_000_000_000)
	for _, c := range []struct {
		name, form, routine string
		room                int
		in                  []int32
		want                string
	}{
		{"axis", "f77", "global_size", 9, []int32{3}, "DIM is 3, but the array has 2 axes"},
		{"axis_zero", "c", "global_lbound", 9, []int32{0}, "DIM is 0"},
		{"all_axes", "f77", "local_lindex", 9, []int32{-1, -1}, "DIM is -1"},
		{"template_axis", "module", "map_array", 9, []int32{3}, "TEMPLATE_DIM is 3"},
		{"grid_axis", "c", "number_mapped", 9, []int32{2}, "PROCESSORS_DIM is 2, but the processor grid has 1 axis"},
		{"local_index", "f77", "local_to_global", 9, []int32{5, 1}, `L_INDEX\(1\) is 5, outside 1:4`},
		{"local_zero", "module", "local_to_global", 9, []int32{1, 0}, `L_INDEX\(2\) is 0, outside 1:4`},
		{"short_index", "module", "local_to_global", 1, []int32{1, 1}, "G_INDEX has room for 1 element, but needs 2"},
		{"global_index", "c", "global_to_local", 9, []int32{1, 0}, `G_INDEX\(2\) is 0, outside 1:4`},
		{"coordinate", "module", "abstract_to_physical", 9, []int32{3}, `INDEX\(1\) is 3, outside 1:2`},
		{"processor", "module", "local_blkcnt", 9, []int32{1, 3}, "PROC is 3, but the processors run from 0 to 2"},
		{"off_grid", "f77", "physical_to_abstract", 9, []int32{2}, "PROC is 2, a processor outside the grid"},
		{"short_input", "module", "local_to_global", 9, []int32{1}, "L_INDEX has 1 element, but needs 2"},
		{"short_output", "module", "global_alignment", 1, nil, "LB has room for 1 element, but needs 2"},
		{"short_map", "c", "map_array", 9, []int32{1}, "MAP_ARRAY has room for 9 elements, but needs 10"},
		{"short_blocks", "c", "local_uindex", 1, []int32{1, -1}, "the result has room for 1 element, but needs 2"},
	} {
		ends(t, c.name, "trine: trine_"+c.routine+": "+c.want, func(t *testing.T) {
			ask(t, c.form, c.routine, on(t, small, 1).handle, c.room, c.in...)
		})
	}
	ends(t, "short_text", `trine: trine_global_template: AXIS_TYPE is CHARACTER\(5\), too short for NORMAL`, func(t *testing.T) {
		ask(t, "module", "narrow_types", on(t, small, 0).handle, column)
	})
	ends(t, "huge_size", "trine: trine_global_size: the result would be 3000000000, which does not fit", func(t *testing.T) {
		ask(t, "module", "global_size", on(t, huge, 0).handle, column, -1)
	})
	ends(t, "huge_index", "trine: trine_local_to_global: G_INDEX would be 2147483648, which does not fit", func(t *testing.T) {
		ask(t, "c", "local_to_global", on(t, huge, 1).handle, column, 647_483_648)
	})
	for routine, printed := range map[string]string{"after_print": "so far\n", "inside_print": ""} {
		ends(t, routine, printed+"trine: trine_size: ARRAY is 0", func(t *testing.T) { ask(t, "module", routine, 0, column) })
	}
	ends(t, "wrong_handle", "trine: trine_shape: ARRAY is -7, which is not a live handle", func(t *testing.T) {
		ask(t, "f77", "shape", -7, column)
	})
	ends(t, "stale_handle", `trine: trine_shape: ARRAY is \d+, which is not a live handle`, func(t *testing.T) {
		stale := locallib.Register(small.Part(0), 0)
		locallib.Release(stale)
		for range 100 { // one of these takes its place in the table
			on(t, small, 1)
		}
		ask(t, "c", "shape", stale, column)
	})
	ends(t, "stale_listing", `trine: trine_local_to_global: ARRAY is \d+, which is not a live handle`, func(t *testing.T) {
		runtime.LockOSThread() // each thread has its own cache
		p := on(t, small, 0)
		p.gives("5 2", "local_to_global", 3, 2)
		locallib.Release(p.handle)
		ask(t, "c", "local_to_global", p.handle, column, 3, 2)
	})
}

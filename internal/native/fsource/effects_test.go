package fsource

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEffects(t *testing.T) {
	withEachCompiler(t, "effects.f90", func(t *testing.T, s *Summary, _ Folder) {
		routine := func(name string) *Routine {
			require.Contains(t, s.Routines, "__things_MOD_"+name)
			return s.Routines["__things_MOD_"+name]
		}
		dummies := func(name string, isWanted func(Dummy) bool) (names []string) {
			for _, d := range routine(name).Dummies {
				if isWanted(d) {
					names = append(names, d.Name)
				}
			}
			return names
		}
		for name, want := range map[string][]string{"act_on_any": {"x"}, "act_on_quiet": nil, "copy_typed": {"to"}, "label": {"t"}} {
			assert.Equal(t, want, dummies(name, func(d Dummy) bool { return d.WrittenBy != "" }), "what %s writes", name)
		}
		assert.Equal(t, []string{"in_module", "in_object", "as_address"}, dummies("keep", func(d Dummy) bool { return d.Kept }))

		assert.Contains(t, routine("count_any").Communicates, "it calls ask_ranks, which calls mpi_bcast")
		assert.Empty(t, routine("act_on_quiet").Communicates)
		assert.Contains(t, routine("has_local").Communicates, "it calls leave")
		assert.Len(t, s.Finalisers, 3)
		for _, name := range []string{"loud", "thing", "holder"} {
			assert.Contains(t, s.Finalisers["things."+name], "it calls leave, which calls mpi_barrier at effects.f90:", name)
		}
		assert.Contains(t, s.Routines[ProgramSymbol("Driver")].UsesWorld, "it uses MPI_COMM_WORLD at effects.f90:")

		assert.Equal(t, "shared of module things", routine("set_shared").Stores[0].Data)
		for pair, want := range map[string]string{
			"load_table read_table": "table", "grow read_u": "u", "fill_current read_u": "u", "fill_either read_u": "u",
			"set_gain read_gain": "config%gain", "set_gain read_offset": "", "set_config read_offset": "config",
			"start_timer read_timer": "", "be_verbose chatter": "", "tally chatter": "", "look_up look_up": "",
			"reset chatter": "energy", "be_verbose obey": "verbose", "integrate integrate": "last",
		} {
			setter, reader, _ := strings.Cut(pair, " ")
			assert.Equal(t, want, strings.TrimSuffix(Conflict(routine(setter), routine(reader)), " of module things"), pair)
		}
		assert.Empty(t, ConflictInEach(routine("integrate"), routine("integrate")))
		assert.NotEmpty(t, ConflictInEach(routine("reset"), routine("chatter")))

		for name, want := range map[string]string{
			"lag": "last", "hold": "last", "draw": "seed", "shake": "seed", "alternate": "the SAVE variable side of alternate in things",
			"chatter": "", "look_up": "", "integrate": "", "read_gain": "",
		} {
			assert.Equal(t, want, strings.TrimSuffix(routine(name).Carried(), " of module things"), "what %s carries", name)
		}
	})
}

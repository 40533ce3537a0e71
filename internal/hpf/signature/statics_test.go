package signature

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/native/fsource"
)

func TestGoReadsNoDataThatOnlyRankZeroHas(t *testing.T) {
	path := t.TempDir() // a name that no other run of this test has had
	libraries := []Library{{path, &fsource.Summary{Scopes: fsource.Scopes{"m": {}, "user": {Imports: map[string]string{"alias": "m.g"}}}}}}
	run := func(name string, serial bool, store fsource.Store) {
		routine := &fsource.Routine{Stores: []fsource.Store{store}}
		Use{Name: name, Serial: serial, Source: Source{routine: routine, library: path, symbol: name}}.Statics().NoteRun()
	}
	getA, setA := Access(libraries, "user", "alias%a")
	getB, _ := Access(libraries, "m", "g%b")
	assert.Empty(t, getA.SerialSetter())
	assert.Nil(t, getA.Provided())

	run("init", true, fsource.Store{Data: "g of module m", Always: true})
	assert.Equal(t, "init", getA.SerialSetter())
	setA.NoteRun()
	assert.Empty(t, getA.SerialSetter())
	require.NotNil(t, getA.Provided())
	assert.Equal(t, "g%a of module m", getA.Provided().Data)
	assert.Equal(t, "init", getB.SerialSetter())

	run("sometimes", false, fsource.Store{Data: "g%b of module m"})
	assert.Equal(t, "init", getB.SerialSetter())
	run("always", false, fsource.Store{Data: "g%b of module m", Always: true})
	assert.Empty(t, getB.SerialSetter())
	run("init", true, fsource.Store{Data: "g of module m", Always: true})
	assert.Equal(t, "init", getB.SerialSetter())
}

func TestEachNeedsIndependentCalls(t *testing.T) {
	path := t.TempDir()
	use := func(name string, serial bool, loads []string, stores ...fsource.Store) Use {
		return Use{Name: name, Serial: serial, Each: !serial, Source: Source{routine: &fsource.Routine{Stores: stores, Loads: loads}, library: path, symbol: name}}
	}
	const seed = "seed of module m"
	assert.ErrorContains(t, Admit(use("draw", false, []string{seed}, fsource.Store{Data: seed, Carried: true}), nil),
		"draw keeps seed of module m from one call to the next")
	assert.ErrorContains(t, Admit(use("cell", false, []string{seed}), []Use{use("init", true, nil, fsource.Store{Data: seed})}),
		"init is SERIAL, so it sets seed of module m on rank 0 alone, but cell runs on every rank")
	solver := fsource.Store{Data: seed}
	assert.NoError(t, Admit(use("solve_each", false, []string{seed}, solver), []Use{use("solve", true, []string{seed}, solver)}))
}

package debuginfo

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/native/fsource"
)

func TestCatalog(t *testing.T) {
	library := filepath.Join(t.TempDir(), "names.so")
	output, err := exec.Command("gcc", "-g3", "-fno-eliminate-unused-debug-types", "-shared", "-fPIC",
		"testdata/names.c", "testdata/classes.cpp", "-o", library).CombinedOutput()
	require.NoError(t, err, "%s", output)
	catalog := Catalog([]string{library})
	lookUp := func(name string) *fsource.Entity {
		entity, err := catalog.Lookup("", name)
		require.NoError(t, err, name)
		return entity
	}

	for name, want := range map[string]string{
		"NX": "8", "nx": "8", "CELLS": "14", "OPEN": "5", "BIG": "5000000000", "GAMMA": "1.4", "Size": "1", "SIZE": "2",
		"SLOW": "-1", "fast": "0", "corners": "8", "geo::corners": "8", "left": "3",
	} {
		require.NotNil(t, lookUp(name), name)
		assert.Equal(t, want, lookUp(name).Parameter.Value, name)
	}
	for _, name := range []string{"TWICE", "SHIFTED", "LOOP", "absent"} { // Go would give the first two other values than C
		assert.Nil(t, lookUp(name), name)
	}
	_, err = catalog.Lookup("", "size")
	require.ErrorContains(t, err, "could be SIZE or Size")

	assert.Equal(t, &fsource.Derived{TypeName: fsource.TypeName{Name: "gas_t"}, Size: 64, Sealed: true, Components: []fsource.Variable{
		{Name: "name", Type: fsource.Type{Base: "CHARACTER", Kind: "1", Length: "6"}},
		{Name: "on", Type: fsource.Type{Base: "LOGICAL", Kind: "1"}, Offset: 6},
		{Name: "table", Type: fsource.Type{Base: "REAL", Kind: "8"}, Offset: 8, Rank: 2, Lower: []int{1, 1}, Extents: []int{3, 2}},
		{Name: "z", Type: fsource.Type{Base: "COMPLEX", Kind: "4"}, Offset: 56},
	}}, lookUp("GAS_T").Type)
	assert.Equal(t, "gas_t", lookUp("cell").Type.Components[1].Derived.Name)
	type traits struct {
		name                  string
		size                  int
		opaque, hasProcedures bool
	}
	for name, want := range map[string]traits{
		"plan": {"plan_s", 0, true, false}, "list": {"list", 16, true, false}, "flags": {"flags", 4, true, false},
		"tight": {"tight", 9, false, false}, "tail": {"tail", 0, true, false}, "state": {"state", 0, true, false},
		"point": {"geo::Point", 16, false, false}, "Owner": {"geo::Owner", 4, false, true}, "Secret": {"geo::Secret", 4, true, false},
	} {
		d := lookUp(name).Type
		assert.Equal(t, want, traits{d.Name, d.Size, d.Opaque, d.HasProcedures}, name)
	}

	params := Open(library, "").Defined()[0].Params
	assert.Equal(t, []bool{true, false, false}, []bool{params[0].Type.PassesAsMembers(), params[1].Type.PassesAsMembers(), params[2].Type.PassesAsMembers()})

	catalog = Catalog([]string{library, "testdata/names.c"}) // as a library with no debug information
	assert.True(t, lookUp("absent").Type.Opaque)
}

package hpf_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/fsource"
)

func TestMistakesWithParticles(t *testing.T) {
	var names fsource.Answers
	require.NoError(t, json.Unmarshal([]byte(`{"": {
		"dot": {"Type": {"Name": "dot", "Components": [{"Name": "x", "Type": {"Base": "REAL", "Kind": "4"}}]}},
		"named": {"Type": {"Name": "named", "Components": [{"Name": "s", "Type": {"Base": "CHARACTER", "Kind": "1", "Length": "4"}}]}}}}`), &names))
	const list, in, inOut = "TYPE(dot), INTENT(INOUT) :: p(*)\n", "INTEGER, INTENT(IN) :: n\n", "INTEGER, INTENT(INOUT) :: n\n"
	for _, c := range []struct{ kind, body, remedy string }{
		{"C_SERIAL", list + in + "!TRINE$ PARTICLES p", "use C_LOCAL"},
		{"C_LOCAL", "REAL, INTENT(IN) :: p(*)\n" + in + "!TRINE$ PARTICLES p", "of a derived type"},
		{"C_LOCAL", "TYPE(named), INTENT(IN) :: p(*)\n" + in + "!TRINE$ PARTICLES p", "with no text"},
		{"C_LOCAL", "TYPE(dot), INTENT(OUT) :: p(*)\n" + in + "!TRINE$ PARTICLES p", "or add a COUNT"},
		{"C_LOCAL", "TYPE(dot), INTENT(IN) :: p(*)\n" + inOut + "!TRINE$ PARTICLES p, COUNT n", "drop COUNT"},
		{"C_LOCAL", list + in + "!TRINE$ PARTICLES p, COUNT n", "write SUPPLY n = LOCAL_SIZE(p)"},
		{"C_LOCAL", list + in + "!TRINE$ PARTICLES p\n!TRINE$ SUPPLY n = SIZE(p)", "use LOCAL_SIZE(p)"},
		{"C_LOCAL", list + in + "!TRINE$ PARTICLES p\n!TRINE$ PRIVATE p", "named by PARTICLES"},
		{"C_LOCAL", list + in + "!TRINE$ PARTICLES p\n!HPF$ DISTRIBUTE p(BLOCK)", "named by PARTICLES"},
	} {
		_, err := hpf.Parse("a.hpf", []byte(whole(c.kind, "p, n", c.body)), names)
		assert.ErrorContains(t, err, c.remedy)
	}
}

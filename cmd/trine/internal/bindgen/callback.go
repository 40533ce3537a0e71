package bindgen

import (
	"fmt"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/hpf"
)

// callbackType returns the type of the Go func for a procedure argument.
func callbackType(r *hpf.Routine) string {
	names := nameArgs(newScope(), r.Args)
	params, results := abi.FuncArgs(r)
	var fields []field
	for _, a := range params {
		if a.Dims != nil {
			fields = append(fields, field{names[a], "[]" + elementType(a)})
		} else {
			fields = append(fields, field{names[a], scalarType(a)})
		}
	}
	return fmt.Sprintf("func(%s) (%s)", fieldList(fields), human.Join(results, scalarType, ", ")) // formatting drops spare brackets
}

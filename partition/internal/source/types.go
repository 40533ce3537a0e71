package source

import (
	"go/build"
	"go/types"
	"os"
	"path/filepath"
	"slices"

	"github.com/trine-hpc/trine/partition/internal/lists"
)

// isPlainValue reports whether a type holds only numbers, booleans and strings, so that a copy shares nothing that can change.
func isPlainValue(t types.Type) bool {
	return consistsOf(t, types.IsNumeric|types.IsBoolean|types.IsString)
}

// isPointerFree reports whether a type holds only numbers and booleans.
func isPointerFree(t types.Type) bool { return consistsOf(t, types.IsNumeric|types.IsBoolean) }

// consistsOf reports whether a type is made of some basic types, in arrays and structs.
func consistsOf(t types.Type, allowed types.BasicInfo) bool {
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return t.Info()&allowed != 0 || t.Kind() == types.UntypedNil
	case *types.Array:
		return consistsOf(t.Elem(), allowed)
	case *types.Struct:
		for f := range t.Fields() {
			if !consistsOf(f.Type(), allowed) {
				return false
			}
		}
		return true
	}
	return false
}

func basicInfo(t types.Type) types.BasicInfo {
	if b, ok := t.Underlying().(*types.Basic); ok {
		return b.Info()
	}
	return 0
}

func isInt(t types.Type) bool {
	return t != nil && (types.Identical(t, types.Typ[types.Int]) || t == types.Typ[types.UntypedInt])
}

func isError(t types.Type) bool { return types.Identical(t, types.Universe.Lookup("error").Type()) }

// shareable reports whether rank 0 can send a value of a type to the others.
func shareable(t types.Type) bool {
	for range 8 { // a type may refer to itself
		switch u := t.Underlying().(type) {
		case *types.Slice:
			t = u.Elem()
		case *types.Pointer:
			t = u.Elem()
		default:
			return sendsAsScalar(t)
		}
	}
	return false
}

var storedAs = map[types.BasicKind]string{
	types.Float32: "float32", types.Float64: "float64", types.Complex64: "complex64", types.Complex128: "complex128",
	types.Int: "int64", types.Int32: "int32", types.Int64: "int64", types.Uint8: "uint8", types.Bool: "bool",
}

// arrayType returns the depth and the elements of a type that can be distributed, or 0.
func arrayType(t types.Type) (axes int, element types.Type) {
	for element = t.Underlying(); axes < 3; axes++ {
		s, ok := types.Unalias(element).(*types.Slice)
		if !ok {
			break
		}
		element = s.Elem()
	}
	if b, ok := element.Underlying().(*types.Basic); !ok || storedAs[b.Kind()] == "" {
		return 0, nil
	}
	return axes, element
}

func isArray(t types.Type) bool {
	if t == nil {
		return false
	}
	axes, _ := arrayType(t)
	return axes > 0
}

func (p *Package) standard(other *types.Package) bool {
	_, err := os.Stat(filepath.Join(build.Default.GOROOT, "src", other.Path()))
	return other != p.types && err == nil
}

// anyVariable reports whether a parameter or a result has a type that passes a test.
func anyVariable(list *types.Tuple, test func(types.Type) bool) bool {
	return slices.ContainsFunc(slices.Collect(list.Variables()), func(v *types.Var) bool { return test(v.Type()) })
}

func isNotScalar(t types.Type) bool {
	_, generic := t.(*types.TypeParam) // the arguments of each call are checked
	return !generic && !isPlainValue(t)
}

func scalarSignature(s *types.Signature) bool {
	inputs := lists.Map(slices.Collect(s.Params().Variables()), (*types.Var).Type)
	if last := len(inputs) - 1; s.Variadic() {
		inputs[last] = inputs[last].(*types.Slice).Elem()
	}
	if s.Recv() != nil {
		inputs = append(inputs, s.Recv().Type())
	}
	return !slices.ContainsFunc(inputs, isNotScalar) && !anyVariable(s.Results(), isNotScalar)
}

// sendsAsScalar reports whether every rank can hold a value of a type, and be sent it.
func sendsAsScalar(t types.Type) bool { return isPointerFree(t) || basicInfo(t)&types.IsString != 0 }

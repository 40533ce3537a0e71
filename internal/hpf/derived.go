package hpf

import "github.com/trine-hpc/trine/internal/native/fsource"

// A Derived is a derived type or a C struct that a file uses.
type Derived struct {
	*fsource.Derived
	Extends *Derived
	// Fields are the components that Go can reach, in order.
	Fields []*Field
	// Plain is set for a record. A type that is not is an object.
	Plain bool
}

// A Field is a component. Its Arg has its type and attributes, and as many Dims as it has axes.
type Field struct {
	Arg
	Declared fsource.Variable
}

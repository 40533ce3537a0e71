package fsource

// A Catalog says what the names in an interface file mean in the native code.
type Catalog interface {
	// Lookup returns what a name means in a scope, or nil if the scope has no such public name. A scope
	// is a module, a COMMON block such as "/grid/", or "" for C and C++. Fortran names are in lower case.
	// It is an error if the scope is not known. In a COMMON block, the name "" is a type whose components are its members.
	Lookup(scope, name string) (*Entity, error)
}

// An Entity is a public name. One of its fields is set, or none for what an interface
// cannot use, such as a namelist or a constant array. A type hides a generic name that is spelled alike.
type Entity struct {
	Parameter *Parameter `json:",omitempty"`
	Type      *Derived   `json:",omitempty"`
	Variable  *Variable  `json:",omitempty"`
	Procedure bool       `json:",omitempty"`
	// Interface is what a Procedure declares, unless it is generic or the sources only pass it on.
	Interface *Routine `json:",omitempty"`
}

// A Parameter is a named scalar constant.
type Parameter struct {
	Type Type
	// Value is an integer or a real as strconv reads it, "true" or "false", or the text itself.
	Value string
}

// A TypeName names a derived type or a C struct, so that [Catalog.Lookup] finds it.
type TypeName struct{ Scope, Name string }

// A Derived is a derived type or a C struct.
type Derived struct {
	TypeName           // where it is defined, whatever name it was looked up by
	Parent   *TypeName `json:",omitempty"` // that it extends
	// Components are the public ones in order, with those that it inherits first.
	Components []Variable `json:",omitempty"`
	Bindings   []Binding  `json:",omitempty"` // its own public ones

	// Opaque is set if it has data that Components does not show: private components,
	// procedure pointers, type parameters, bit fields, unions, or no definition at all.
	Opaque   bool `json:",omitempty"`
	Abstract bool `json:",omitempty"`
	// HasProcedures is set if it or an ancestor has any binding or finaliser, or is a C++ class that cannot be copied bit by bit.
	HasProcedures bool `json:",omitempty"`
	Sealed        bool `json:",omitempty"` // by SEQUENCE or BIND(C), so that it cannot be extended
	Size          int  `json:",omitempty"` // in bytes, for C and COMMON only
}

// A Binding is a type-bound procedure.
type Binding struct {
	Name      string // by which it is called: a procedure is listed once for each public name that leads to it
	Procedure string // that implements it in the type's module, or the interface of a deferred one
	Passed    int    // the position of the object among the dummies, or -1 for NOPASS
	Generic   bool   `json:",omitempty"` // Name is a generic name
}

// A Variable is a module variable, a member of a COMMON block, or a component.
type Variable struct {
	Name string
	// Type has the Base "DERIVED" or "CLASS" if Derived is set. The Length of a deferred-length string is ":".
	Type    Type
	Derived *TypeName `json:",omitempty"` // nil too for a type that no module makes public
	Rank    int       `json:",omitempty"`
	// Lower and Extents are those of an array whose shape is fixed, the fastest axis first.
	Lower, Extents                          []int  `json:",omitempty"`
	Allocatable, Pointer, Protected, Target bool   `json:",omitempty"`
	Offset                                  int    `json:",omitempty"` // in bytes, in a C struct or a COMMON block; -1 if it is not known
	Symbol                                  string `json:",omitempty"` // of its COMMON block, as the linker knows it
}

package ir

import (
	"fmt"
	"slices"
	"strings"
)

// A Packing is a way in which a parameter holds arrays.
type Packing int

// The packings.
const (
	Plain   Packing = iota // it holds none, or is one
	Fields                 // a struct, or a pointer to one
	Records                // a slice of structs or of pointers to them, with an array for each field
	Rows                   // a slice of short arrays
	Dense                  // gonum's matrix
)

// Unpacked says that a program is a plain copy of the user's function.
type Unpacked struct {
	Name     string // the original's
	Stem     string // that, after its type's if it is a method
	IsMethod bool
	Inputs   [][2]string // the names and types of its receiver and parameters
	Parts    []Part      // one for each of the program's parameters
	Code     string      // the copies
	Imports  map[string]string

	Outcomes  []string // the names of its last results, which stand for the fields that are assigned
	WriteBack string   // the statement that sets those from them
}

// A Part is a parameter of a plain copy.
type Part struct {
	Name, Type string
	Source     string // what it comes from, in the original's terms
	Packing    Packing
	Field      string // of the source's records
	Record     string // their type
	Indirect   bool   // the source has pointers to them
}

// Unpack makes a program stand for the function that it is a plain copy of.
func (p *Program) Unpack(u *Unpacked, constraint string) error {
	p.Unpacked, p.Constraint = u, constraint
	for name, path := range u.Imports {
		if other := p.Imports[name]; other != "" && other != path {
			return fmt.Errorf("%v: %s names both %s and %s; import one under another name", p.Line, name, path, other)
		}
		p.Imports[name] = path
	}
	for i, n := range p.Notes {
		p.Notes[i].Text = strings.ReplaceAll(n.Text, p.Name+"_", "")
	}
	for _, input := range u.Inputs {
		if !slices.ContainsFunc(p.Parameters, func(v *Var) bool { return v.Name == input[0] }) {
			p.UsedNames[input[0]] = true
		}
	}
	return nil
}

// Title returns what the user calls the function.
func (p *Program) Title() string {
	if p.Unpacked != nil {
		return p.Unpacked.Stem
	}
	return p.Name
}

package fsource

import (
	"cmp"
	"slices"
)

// addC adds the functions, and the variables that have initial values.
func (g *graph) addC(files []*cFile) {
	vertexOf := func(file *cFile, name string) *vertex {
		if file.static[name] {
			return g.vertex(vertexKey{name: file.name + ":" + name}, name)
		}
		return g.global(name)
	}
	for _, file := range files {
		for _, d := range file.definitions {
			v := vertexOf(file, d.key)
			v.name, v.defined, v.isData = d.name, true, d.isData
			for _, t := range d.uses {
				callees := file.program.callees(file, t.text)
				for _, callee := range callees {
					v.link(g.global(callee.key), "")
				}
				// A wrapper may have the name of what it calls.
				if callees == nil || !slices.ContainsFunc(callees, func(f *cFunction) bool { return f.key == t.text }) {
					v.link(vertexOf(file, t.text), place(t.file, t.line))
				}
			}
			if file.cxx && !d.isData {
				g.global(AnyCXX).link(v, "")
			}
		}
	}
}

// cCommunicators holds what the headers of Open MPI and MPICH make of the two names.
var cCommunicators = map[string]string{
	"ompi_mpi_comm_world": commWorld, "MPI_Comm)0x44000000": commWorld,
	"ompi_mpi_comm_self": commSelf, "MPI_Comm)0x44000001": commSelf,
}

// uses returns the names in code, but for data members, those that are hidden, and the arguments of MPI_Abort.
func (file *cFile) uses(tokens []token, hidden func(i int) bool) (uses []token) {
	for i := 0; i < len(tokens); i++ {
		t, next := tokens[i], tokens[min(i+1, len(tokens)-1)].text
		if t.text == "MPI_Comm" && i+2 < len(tokens) {
			t.text += next + tokens[i+2].text
		}
		isMember := i > 0 && (tokens[i-1].text == "." || tokens[i-1].text == "->")
		switch {
		case !t.isName() || hidden(i) || isMember && (!file.cxx || next != "("):
		case t.qualifier == "std::":
		case file.classes[t.text] != nil && (next == "*" || next == "&"): // which makes no object
		case t.text == "MPI_Abort":
			i = closing(tokens, i+1)
		default:
			t.text = cmp.Or(cCommunicators[t.text], tokens[i].text)
			uses = append(uses, t)
		}
		uses = append(uses, file.uses(t.inner, func(int) bool { return false })...)
	}
	return uses
}

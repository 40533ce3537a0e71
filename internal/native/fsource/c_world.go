package fsource

import "cmp"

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
			v := vertexOf(file, d.name)
			v.name, v.defined, v.isData = d.name, true, file.functions[d.name] == nil
			for _, t := range d.uses {
				v.link(vertexOf(file, t.text), place(t.file, t.line))
			}
		}
	}
}

// cCommunicators holds what the headers of Open MPI and MPICH make of the two names.
var cCommunicators = map[string]string{
	"ompi_mpi_comm_world": commWorld, "MPI_Comm)0x44000000": commWorld,
	"ompi_mpi_comm_self": commSelf, "MPI_Comm)0x44000001": commSelf,
}

// cUses returns the names in C code, but for members, those that are hidden, and the arguments of MPI_Abort.
func cUses(tokens []token, hidden func(i int) bool) (uses []token) {
	for i := 0; i < len(tokens); i++ {
		t := tokens[i]
		if t.text == "MPI_Comm" && i+2 < len(tokens) {
			t.text += tokens[i+1].text + tokens[i+2].text
		}
		switch {
		case !t.isName() || i > 0 && (tokens[i-1].text == "." || tokens[i-1].text == "->") || hidden(i):
		case t.text == "MPI_Abort":
			i = closing(tokens, i+1)
		default:
			t.text = cmp.Or(cCommunicators[t.text], tokens[i].text)
			uses = append(uses, t)
		}
	}
	return uses
}

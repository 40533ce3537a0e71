package mesh

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/trine-hpc/trine/internal/base/human"
)

// EntityNames are Gmsh's words for the dimensions.
var EntityNames = [...]string{"point", "curve", "surface", "volume"}

// String returns a description such as `curve 1 "left"`.
func (g Group) String() string {
	if g.Name == "" {
		return fmt.Sprintf("%s %d", EntityNames[g.Dim], g.Number)
	}
	return fmt.Sprintf("%s %d %q", EntityNames[g.Dim], g.Number, g.Name)
}

// FindGroups returns the indices of the groups with this name or, failing that, this
// number, in any dimension. It skips groups that the file gave no elements.
func (m *Mesh) FindGroups(nameOrNumber string) ([]int, error) {
	found := m.groupsWhere(func(g Group) bool { return g.Name != "" && g.Name == nameOrNumber })
	if number, err := strconv.Atoi(nameOrNumber); found == nil && err == nil {
		found = m.groupsWhere(func(g Group) bool { return g.Number == number })
	}
	if found == nil {
		return nil, fmt.Errorf("%s has no group %q; %s", m.Name, human.Abridge(nameOrNumber), m.listGroups())
	}
	first := m.Groups[found[0]]
	found = slices.DeleteFunc(found, func(i int) bool { return m.BlocksOf(i) == nil && m.Groups[i].Detached == 0 })
	if len(found) == 0 {
		return nil, fmt.Errorf("%s names %v but puts no elements in it; check the entities that the geometry lists for it. "+
			"All groups are empty if -save_all is used with format 2.2", m.Name, first)
	}
	return found, nil
}

func (m *Mesh) groupsWhere(match func(Group) bool) (found []int) {
	for i, g := range m.Groups {
		if match(g) {
			found = append(found, i)
		}
	}
	return found
}

func (m *Mesh) listGroups() string {
	const most = 30
	if len(m.Groups) == 0 {
		return "it has no physical groups, so define some in Gmsh"
	}
	list := "it has " + human.Join(m.Groups[:min(most, len(m.Groups))], Group.String, ", ")
	if len(m.Groups) > most {
		list += fmt.Sprintf(" and %d more", len(m.Groups)-most)
	}
	return list
}

// BlocksOf returns the elements of m.Groups[group].
func (m *Mesh) BlocksOf(group int) (blocks []Block) {
	for _, b := range m.Blocks {
		if slices.Contains(b.Groups, group) {
			blocks = append(blocks, b)
		}
	}
	return blocks
}

// Used reports for each of the mesh's count nodes whether any of the blocks has it.
func Used(blocks []Block, count int) []bool {
	used := make([]bool, count)
	for _, b := range blocks {
		for _, node := range b.Nodes {
			used[node] = true
		}
	}
	return used
}

// NodesIn returns the nodes that are [Used], ascending.
func NodesIn(blocks []Block, count int) (nodes []int32) {
	for node, used := range Used(blocks, count) {
		if used {
			nodes = append(nodes, int32(node))
		}
	}
	return nodes
}

package draft

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/fsource"
)

// variables drafts the public variables of each module, and the members of each COMMON block.
func (f *fortran) variables() (items []*item, err error) {
	for _, module := range f.own {
		names, err := f.modules.Defined(module)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if e, err := f.Lookup(module, name); err != nil {
				return nil, err
			} else if e != nil && e.Variable != nil {
				items = append(items, f.variable("module "+module, module, *e.Variable))
			}
		}
	}
	for _, block := range slices.Sorted(maps.Keys(f.commons)) {
		if isMPIs(block) {
			continue
		}
		whole, err := f.Lookup(block, "")
		if err != nil {
			return nil, err
		}
		for _, v := range whole.Type.Components {
			items = append(items, f.variable("COMMON "+block, "", v))
		}
	}
	return items, nil
}

// isMPIs recognises the COMMON blocks that mpif.h declares, in Open MPI and in MPICH.
func isMPIs(block string) bool {
	return strings.HasPrefix(block, "/mpi_fortran_") || strings.HasPrefix(block, "/mpipriv") || strings.HasPrefix(block, "/mpifcmb")
}

func (f *fortran) variable(place, module string, v fsource.Variable) *item {
	i := &item{Omission: Omission{Kind: Variable, Name: v.Name, Place: place}}
	uses := &useList{catalog: f, module: module}
	declaration, err := uses.spell(v.Type, v.Derived)
	if err != nil {
		i.Reason = "it " + err.Error()
		return i
	}
	if v.Allocatable {
		declaration += ", ALLOCATABLE"
	} else if v.Pointer {
		declaration += ", POINTER"
	}
	axes := slices.Repeat([]string{":"}, v.Rank)
	for k, extent := range v.Extents {
		axes[k] = strings.TrimPrefix(fmt.Sprintf("%d:%d", v.Lower[k], v.Lower[k]+extent-1), "1:")
	}
	if declaration += " :: " + v.Name; v.Rank > 0 {
		declaration += "(" + strings.Join(axes, ",") + ")"
	}
	head, end := i.block()
	lines := slices.Concat([]string{head}, uses.lines(), []string{declaration, end})
	if _, err := hpf.Parse("draft", []byte(strings.Join(lines, "\n")), f); err != nil {
		i.Reason = reasonOf(err)
		return i
	}
	i.lines, i.uses = []string{declaration}, uses.lines()
	return i
}

// block returns the first and last lines of the block that holds a variable.
func (i *item) block() (head, end string) {
	keyword, name, _ := strings.Cut(i.Place, " ")
	keyword = strings.ToUpper(keyword)
	return keyword + " " + name, "END " + keyword
}

// usesOf returns the USE lines of a block.
func usesOf(section []*item) (lines []string) {
	for _, i := range section {
		if i.Reason == "" {
			lines = append(lines, i.uses...)
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

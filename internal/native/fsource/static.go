package fsource

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// statics finds the data that outlives a call. Each unit has its own symbol for such
// a variable, so one shared symbol stands for them all.
type statics struct {
	shared  map[string]*Symbol
	known   map[*Symbol]*Symbol
	blocks  map[string]*commonBlock
	timers  map[*Symbol]bool
	targets map[*Symbol][]*Symbol // the static data at which each static pointer may point
}

// A commonBlock is a named COMMON block, as its first declaration has it.
type commonBlock struct {
	members []string
	layout  string
	varies  bool // units lay it out differently, so its members cannot be told apart
}

func newStatics(units []*Unit) statics {
	d := statics{
		shared: map[string]*Symbol{}, known: map[*Symbol]*Symbol{}, blocks: map[string]*commonBlock{},
		timers: map[*Symbol]bool{}, targets: map[*Symbol][]*Symbol{},
	}
	for _, u := range allUnits(units) {
		d.addBlocks(u)
	}
	return d
}

func (d statics) addBlocks(u *Unit) {
	for name, members := range u.commons {
		if name == "" {
			continue
		}
		layout := ""
		for _, member := range members {
			if s := u.Lookup(member); s != nil {
				layout += fmt.Sprint(s.Type)
				for _, b := range s.Dims {
					layout += b.Lower.Format(unnamed) + ":" + b.Upper.Format(unnamed) + ","
				}
			}
		}
		if d.blocks[name] == nil {
			d.blocks[name] = &commonBlock{members: members, layout: layout}
		}
		overlaid := slices.ContainsFunc(u.equivalenced, func(n *Node) bool { return slices.Contains(members, n.Text) })
		block := d.blocks[name]
		block.varies = block.varies || block.layout != layout || overlaid
	}
}

func unnamed(*Node) string { return "" }

// canonical returns the shared symbol for static data, and any other symbol as it is.
func (d statics) canonical(s *Symbol) *Symbol {
	if s == nil || !s.Is("VARIABLE") || s.isDummy() || strings.HasPrefix(s.Name, "_") { // the compiler's own
		return s
	}
	if d.known[s] == nil {
		d.known[s] = s
		if name, wholeBlock := d.name(s); name != "" {
			if d.shared[name] == nil {
				shared := *s
				shared.static, shared.wholeBlock = name, wholeBlock
				d.shared[name] = &shared
			}
			d.known[s] = d.shared[name]
		}
	}
	return d.known[s]
}

// narrow makes each reference to a component of a module's scalar into one to data of its own.
func (d statics) narrow(u *Unit, nodes []*Node) {
	for _, n := range nodes {
		for s := d.canonical(u.Variable(n)); s != nil && len(n.Children) == 0 && len(n.parts) > 0 && strings.Contains(s.static, ofModule); s = n.component {
			c := s.component(n.parts[0].Text)
			if c == nil {
				break
			}
			path, module, _ := strings.Cut(s.static, ofModule)
			if n.component = s; c.definition == nil || c.definition != s.definition.parent() { // the source leaves out parents
				name := moduleData(path+"%"+c.Name, module)
				if d.shared[name] == nil {
					shared := *c
					shared.static, shared.whole = name, s
					d.shared[name] = &shared
				}
				n.component = d.shared[name]
			}
			if n.parts = n.parts[1:]; len(n.parts) > 0 && n.parts[0].kind == groupNode && c.Is("DIMENSION") {
				n.Children, n.parts = n.parts[0].Children, n.parts[1:]
			}
			if len(n.parts) == 0 {
				n.parts = nil
			}
		}
		d.narrow(u, n.Children)
		d.narrow(u, n.parts)
	}
}

func (d statics) notePointer(pointer, target *Symbol) {
	if pointer != target && !slices.Contains(d.targets[pointer], target) {
		d.targets[pointer] = append(d.targets[pointer], target)
	}
}

// summarise returns a routine's Stores and Loads.
func (d statics) summarise(e *Effects) (stores []Store, loads []string) {
	for s, u := range e.usages {
		if s.static == "" {
			continue
		}
		for _, data := range append([]*Symbol{s}, d.targets[s]...) {
			if u.loads() {
				loads = append(loads, data.static)
			}
			if own := e.usages[data]; u.Written && (data == s || own == nil || !own.Written) {
				stores = append(stores, Store{
					Data: data.static, SetUpBy: u.setUpBy, Only: u.setUpBy != "" && !u.stored, Saved: strings.HasPrefix(data.static, savedPrefix),
					Always: u.defines && data == s, Tally: !u.overwritten && u.depends&used == 0, Timer: d.timers[data],
					Carried: u.depends&carried != 0 && u.inAnyMode && (u.stored || u.toggles) && !d.timers[data],
				})
			}
		}
	}
	// Several pointers may lead to the same data, and the order must be the same in every build.
	slices.SortFunc(stores, func(a, b Store) int {
		if a.Data == b.Data {
			return strings.Compare(fmt.Sprint(a), fmt.Sprint(b))
		}
		return strings.Compare(a.Data, b.Data)
	})
	slices.Sort(loads)
	return slices.Compact(stores), slices.Compact(loads)
}

// holders returns a routine's Holders.
func (d statics) holders(e *Effects) (names []string) {
	for s := range e.usages {
		if s.static != "" && (s.Type.Base == "DERIVED" || s.Type.Base == "CLASS") {
			for _, data := range append([]*Symbol{s}, d.targets[s]...) {
				names = append(names, data.static)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// inCommon returns [Summary.InCommon].
func (d statics) inCommon(units []*Unit) map[string]string {
	names := map[string]string{}
	for _, u := range allUnits(units) {
		for block, members := range u.commons {
			for _, name := range members {
				if s := u.Symbols[name]; s != nil {
					names["/"+block+"/."+name] = d.canonical(s).static
					if module := u.module(); module != "" {
						names[module+"."+name] = d.canonical(s).static
					}
				}
			}
		}
	}
	return names
}

const ofModule = " of module "

func moduleData(name, module string) string { return name + ofModule + module }

const savedPrefix = "the SAVE variable "

func (d statics) name(s *Symbol) (name string, wholeBlock bool) {
	switch {
	case s.Is("IN-COMMON"):
		return d.commonName(s)
	case s.homeModule() != "":
		return moduleData(s.Name, s.homeModule()), false
	case s.unit.isMain(): // which runs once
		return "", false
	case s.Is("EXPLICIT-SAVE") || s.Is("IMPLICIT-SAVE") || s.Is("SAVE") || s.Is("DATA"):
		return savedPrefix + s.Name + " of " + s.unit.fullName(), false
	default:
		return "", false
	}
}

func (d statics) commonName(s *Symbol) (name string, wholeBlock bool) {
	u := s.unit
	for _, block := range slices.Sorted(maps.Keys(u.commons)) {
		if block == "" {
			continue
		} else if i := slices.Index(u.commons[block], s.Name); i >= 0 && !d.blocks[block].varies {
			return d.blocks[block].members[i] + " in COMMON /" + block + "/", false
		} else if i >= 0 {
			return "COMMON /" + block + "/", true
		}
	}
	// It overlays the member that stands next to it in an EQUIVALENCE.
	overlays := slices.DeleteFunc(slices.Clone(u.equivalenced), func(n *Node) bool { return n.kind != variableNode })
	for i := range overlays {
		for _, partner := range overlays[max(i-1, 0):min(i+2, len(overlays))] {
			for _, block := range slices.Sorted(maps.Keys(u.commons)) {
				if block != "" && overlays[i].Text == s.Name && slices.Contains(u.commons[block], partner.Text) {
					return "COMMON /" + block + "/", true
				}
			}
		}
	}
	return "blank COMMON", true // the dump does not list its members
}

// ownName is the name in u's first statement.
func (u *Unit) ownName() string {
	if parts := masterName.FindStringSubmatch(u.Name); parts != nil {
		return parts[1]
	}
	return u.Name
}

// fullName tells apart units that have one name.
func (u *Unit) fullName() string {
	if u.Parent != nil {
		return u.ownName() + " in " + u.Parent.fullName()
	}
	return u.ownName()
}

// address returns where an integer scalar of a module or a named COMMON block lies, or nil.
func (s *Symbol) address() *Static {
	size := s.bytes()
	switch {
	case size != 4 && size != 8, s.Is("POINTER") || s.Is("ALLOCATABLE") || s.Is("THREADPRIVATE") || s.Label != "":
		return nil
	case !s.Is("IN-COMMON") && s.homeModule() != "":
		return &Static{Symbol: "__" + s.homeModule() + "_MOD_" + s.Name, Size: size}
	}
	for block, members := range s.unit.commons {
		at := slices.Index(members, s.Name)
		if at < 0 || block == "" {
			continue
		}
		offset := 0
		for _, member := range members[:at+1] {
			m := s.unit.Lookup(member)
			if m == nil || m.bytes() == 0 {
				return nil
			}
			// Padding depends on the compiler's flags.
			if kind, _ := strconv.Atoi(m.Type.Kind); offset%kind != 0 {
				return nil
			}
			offset += m.bytes()
		}
		return &Static{Symbol: block + "_", Offset: offset - size, Size: size}
	}
	return nil
}

// bytes returns the size of a numeric or logical variable with constant bounds, or else 0.
func (s *Symbol) bytes() int {
	kind, _ := strconv.Atoi(s.Type.Kind)
	size := kind * map[string]int{"INTEGER": 1, "LOGICAL": 1, "REAL": 1, "COMPLEX": 2}[s.Type.Base]
	if kind == 10 || s.Is("POINTER") {
		return 0
	}
	for _, b := range s.Dims {
		lower, hasLower := b.Lower.Integer()
		upper, hasUpper := b.Upper.Integer()
		if !hasLower || !hasUpper {
			return 0
		}
		size *= max(upper-lower+1, 0)
	}
	return size
}

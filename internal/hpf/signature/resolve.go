package signature

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/fsource"
	"github.com/trine-hpc/trine/internal/native/solib"
)

// A Library is the summary of a shared object's sources. One that Trine did not build has none.
type Library struct {
	path    string
	summary *fsource.Summary
}

// Open reads the summaries of those shared objects that have one.
func Open(paths ...string) (libraries []Library, err error) {
	for _, path := range paths {
		text := solib.Section(path, fsource.Section)
		if text == nil {
			continue
		}
		summary := new(fsource.Summary)
		if err := json.Unmarshal(text, summary); err != nil {
			return nil, fmt.Errorf("%s is damaged: %w; delete it and build it again", path, err)
		}
		libraries = append(libraries, Library{path, summary})
	}
	return libraries, nil
}

// A Source is the routine that an interface stands for. The zero Source is one that is not known.
type Source struct {
	routine    *fsource.Routine // nil if only its keywords are known
	library    string
	symbol     string
	place      string             // of the routine, once the debug information has shown it
	keywords   []string           // of a module's procedure, for all its dummies
	positions  []int              // of each argument among the dummies
	candidates []*fsource.Routine // of a generic name, if only the compiler can choose among them
	c          *CFunction         // for a routine of a C kind
}

// Known reports whether the routine is among the sources.
func (s Source) Known() bool { return s.routine != nil }

// Position returns where arg stands among the routine's dummies.
func (s Source) Position(arg *hpf.Arg) int {
	if s.positions == nil {
		return arg.Index
	}
	return s.positions[arg.Index]
}

// Keyword returns the name by which a module's procedure takes arg.
func (s Source) Keyword(arg *hpf.Arg) string {
	if s.keywords == nil {
		return arg.Name
	}
	return s.keywords[s.Position(arg)]
}

// dummy returns what the source says of arg, or nil.
func (s Source) dummy(arg *hpf.Arg) *fsource.Dummy {
	if s.routine == nil || s.Position(arg) >= len(s.routine.Dummies) {
		return nil
	}
	return &s.routine.Dummies[s.Position(arg)]
}

// Resolve finds r in the first library that has it. A generic name leads to the
// procedure that Fortran would choose.
func Resolve(r *hpf.Routine, libraries []Library) (Source, error) {
	for _, l := range libraries {
		if specifics := l.specifics(r); specifics != nil && isShimmed(r) {
			return l.choose(r, specifics)
		} else if routine := l.summary.Routines[symbol(r)]; routine != nil && !isShimmed(r) {
			return Source{routine: routine, library: l.path, symbol: symbol(r)}, nil
		}
	}
	return Source{}, nil
}

// Internal returns an error if r's name is that of an internal procedure, and of no other.
func Internal(r *hpf.Routine, libraries []Library) error {
	for _, l := range libraries {
		name := strings.ToLower(r.External)
		others := slices.ContainsFunc(slices.Collect(maps.Values(l.summary.Routines)), func(other *fsource.Routine) bool { return other.Name == name })
		if host := l.summary.Hosts[name]; host != "" && !others {
			return mistake(r.Pos, "%s is internal to %s, so nothing outside that can call it; "+
				"move it into a module, pass it what it uses of its host, and name the module in a !TRINE$ MODULE line", r.Name, host)
		}
	}
	return nil
}

func (l Library) choose(r *hpf.Routine, specifics []fsource.Specific) (Source, error) {
	var best Source
	var bestErr error
	var forms []string
	var known []*fsource.Routine
	bestScore, allKnown := -1, true
	for _, specific := range specifics {
		s := Source{routine: l.summary.Routines[specific.Symbol], library: l.path, symbol: specific.Symbol, keywords: specific.Keywords}
		var err error
		s.positions, err = matchOrRename(r, s.keywords, s.where())
		if err == nil {
			err = s.checkLeftOut(r)
		}
		if len(specifics) == 1 && (s.Known() || s.keywords != nil) {
			return s, err
		}
		if allKnown = allKnown && s.Known(); !s.Known() {
			continue
		}
		forms, known = append(forms, s.form()), append(known, s.routine)
		if score := s.score(r, err == nil); score > bestScore {
			best, bestErr, bestScore = s, err, score
		}
	}
	switch {
	case !allKnown && bestScore < exactMatch:
		return Source{candidates: known}, nil
	case bestScore < 0:
		return Source{}, mistake(r.Pos, "the generic name %s has no procedure with the arguments of %s; declare one of these: %s",
			r.External, r.Name, strings.Join(forms, "; "))
	}
	return best, bestErr
}

// These add up to the score of a specific procedure against an interface.
const (
	notElemental = 1 << iota
	sameNames
	wellFormed
	exactMatch = wellFormed + sameNames + notElemental
)

// score returns a sum of those, or -1 if a type or a rank differs.
func (s Source) score(r *hpf.Routine, isWellFormed bool) int {
	if s.positions == nil {
		return -1
	}
	total := sameNames
	for _, arg := range r.Args {
		d := s.dummy(arg)
		if d == nil || !d.Procedure && !fitsType(arg, d) || d.Procedure != (arg.Type == hpf.Procedure) ||
			d.Rank >= 0 && d.Rank != len(arg.Dims) && !s.routine.Elemental {
			return -1
		}
		if !strings.EqualFold(s.Keyword(arg), arg.Name) {
			total = 0
		}
	}
	if isWellFormed {
		total += wellFormed
	}
	if !s.routine.Elemental {
		total += notElemental
	}
	return total
}

// sameType takes a type that does not show, or that stands for any, to be right.
func sameType(t hpf.Type, source fsource.Type) bool {
	switch source.Base {
	case "", "UNKNOWN":
		return true
	case "CLASS", "DERIVED":
		return source.Kind == "*"
	case "CHARACTER":
		return t == hpf.Character
	default:
		return source.Kind == "" || source.Kind == "0" || types[t].spelling == spell(source)
	}
}

func spell(t fsource.Type) string {
	switch {
	case t.Base == "LOGICAL" && t.Kind == "1":
		return "LOGICAL(c_bool)"
	case t.Base == "CHARACTER":
		return "CHARACTER(*)"
	case t.Base == "DERIVED":
		return "TYPE(" + t.Kind + ")"
	default:
		return t.Base + "(" + t.Kind + ")"
	}
}

// form shows a specific procedure's arguments.
func (s Source) form() string {
	var dummies []string
	for _, d := range s.routine.Dummies {
		text := spell(d.Type) + " " + d.Name
		if d.Procedure {
			text = "procedure " + d.Name
		} else if d.Rank > 0 {
			text += colons(d.Rank)
		}
		dummies = append(dummies, text)
	}
	return "(" + strings.Join(dummies, ", ") + ")"
}

func colons(rank int) string { return "(" + strings.Repeat(":,", max(rank, 1)-1) + ":)" }

func (s Source) where() string {
	if s.routine == nil {
		return "in its module"
	} else if s.place != "" {
		return "at " + s.place
	}
	return "in " + s.routine.File
}

func (s Source) checkLeftOut(r *hpf.Routine) error {
	for i := 0; s.routine != nil && i < len(s.routine.Dummies); i++ {
		if d := s.routine.Dummies[i]; !d.Optional && !slices.Contains(s.positions, i) {
			return mistake(r.Pos, "%s leaves out %s, which is not OPTIONAL %s; %s", r.Name, d.Name, s.where(), listArguments(s.keywords))
		}
	}
	return nil
}

func listArguments(names []string) string {
	return "list them as the routine does: (" + strings.Join(names, ", ") + ")"
}

// matchOrRename is [match], but lets a full list of arguments rename them.
func matchOrRename(r *hpf.Routine, names []string, where string) ([]int, error) {
	positions, err := match(r, names, where)
	if positions != nil || len(names) != len(r.Args) {
		return positions, err
	}
	for i := range r.Args {
		positions = append(positions, i)
	}
	return positions, checkOrder(r, names, where)
}

// match returns the position of each argument among the names of a procedure's dummies.
// The positions are nil if a name is unknown, and valid if only the order is wrong.
func match(r *hpf.Routine, names []string, where string) ([]int, error) {
	positions := make([]int, len(r.Args))
	for i, arg := range r.Args {
		positions[i] = slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, arg.Name) })
		if positions[i] < 0 {
			return nil, mistake(arg.Pos, "%s has no argument %s %s; %s", r.Name, arg.Name, where, listArguments(names))
		}
	}
	for i := 1; i < len(positions); i++ {
		if positions[i] < positions[i-1] {
			return positions, mistake(r.Pos, "%s has %s before %s here but after it %s; %s", r.Name, r.Args[i-1].Name, r.Args[i].Name, where, listArguments(names))
		}
	}
	return positions, nil
}

// checkOrder refuses, in a list that is passed by position, a name that the routine has elsewhere.
func checkOrder(r *hpf.Routine, names []string, where string) error {
	args := r.Args[:min(len(r.Args), len(names))]
	for i, arg := range args {
		j := slices.IndexFunc(names[:len(args)], func(name string) bool { return strings.EqualFold(name, arg.Name) })
		if j < 0 || strings.EqualFold(names[i], arg.Name) {
			continue
		}
		// With another type, the name is a coincidence.
		if other := args[j]; strings.EqualFold(other.Name, names[i]) || other.Type == arg.Type && (other.Dims == nil) == (arg.Dims == nil) {
			return mistake(r.Pos, "%s is argument %d of %s here but argument %d %s; %s", arg.Name, i+1, r.Name, j+1, where, listArguments(names))
		}
	}
	return nil
}

// UsesWorld returns a clause that says how the routine reaches MPI_COMM_WORLD, such as "it calls sweep,
// which uses MPI_COMM_WORLD at relax.f:12". It returns "" if it does not, other than to abort, or is
// not among the sources. The BLACS routines that start from the world count as uses of it.
func (s Source) UsesWorld() string {
	return s.firstClause(func(r *fsource.Routine) string { return r.UsesWorld })
}

// Communicates is [Source.UsesWorld] for a call of any routine that involves other
// ranks. A routine that names MPI_COMM_SELF is taken to keep to itself.
func (s Source) Communicates() string {
	return s.firstClause(func(r *fsource.Routine) string { return r.Communicates })
}

func (s Source) firstClause(of func(*fsource.Routine) string) string {
	for _, r := range append([]*fsource.Routine{s.routine}, s.candidates...) {
		if r != nil && of(r) != "" {
			return of(r)
		}
	}
	return ""
}

package build

import (
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// A Layout marks sources that were found in directories. Of those, a build takes
// what it can and lists the rest as [Omissions].
type Layout struct {
	Named []string            // the sources that the user named, which must build, and win over the others
	Flags map[string][]string // from the project's own build, by source
}

// A Directory is files with their Layout, which [Read] notices.
type Directory struct {
	fs.FS
	Of Layout
}

// Layout returns d.Of.
func (d *Directory) Layout() *Layout { return &d.Of }

// Without returns the layout less some sources. The nil Layout stays nil.
func (l *Layout) Without(sources []string) *Layout {
	if l == nil {
		return nil
	}
	rest := &Layout{Named: l.Named, Flags: maps.Clone(l.Flags)}
	for _, name := range sources {
		delete(rest.Flags, name)
	}
	return rest
}

func (l *Layout) flagsOf(source string) []string {
	if l == nil {
		return nil
	}
	return l.Flags[source]
}

func (t *Tree) mayOmit(source string) bool {
	return t.layout != nil && !t.isGenerated(source) && !slices.Contains(t.layout.Named, source)
}

var asideFolder = regexp.MustCompile(`(?i)(^|/)((\w+[_-])?tests?|testing|examples?|demos?|samples?|bench(marks?)?|archive|old|deprecated|docs?)/`)

// IsAside reports whether a file is in a folder of tests, examples or old code.
func IsAside(name string) bool { return asideFolder.MatchString(name) }

// SharedFolders counts the folders that hold both of two files.
func SharedFolders(a, b string) (n int) {
	for dir := path.Dir(a); dir != "." && dir != "/"; dir = path.Dir(dir) {
		if strings.HasPrefix(b, dir+"/") {
			n++
		}
	}
	return n
}

// choose returns which of the sources that define one name is meant in the source user, or by a caller
// from outside if user is "". If nothing tells the best apart, it returns all of those.
func (t *Tree) choose(definers []string, user string, hasProgram func(source string) bool) (best []string) {
	demerits := func(source string) []int {
		return []int{
			count(t.mayOmit(source)), count(IsAside(source) && !IsAside(user)), count(hasProgram(source)),
			-SharedFolders(source, user), strings.Count(source, "/"),
		}
	}
	least := slices.MinFunc(definers, func(a, b string) int { return slices.Compare(demerits(a), demerits(b)) })
	for _, source := range definers {
		if source == least || slices.Equal(demerits(source), demerits(least)) && !t.sameText(source, least) {
			best = append(best, source)
		}
	}
	return best
}

func (t *Tree) sameText(a, b string) bool {
	return slices.Equal(t.files[a], t.files[b]) && slices.Equal(t.layout.flagsOf(a), t.layout.flagsOf(b))
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

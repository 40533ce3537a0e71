package bindgen

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/trine-hpc/trine/internal/native/fsource/sourceset"
)

// sources returns an expression for the native code as a file system, or "".
func (g *generator) sources() (string, error) {
	files, err := g.files()
	set, _ := g.Sources.(*sourceset.Set)
	if err != nil || files == "" || set == nil || set.Layout() == nil {
		return files, err
	}
	named, flags := "nil", "nil"
	if layout := set.Layout(); len(layout.Named) > 0 {
		named = fmt.Sprintf("%#v", layout.Named)
	}
	if own := set.Layout().Flags; len(own) > 0 {
		flags = "map[string][]string{\n"
		for _, name := range slices.Sorted(maps.Keys(own)) {
			flags += fmt.Sprintf("%q: %s,\n", name, strings.TrimPrefix(fmt.Sprintf("%#v", own[name]), "[]string"))
		}
		flags += "}"
	}
	return fmt.Sprintf("%s.Directory(%s, %s, %s)", g.use(boundPackage), files, named, flags), nil
}

func (g *generator) files() (string, error) {
	if g.Sources == nil {
		return "", nil
	}
	var names []string
	err := fs.WalkDir(g.Sources, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	})
	if err != nil || len(names) == 0 {
		return "", err
	}
	if root, ok := g.embeddable(names); ok {
		return g.embed(root, names), nil
	}
	return g.inline(names)
}

var (
	plainName = regexp.MustCompile(`^[A-Za-z0-9][\w.+-]*\w$|^[A-Za-z0-9]$`)
	// Go keeps these out of modules, on every system.
	reservedName = regexp.MustCompile(`(?i)^((aux|con|nul|prn|com\d|lpt\d)(\.|$)|vendor$)`)
)

// embeddable says whether go:embed reaches all the files, and where their root is
// from the folder. It follows no links, and does not enter another module.
func (g *generator) embeddable(names []string) (root string, ok bool) {
	dir, dirErr := filepath.EvalSymlinks(g.folder.dir)
	onDisk, rootErr := filepath.EvalSymlinks(g.Root)
	root, err := filepath.Rel(dir, onDisk)
	if dirErr != nil || rootErr != nil || err != nil {
		return "", false
	}
	for _, name := range names {
		at := dir
		for element := range strings.SplitSeq(path.Join(root, name), "/") {
			at = filepath.Join(at, element)
			info, err := os.Lstat(at)
			if err != nil || info.Mode()&fs.ModeSymlink != 0 || !plainName.MatchString(element) || reservedName.MatchString(element) {
				return "", false
			}
			if _, err := os.Stat(filepath.Join(at, "go.mod")); err == nil {
				return "", false
			}
		}
	}
	return root, true
}

func (g *generator) embed(root string, names []string) string {
	g.printf("\n")
	for _, name := range names {
		g.printf("//go:embed %s\n", path.Join(root, name))
	}
	variable := g.globals.numbered(g.folder.prefix() + "Sources")
	g.printf("var %s %s.FS\n", variable, g.use("embed"))
	if root == "." {
		return variable
	}
	return fmt.Sprintf("%s.Must(%s.Sub(%s, %q))", g.use(runtimePackage), g.use("io/fs"), variable, root)
}

// inline keeps the output to one file, where copies could go stale or be mistaken
// for the originals.
func (g *generator) inline(names []string) (string, error) {
	var b strings.Builder
	fmt.Fprintf(&b, "%s.MapFS{\n", g.use("testing/fstest"))
	for _, name := range names {
		content, err := fs.ReadFile(g.Sources, name)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&b, "%q: {Data: []byte(%s)},\n", name, literal(string(content)))
	}
	return b.String() + "}", nil
}

// literal returns a Go expression for exactly text, in raw strings as far as they
// can hold it.
func literal(text string) string {
	var pieces []string
	var run strings.Builder
	raw := true
	flush := func() {
		if raw {
			pieces = append(pieces, "`"+run.String()+"`")
		} else {
			pieces = append(pieces, strconv.Quote(run.String()))
		}
		run.Reset()
	}
	for line := range strings.Lines(text) {
		// go generate obeys a directive even inside a raw string.
		fits := strconv.CanBackquote(strings.TrimSuffix(line, "\n")) && !strings.HasPrefix(line, "//go:")
		if fits != raw && run.Len() > 0 {
			flush()
		}
		raw = fits
		run.WriteString(line)
	}
	flush()
	return strings.Join(pieces, " + ")
}

package signature

import (
	"slices"
	"strings"
)

// Copyable returns the file of a routine that uses no static data, so that a second copy of its code would do
// as well as the first. With it come the files that define each routine and module of its library.
func (s Source) Copyable(libraries []Library) (file string, files map[string][]string) {
	i := slices.IndexFunc(libraries, func(l Library) bool { return l.path == s.library })
	if !s.Known() || i < 0 || s.routine.Bodiless || len(s.routine.Stores)+len(s.routine.Loads) > 0 {
		return "", nil
	}
	files = map[string][]string{}
	for symbol, r := range libraries[i].summary.Routines {
		name := strings.ToLower(r.Name)
		if module, _, found := strings.Cut(symbol, "_MOD_"); found {
			name = strings.TrimPrefix(module, "__")
		}
		if !slices.Contains(files[name], r.File) {
			files[name] = append(files[name], r.File)
			slices.Sort(files[name])
		}
	}
	return s.routine.File, files
}

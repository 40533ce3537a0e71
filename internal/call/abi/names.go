package abi

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/trine-hpc/trine/internal/native/fsource"
)

// loadChecked is Load, and refuses a library in which the interface's names have changed their meaning.
func (l *Library) loadChecked() error {
	l.checking.Do(func() {
		if l.checked = l.Load(); l.checked == nil && l.file != nil {
			l.checked = l.checkNames()
		}
	})
	return l.checked
}

// checkNames compares what the parser was told with what the library has: a source may be edited after trine bind has run.
func (l *Library) checkNames() error {
	sources, err := l.resolved()
	if err != nil {
		return err
	}
	others := l.build.Catalog()
	for _, scope := range slices.Sorted(maps.Keys(l.file.Names)) {
		for _, name := range slices.Sorted(maps.Keys(l.file.Names[scope])) {
			now, err := (*fsource.Entity)(nil), fsource.ErrNoScope
			for i := 0; i < len(sources.libraries) && errors.Is(err, fsource.ErrNoScope); i++ {
				now, err = sources.libraries[i].Lookup(scope, name)
			}
			if errors.Is(err, fsource.ErrNoScope) && (sources.libraries == nil || scope == "") {
				now, err = others.Lookup(scope, name)
			}
			// A node with no module files cannot tell, and cannot have built another version either.
			if err == nil && !sameEntity(l.file.Names[scope][name], now) {
				return fmt.Errorf("%s has changed in the native code since %s was bound; run trine bind again", qualified(scope, name), l.file.Name)
			}
		}
	}
	return nil
}

func sameEntity(a, b *fsource.Entity) bool {
	x, _ := json.Marshal(a.Declared()) // it holds nothing that JSON lacks
	y, _ := json.Marshal(b.Declared())
	return string(x) == string(y)
}

func qualified(scope, name string) string {
	if scope == "" {
		return name
	}
	return name + ", of " + scope + ","
}

package arrayio

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/trine-hpc/trine/arrayio/internal/ckpt"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/files/teamfile"
	"github.com/trine-hpc/trine/runtime"
)

// Save writes the items into one checkpoint file, which may have any name. The
// bytes do not depend on the mappings or the order of the items, nor on the number of ranks
// unless there are particles.
//
// The file appears whole or not at all, even if the job is killed, and is on the
// disk when Save returns. Until then an older file of that name is unchanged.
//
// Collective: all ranks pass the same path and items, and a scalar has the same
// value on all. A failure to do with the file wraps the same [*Error] on all.
func Save(t *runtime.Team, path string, items ...Item) error {
	o := collective.Begin("arrayio.Save", (*team.Team)(t))
	return withItems(o, path, items, saving, func(items []Item) {
		for _, it := range items {
			collective.Check(it.value.agree(o.Team, it.name))
		}
		checkFile(path, save(o.Team, path, items))
	})
}

func save(t *team.Team, path string, items []Item) error {
	records, total := make([]ckpt.Record, len(items)), 0
	for k, it := range items {
		records[k] = it.value.record()
		records[k].Name = it.name
		total += records[k].Bytes
	}
	if err := ckpt.Place(records); err != nil {
		return err
	}
	bar := writingBar(path, total/t.Comm().Size())
	defer bar.Close()
	return teamfile.Replace(t, path, func(w io.WriterAt) {
		for k, it := range items {
			records[k].CRC = it.value.write(&sink{t, w, bar}, records[k])
		}
		var err error
		if t.Comm().Rank() == 0 {
			err = ckpt.WriteIndex(w, records)
		}
		teamfile.Share(t, err)
	})
}

// Restore sets the items from a checkpoint that [Save] wrote, on any number of
// ranks and in any mappings. The file may hold other items too. Values come back
// bit for bit, and are never converted.
//
// A name that is absent, another type or shape, or damaged data is an error, and
// then no item has changed. Only a file that becomes unreadable, or is written to,
// during the call can leave arrays overwritten. If there is no file, errors.Is
// finds [io/fs.ErrNotExist].
//
// Collective: all ranks pass the same path and items. A failure to do with the
// file wraps the same [*Error] on all.
func Restore(t *runtime.Team, path string, items ...Item) error {
	o := collective.Begin("arrayio.Restore", (*team.Team)(t))
	return withItems(o, path, items, restoring, func(items []Item) {
		var assignments []func()
		readSource(o.Team, path, func(s *source) { assignments = restore(s, path, items) })
		for _, assign := range assignments {
			assign()
		}
	})
}

// restore overwrites the arrays that are restored in place, and returns what sets the other items.
func restore(s *source, path string, items []Item) (assignments []func()) {
	type task struct {
		value
		ckpt.Record
	}
	var deferred, inPlace []task
	for _, it := range items {
		r := s.find(it.name)
		collective.Check(it.value.accept(s.team, r))
		if it.value.inPlace() {
			inPlace = append(inPlace, task{it.value, r})
		} else {
			deferred = append(deferred, task{it.value, r})
		}
	}
	// No array may be overwritten until all checksums have passed. Reading checks an array just before it
	// overwrites it, which is enough for the first and largest. The others are read twice, to save memory.
	slices.SortStableFunc(inPlace, func(a, b task) int { return cmp.Compare(b.Bytes, a.Bytes) })
	verifyFirst, all := inPlace[min(1, len(inPlace)):], slices.Concat(deferred, inPlace)
	total := 0
	for _, task := range slices.Concat(verifyFirst, all) {
		total += task.Bytes
	}
	s.bar = readingBar(path, total/s.team.Comm().Size())
	defer s.bar.Close()
	for _, task := range verifyFirst {
		s.verify(task.Record)
	}
	for _, task := range all {
		assignments = append(assignments, task.read(s, task.Record))
	}
	return assignments
}

// An Entry describes an item in a checkpoint. A scalar's shape is empty. An int
// has the type "int64", a string "string", and a list of particles one such as "struct{X float64; ID int64}".
type Entry struct {
	Name string
	Info
}

// List returns what a checkpoint holds, sorted by name. It reads only the index.
//
// Collective: all ranks pass the same path. A failure to do with the file wraps
// the same [*Error] on all.
func List(t *runtime.Team, path string) (entries []Entry, err error) {
	o := collective.Begin("arrayio.List", (*team.Team)(t)).With("of %s", path)
	err = o.Run(func() {
		readSource(o.Team, path, func(s *source) {
			for _, r := range s.records {
				entries = append(entries, Entry{r.Name, Info{r.Shape, r.Type}})
			}
		})
	})
	return entries, err
}

// withItems runs work on the items, sorted by name, once all ranks agree on them.
func withItems(o *collective.Operation, path string, items []Item, d direction, work func([]Item)) error {
	items = slices.SortedFunc(slices.Values(items), func(a, b Item) int { return cmp.Compare(a.name, b.name) })
	if o.Team == nil {
		return o.Run(nil) // which says so, where an item would only seem to be of another team
	}
	if err := checkItems(o.Team, items, d); err != nil {
		return o.With("of %s", path).Refuse(err).Run(nil)
	}
	describe := func(it Item) string { return fmt.Sprintf("%q: %s", it.name, it.value.describe(d)) }
	o.With("of %s with %s", path, human.Join(items, describe, ", "))
	return o.Run(func() { work(items) })
}

func checkItems(t *team.Team, items []Item, d direction) error {
	for k, it := range items {
		switch {
		case it.value == nil:
			return errors.New("an item is empty; make it with Variable, Array, NewArray, Scalar or Particles")
		case it.name == "" || len(it.name) > ckpt.MaxName || !utf8.ValidString(it.name):
			return fmt.Errorf("the name %q is not 1 to %d bytes of UTF-8", human.Abridge(it.name), ckpt.MaxName)
		case k > 0 && it.name == items[k-1].name:
			return fmt.Errorf("two items are named %q; give each its own name", it.name)
		}
		if err := it.value.check(t, d); err != nil {
			return fmt.Errorf("item %q: %w", it.name, err)
		}
	}
	return nil
}

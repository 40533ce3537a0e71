package build

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// mostCompilers bounds the memory that a build takes.
const mostCompilers = 16

// processors are those that compilers may use. A rank is often bound to one core, while the
// other ranks wait for its build, so they include those of the process that started it.
type processors struct {
	set   unix.CPUSet
	turns chan struct{}
}

func findProcessors() *processors {
	p := new(processors)
	for _, pid := range []int{0, os.Getppid()} {
		var set unix.CPUSet
		if unix.SchedGetaffinity(pid, &set) == nil && set.Count() > p.set.Count() {
			p.set = set
		}
	}
	p.turns = make(chan struct{}, min(max(p.set.Count(), 1), mostCompilers))
	return p
}

// run starts cmd on any of the processors, and waits for it.
func (p *processors) run(cmd *exec.Cmd) error {
	runtime.LockOSThread() // a child takes the affinity of the thread that starts it
	var own unix.CPUSet
	widened := unix.SchedGetaffinity(0, &own) == nil && own != p.set && unix.SchedSetaffinity(0, &p.set) == nil
	err := cmd.Start()
	if widened {
		_ = unix.SchedSetaffinity(0, &own) // it was allowed a moment ago
	}
	runtime.UnlockOSThread()
	if err != nil {
		return err
	}
	return cmd.Wait()
}

// inTurn runs work once a processor is free.
func (p *processors) inTurn(work func()) {
	p.turns <- struct{}{}
	defer func() { <-p.turns }()
	work()
}

// eachSource does work on several sources at a time, each after those whose modules it uses. A source of
// a directory that fails is left out. For any other, it returns the first failure in the order of the build.
func (c *compilation) eachSource(work func(source string) error) error {
	c.omitRivalModules()
	rivals := OmittedFiles(c.omitted)
	pending := slices.DeleteFunc(c.graph.order(), func(source string) bool { return slices.Contains(rivals, source) })
	for {
		failures, tried := c.runAll(pending, work), len(pending)
		pending = slices.DeleteFunc(pending, func(source string) bool { return failures[source] == nil })
		// A macro or a file outside the tree can hide a USE, so that a source ran too early.
		if len(pending) < tried && slices.ContainsFunc(pending, func(source string) bool { return c.hasModule(failures[source]) }) {
			continue
		}
		for _, source := range pending {
			failure := failures[source]
			if !c.graph.tree.mayOmit(source) || !isSourcesFault(failure) {
				if o, ok := Definer(c.omitted, missingModule(failure)); ok {
					return fmt.Errorf("cannot compile %s, which needs %v", source, o)
				}
				return cmp.Or(c.ctx.Err(), fmt.Errorf("cannot compile %s: %w", source, failure))
			}
			_, flags := c.command(source)
			c.noteFailure(c.read(source), c.graph.needs[source], flags, failure)
			c.omit(source, c.explain(failure, true))
		}
		return nil
	}
}

// hasModule reports whether the module that a failure lacked has been compiled since.
func (c *compilation) hasModule(failure error) bool {
	stem := filepath.Join(c.dir, moduleDir, missingModule(failure))
	return exists(stem+".mod") || exists(stem+".smod")
}

// runAll starts no more sources after one whose failure ends the build.
func (c *compilation) runAll(sources []string, work func(source string) error) map[string]error {
	failures, done := map[string]error{}, map[string]chan struct{}{}
	var last atomic.Int64
	last.Store(int64(len(sources)))
	var all sync.WaitGroup
	for i, source := range sources {
		var earlier []chan struct{}
		for _, module := range c.graph.needs[source] {
			for _, definer := range c.graph.definers[module] {
				if done[definer] != nil {
					earlier = append(earlier, done[definer])
				}
			}
		}
		finished := make(chan struct{})
		done[source] = finished
		all.Go(func() {
			defer close(finished)
			for _, other := range earlier {
				<-other
			}
			c.processors.inTurn(func() {
				if int64(i) > last.Load() {
					return
				}
				if err := work(source); err != nil {
					c.mu.Lock()
					defer c.mu.Unlock()
					failures[source] = err
					c.removeModules(source)
					if !isSourcesFault(err) || !c.graph.tree.mayOmit(source) && missingModule(err) == "" {
						last.Store(min(last.Load(), int64(i)))
					}
				}
			})
		})
	}
	all.Wait()
	return failures
}

// removeModules deletes what the compiler wrote for a source that is left out.
func (c *compilation) removeModules(source string) {
	for module, definers := range c.graph.definers {
		if slices.Equal(definers, []string{source}) {
			for _, ext := range []string{".mod", ".smod"} {
				_ = os.Remove(filepath.Join(c.dir, moduleDir, module+ext)) // it may not have got so far
			}
		}
	}
}

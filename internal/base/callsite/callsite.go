// Package callsite finds, on a goroutine's stack, where a user's program called Trine.
package callsite

import (
	"fmt"
	"path"
	"reflect"
	goruntime "runtime"
	"strings"
)

// A Place is a line of a user's program, and what of Trine's it is waiting for.
type Place struct {
	Operation string // such as global.Sum; empty in the program's own code
	File      string // empty if no frame is the program's
	Line      int

	fromFront bool // the caller is the trine command or libtrine, whose lines would help no user
}

// unnamed stands for an operation that no public function began. Internal names would mean nothing to a user.
const unnamed = "an operation"

// Source returns the place as "main.go:12", or "".
func (p Place) Source() string {
	if p.File == "" {
		return ""
	}
	return fmt.Sprintf("%s:%d", path.Base(p.File), p.Line)
}

// Here returns the calling goroutine's place.
func Here() Place {
	var stack [64]uintptr
	p, _ := of(stack[:goruntime.Callers(1, stack[:])])
	return p
}

// Busiest returns the place of the goroutine that does this rank's work: one that is in
// Trine, or else one that Trine has called, or else any of the program's. Trine's own
// goroutines have no frame of the program, and so are passed over.
func Busiest() (best Place) {
	records := make([]goruntime.StackRecord, 2*goruntime.NumGoroutine()+16)
	n, _ := goruntime.GoroutineProfile(records) // with too many, none is listed
	score := -1
	for i := range min(n, len(records)) {
		p, called := of(records[i].Stack())
		priority := 0
		if p.Operation != "" {
			priority = 2
		} else if called {
			priority = 1
		}
		if (p.File != "" || p.fromFront) && priority > score {
			best, score = p, priority
		}
	}
	return best
}

// of returns the innermost place on a stack, and whether Trine called the code at that place.
func of(stack []uintptr) (p Place, called bool) {
	frames := goruntime.CallersFrames(stack)
	for more := len(stack) > 0; more; {
		var f goruntime.Frame
		switch f, more = frames.Next(); {
		case p.File == "" && isFront(f):
			if p.fromFront = true; strings.HasPrefix(f.Function, "main.trine_") {
				p.Operation = strings.TrimPrefix(f.Function, "main.")
			} else if strings.HasSuffix(path.Dir(f.File), "/filecall") && p.Operation == unnamed {
				p.Operation = "trine call"
			}
		case p.fromFront:
		case isLibrary(f) && p.File != "":
			return p, true
		case isLibrary(f) && strings.Contains(f.Function, "/internal/"):
			p.Operation = unnamed
		case isLibrary(f):
			p.Operation = short(f.Function)
		case p.File == "" && strings.HasSuffix(f.File, "_hpf.go"): // a function that trine bind wrote
			p.Operation = strings.TrimPrefix(short(f.Function), "main.")
		case p.File == "" && !isStandard(f):
			p.File, p.Line = f.File, f.Line
		}
	}
	return p, false
}

var (
	module = strings.TrimSuffix(reflect.TypeFor[Place]().PkgPath(), "internal/base/callsite")
	root   = func() string {
		_, file, _, _ := goruntime.Caller(0)
		return strings.TrimSuffix(file, "internal/base/callsite/callsite.go")
	}()
	// goSource is where Go's own files are said to be. It is empty under -trimpath.
	goSource = func() string {
		pc := reflect.ValueOf(strings.Cut).Pointer()
		file, _ := goruntime.FuncForPC(pc).FileLine(pc)
		return strings.TrimSuffix(file, "strings/strings.go")
	}()
)

func isLibrary(f goruntime.Frame) bool {
	return strings.HasPrefix(f.Function, module) && !strings.HasSuffix(f.File, "_test.go")
}

func isFront(f goruntime.Frame) bool {
	dir := path.Dir(f.File)
	return (dir == root+"capi" || strings.HasPrefix(dir, root+"cmd/trine")) && !strings.HasSuffix(f.File, "_test.go")
}

func isStandard(f goruntime.Frame) bool {
	if goSource != "" {
		return strings.HasPrefix(f.File, goSource) || !path.IsAbs(f.File)
	}
	first, _, _ := strings.Cut(f.File, "/")
	return !strings.Contains(first, ".") && !strings.HasPrefix(f.Function, "main.")
}

// short turns module/runtime.(*Array[...]).Redistribute into Array.Redistribute.
func short(function string) string {
	name := strings.ReplaceAll(path.Base(function), "[...]", "")
	if _, method, found := strings.Cut(name, "(*"); found {
		return strings.Replace(method, ")", "", 1)
	}
	return name
}

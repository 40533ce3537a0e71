package vector

import (
	"fmt"
	"go/ast"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/lists"
)

// A Loop is one that has a kernel.
type Loop struct {
	r *reader
	f *File
}

// mostPerCall bounds a call's iterations, since assembly cannot be preempted.
const mostPerCall = 1 << 14

// Names returns the variables that [Loop.Code] declares round its scalar loop.
func (l *Loop) Names() (next, stop string) {
	return l.r.next, l.r.names.free(l.r.iterator.Name + "Stop")
}

// InStretches reports whether the kernel and the scalar loop take turns. The latter then ends at the stop.
func (l *Loop) InStretches() bool { return l.r.wraps != nil }

// Code returns a block that does the whole loop. Scalar is the loop itself, from the next count on.
func (l *Loop) Code(scalar string) string {
	r, f := l.r, l.f
	next, stop := l.Names()
	count := affine.Of(r.symbol(next))
	n, done := r.names.free("trips"), r.names.free("done")
	var b strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&b, format+"\n", args...) }
	line("{\n%s", strings.Join(r.setUp, "\n"))
	test := map[[2]bool]string{{false, false}: "<", {false, true}: "<=", {true, false}: ">", {true, true}: ">="}[[2]bool{r.step < 0, r.inclusive}]
	usable := strings.Join(slices.Concat([]string{f.target, f.usable}, r.guards), " &&\n")
	usable = strings.Replace(usable, "\n", " ", 1)
	if l.InStretches() {
		line("for %s := %s; %s < %[1]s; %[3]s, %[1]s = %[1]s, %[2]s {", stop, l.bound(), next)
		line("for %s {", usable)
	} else {
		line("for %s && %s %s %v {", usable, next, test, r.end)
	}
	trips := r.distance(count, r.end).String()
	if stride := max(r.step, -r.step); stride > 1 {
		trips = fmt.Sprintf("int(uint(%v)/%d) + 1", r.distance(count, r.end).Shift(-1), stride)
	}
	line("%s := %s\nif uint(%[1]s) > %[3]d {\n%[1]s = %[3]d\n}", n, trips, mostPerCall)
	for _, w := range r.wraps {
		line("%s := %s %% %s", w.name, affine.Plain.Operand(w.first), affine.Plain.Operand(w.period))
		line("if %v < 0 {\n%s = 1\n} else if %[2]s > %[3]v {\n%[2]s = %[3]v\n}", w.first, n, w.period.Minus(affine.Of(r.symbol(w.name))))
	}
	if l.InStretches() {
		line("%s = %s + %s", stop, next, n)
	}
	full := mostPerCall
	if r.leavesLast {
		line("%s-- // the loop itself sets its variables", n)
		full--
	}
	l.call(line, n, done, b.String())
	if line("%s += %v", next, affine.Of(r.symbol(done)).Scale(r.step)); l.InStretches() {
		line("break\n}\n%s\n}\n}", scalar)
	} else {
		line("if %s < %d {\nbreak\n}\n}\n%s\n}", done, full, scalar)
	}
	return strings.TrimSpace(b.String())
}

func (l *Loop) bound() string {
	if l.r.first != nil {
		return l.r.source(l.r.bound)
	}
	return l.r.end.String()
}

// call writes the checks of bounds and overlaps, and the kernel's call. Before is the code so far.
func (l *Loop) call(line func(string, ...any), n, done, before string) {
	r, f := l.r, l.f
	trips := affine.Of(r.symbol(n))
	within, pointers, addresses := []string{fmt.Sprintf("%s >= %d", n, r.Lanes)}, make([]string, len(r.Strides)), make([]string, len(r.Strides))
	for _, storage := range r.streams {
		s := storage.stream
		first, step := r.atStart(s.subscript), s.subscript.Coefficient(r.iterator).Constant*r.step
		last, ends := first.Plus(trips.Shift(-1).Scale(step)), []int{s.least, s.greatest}
		if step < 0 {
			slices.Reverse(ends)
		}
		// The pointer lies at the first of them, where Go need not check again.
		within = append(within, r.inBounds(first.Shift(ends[0]), s.slice)+" && "+r.inBounds(last.Shift(ends[1]), s.slice))
		addresses[s.pointer] = f.pointer(fmt.Sprintf("%s[%v]", s.slice, first.Shift(ends[0])))
		if ends[0] != 0 {
			addresses[s.pointer] = fmt.Sprintf("%s.Add(%s, %d)", f.unsafe, addresses[s.pointer], -ends[0]*sizeOf(s.element))
		}
	}
	line("if !(%s) {\nbreak\n}", strings.Join(within, " &&\n"))
	for i := range r.streams {
		pointers[i] = r.names.free(fmt.Sprint("p", i))
		line("%s := %s", pointers[i], addresses[i])
	}
	leave := func(tests []string) {
		if tests != nil {
			line("if %s {\nbreak\n}", strings.Join(tests, " ||\n"))
		}
	}
	evaluated := slices.Concat([]string{before}, within, r.parameters, lists.Map(r.outsiders, func(s *storage) string { return s.outside.text }))
	leave(r.variableTests(f, pointers, trips, strings.Join(evaluated, " ")))
	leave(r.streamTests(f, pointers, trips))
	var after string
	for i, s := range r.carried {
		name := s.outside.text
		if s.outside.reach == private { // with its address taken, it would stay in memory in the scalar loop too
			name = r.names.free(fmt.Sprint("carried", i))
			line("%s := %s", name, s.outside.text)
			after += "\n" + s.outside.text + " = " + name
		}
		pointers[len(r.streams)+i] = f.pointer(name)
	}
	line("%s := %s%s(%s)%s", done, f.qualifier, r.Name, strings.Join(slices.Concat([]string{n}, pointers, r.parameters), ", "), after)
}

// Original returns the loop as the source has it, from the next count on.
func (l *Loop) Original() string {
	r := l.r
	next, stop := l.Names()
	body, i := r.source(r.body), r.iterator.Name
	if r.counter == nil {
		i = r.names.free(i)
	}
	test, post := i+" < "+l.bound(), i+"++"
	if s, ok := r.loop.(*ast.ForStmt); ok {
		test, post = r.source(s.Cond), r.source(s.Post)
	}
	if l.InStretches() {
		test = i + " < " + stop
	}
	if r.item != nil {
		body = fmt.Sprintf("{\n%s := %s[%s]\n%s\n}", r.item.Name(), r.over, i, body)
	}
	if r.outer {
		return fmt.Sprintf("for %s = %s; %s; %s %s", i, next, test, post, body)
	}
	return fmt.Sprintf("for %s := %s; %s; %s %s", i, next, test, post, body)
}

// Summary says what was done, to follow the loop's name.
func (l *Loop) Summary() string {
	text := fmt.Sprintf("is vectorised, %d iterations at a time", l.r.Lanes)
	switch names, floats := l.r.ordered(); {
	case floats:
		return text + "; it takes the terms of " + names + " in order, which is slower than --reassociate"
	case names != "":
		return text + "; it takes them one by one for " + names
	}
	return text
}

package draft

import (
	"regexp"
	"slices"

	"github.com/trine-hpc/trine/internal/hpf"
)

var (
	// errorName says that 0 is success. What statusName matches may report other outcomes too.
	errorName   = regexp.MustCompile(`^(?:ier|i?err(?:or)?(?:_?(?:flg|flag|code|stat|status))?|i?o?stat)$`)
	statusName  = regexp.MustCompile(`^(?:info|i?status)$|` + errorName.String())
	messageName = regexp.MustCompile(`^(?:(?:io|err|error)_?(?:msg|message|string|str)|msg|message)$`)
)

// guessStatus names the argument that reports failure, and the text that goes with it.
func (r *routine) guessStatus() {
	var first *argument
	for _, a := range r.args {
		if a.isInteger() && a.role == hpf.Given && a.intent != hpf.In && r.setStatus(a) && first == nil {
			first = a
		}
	}
	i := slices.IndexFunc(r.args, func(a *argument) bool {
		return a.isText() && len(a.axes) == 0 && a.intent != hpf.In && messageName.MatchString(a.name)
	})
	if first != nil && i >= 0 {
		message := r.args[i]
		message.role, message.optional = hpf.Message, false
		first.status += ", MESSAGE " + message.name
	}
}

func (r *routine) setStatus(a *argument) bool {
	values := a.usage.Values
	switch {
	case a.name == "istate" && a.intent == hpf.InOut && !a.optional && len(values) > 0 && slices.Min(values) < 0:
		a.status = a.name + " < 0" // ODEPACK's, whose other values say how to go on
		return true
	case !statusName.MatchString(a.name), a.guessed && a.usage.Read && !r.unseen:
		return false
	case !errorName.MatchString(a.name) && mayReportSuccess(a):
		r.note("Other values of %s than 0 may mean success, so it is returned. To make failure an error, write such as STATUS %[1]s /= 1:4.", a.name)
		return false
	case a.intent == hpf.InOut && !a.guessed && a.usage.Exposed && !a.optional:
		a.status = a.name + " /= 0" // so that the caller still passes it
	default:
		a.role, a.status, a.optional = hpf.Status, a.name, false
		if a.guessed {
			a.intent = hpf.Out
		}
	}
	if !errorName.MatchString(a.name) {
		r.note("STATUS fails the call unless %s is 0; drop it if other values mean success.", a.name)
	}
	return true
}

// mayReportSuccess is true of an INFO like MINPACK's, which has several positive codes and no
// negative ones for wrong arguments, and of one that is set where the draft cannot see.
func mayReportSuccess(a *argument) bool {
	values := a.usage.Values
	if len(values) > 0 && slices.Min(values) < 0 {
		return false
	}
	positive := slices.DeleteFunc(slices.Clone(values), func(value int) bool { return value == 0 })
	return len(positive) > 1 || a.usage.Escapes || len(values) > 0 && !slices.Contains(values, 0)
}

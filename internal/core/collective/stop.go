package collective

import "fmt"

// A stop is the panic by which work gives up. All ranks stop together.
type stop struct{ err error }

// Check stops at an error that all ranks have.
func Check(err error) {
	if err != nil {
		panic(stop{err})
	}
}

// Must is [Check] for a call with a result.
func Must[R any](result R, err error) R {
	Check(err)
	return result
}

// Require stops unless ok, which is the same on all ranks.
func Require(ok bool, format string, values ...any) {
	if !ok {
		Check(fmt.Errorf(format, values...))
	}
}

// Attempt returns the error at which work stopped, if it did.
func Attempt(work func()) (err error) {
	defer func() {
		if p := recover(); p != nil {
			s, ours := p.(stop)
			if !ours {
				panic(p)
			}
			err = s.err
		}
	}()
	work()
	return nil
}

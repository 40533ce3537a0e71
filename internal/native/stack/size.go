package stack

import (
	"fmt"
	"math"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

const (
	mebibyte = 1 << 20
	standard = 1024 * mebibyte
	// committed is the size where the system counts a whole stack as memory in use.
	committed = 64 * mebibyte
	largest   = spacing / 2
)

// A size gives the bytes of a call's stack, and of a thread's that native code starts. For
// the latter, 0 means the least that any thread has.
type size struct{ call, thread int }

func guardOf(bytes int) int { return max(bytes/16/mebibyte, 1) * mebibyte }

var sizeText = regexp.MustCompile(`(?i)^(\d{1,6}) ?([MG])(i?B)?$`)

var sizes = sync.OnceValues(func() (size, error) {
	if text := os.Getenv("TRINE_STACK"); text != "" {
		return parse(text)
	}
	mode, _ := os.ReadFile("/proc/sys/vm/overcommit_memory") // unreadable means the usual mode
	return choose(limit(syscall.RLIMIT_STACK), min(limit(syscall.RLIMIT_AS), limit(syscall.RLIMIT_DATA)), strings.TrimSpace(string(mode)) == "2"), nil
})

func parse(text string) (size, error) {
	bytes := 0
	if m := sizeText.FindStringSubmatch(text); m != nil {
		bytes, _ = strconv.Atoi(m[1]) // it is a few digits
		if bytes *= mebibyte; strings.EqualFold(m[2], "G") {
			bytes *= 1024
		}
	}
	if bytes == 0 || bytes > largest {
		return size{}, fmt.Errorf("TRINE_STACK is %q; it must be a size from 1M to 512G, such as 4G", text)
	}
	return size{bytes, min(bytes, standard) / 4}, nil
}

const unlimited = math.MaxInt

func limit(resource int) int {
	var l syscall.Rlimit
	if syscall.Getrlimit(resource, &l) != nil {
		return unlimited
	}
	return int(min(l.Cur, unlimited))
}

// choose leaves most of a limited address space to arrays, and never gives less than a ulimit -s that is a number.
func choose(stackLimit, addressSpace int, strictOvercommit bool) size {
	s := size{standard, standard / 4}
	if addressSpace != unlimited {
		s = size{call: min(standard, addressSpace/16)}
	}
	if strictOvercommit {
		s = size{call: min(s.call, committed)}
	}
	if stackLimit <= min(largest, addressSpace/2) {
		s.call = max(s.call, stackLimit)
	}
	s.call = (s.call + mebibyte - 1) / mebibyte * mebibyte
	return s
}

// Size returns the bytes of a [Stack], or what is wrong with TRINE_STACK.
func Size() (int, error) {
	s, err := sizes()
	return s.call, err
}

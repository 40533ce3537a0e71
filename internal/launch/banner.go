package launch

import (
	"bytes"
	"io"
	"regexp"
	"strings"
)

// When a rank fails, Open MPI 5 prints banners that no option silences. Trine reports the failure itself.
var (
	rule     = []byte(strings.Repeat("-", 74) + "\n")
	headline = regexp.MustCompile(`^(prterun (detected that one|noticed that process|has exited due to process rank \d+ .* calling$)|MPI_ABORT was invoked)`)
)

// longestBanner is far above the real ones. Longer text is passed on.
const longestBanner = 4096

// A BannerFilter passes on a launcher's standard error without those. It holds back only what may start one.
type BannerFilter struct {
	Out  io.Writer
	held []byte
}

func (f *BannerFilter) Write(p []byte) (int, error) {
	var passed []byte
	for f.held = append(f.held, bytes.ReplaceAll(p, []byte("-\n\x00"), []byte("-\n"))...); len(f.held) > 0; {
		n, undecided := bannerLength(f.held)
		if undecided {
			break
		}
		if n == 0 {
			line, _, _ := bytes.Cut(f.held, []byte("\n"))
			n = min(len(line)+1, len(f.held))
			passed = append(passed, f.held[:n]...)
		}
		f.held = f.held[n:]
	}
	if len(passed) == 0 {
		return len(p), nil
	}
	_, err := f.Out.Write(passed)
	return len(p), err
}

// Flush passes on what is held back.
func (f *BannerFilter) Flush() {
	if len(f.held) > 0 {
		_, _ = f.Out.Write(f.held) // there is nowhere to report a failure
		f.held = nil
	}
}

// bannerLength returns that of the banner with which text starts, or 0.
func bannerLength(text []byte) (n int, undecided bool) {
	rest, ruled := bytes.CutPrefix(text, rule)
	if !ruled {
		return 0, bytes.HasPrefix(rule, text)
	}
	line, _, whole := bytes.Cut(rest, []byte("\n"))
	if whole && !headline.Match(line) {
		return 0, false
	}
	if end := bytes.Index(rest, rule); whole && end >= 0 {
		return end + 2*len(rule), false
	}
	return 0, len(text) < longestBanner
}

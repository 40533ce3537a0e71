package bindgen

import (
	"strconv"
	"strings"
)

// literal returns a Go expression for exactly text, in raw strings as far as they
// can hold it.
func literal(text string) string {
	var pieces []string
	var run strings.Builder
	raw := true
	flush := func() {
		if raw {
			pieces = append(pieces, "`"+run.String()+"`")
		} else {
			pieces = append(pieces, strconv.Quote(run.String()))
		}
		run.Reset()
	}
	for line := range strings.Lines(text) {
		// go generate obeys a directive even inside a raw string.
		fits := strconv.CanBackquote(strings.TrimSuffix(line, "\n")) && !strings.HasPrefix(line, "//go:")
		if fits != raw && run.Len() > 0 {
			flush()
		}
		raw = fits
		run.WriteString(line)
	}
	flush()
	return strings.Join(pieces, " + ")
}

package timing

import (
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/trine-hpc/trine/internal/base/atomicfile"
)

// Publish replaces the text of a Markdown page between the comments <!-- label --> and <!-- end -->.
func Publish(page, label, text string) error {
	old, err := os.ReadFile(page)
	if err != nil {
		return err
	}
	opening, closing := "<!-- "+label+" -->\n", "<!-- end -->"
	before, rest, opened := strings.Cut(string(old), opening)
	_, after, closed := strings.Cut(rest, closing)
	if !opened || !closed {
		return fmt.Errorf("%s has no block from %s to %s", page, strings.TrimSpace(opening), closing)
	}
	return atomicfile.Write(page, []byte(before+opening+text+closing+after))
}

// Processor names this host's, for a table of measurements.
func Processor() string {
	text, _ := os.ReadFile("/proc/cpuinfo") // handled below
	if found := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(text); found != nil {
		return string(found[1])
	}
	return "an unnamed processor"
}

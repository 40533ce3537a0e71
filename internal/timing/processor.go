package timing

import (
	"os"
	"regexp"
)

// Processor names this host's, for a table of measurements.
func Processor() string {
	text, _ := os.ReadFile("/proc/cpuinfo") // handled below
	if found := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(text); found != nil {
		return string(found[1])
	}
	return "an unnamed processor"
}

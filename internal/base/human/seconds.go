package human

import "fmt"

// Seconds returns a time to three digits, such as "412 ns" or "1.5 s", with no unit above seconds.
func Seconds(s float64) string {
	if s >= 1e6 {
		return fmt.Sprintf("%.3g s", s)
	} else if s >= 999.5 {
		return fmt.Sprintf("%.0f s", s)
	}
	units := []string{"s", "ms", "µs", "ns"}
	for ; s > 0 && s < 0.9995 && len(units) > 1; s *= 1000 {
		units = units[1:]
	}
	return fmt.Sprintf("%.3g %s", s, units[0])
}

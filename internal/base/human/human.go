// Package human words sizes, counts, times and lists of ranks for messages.
package human

import (
	"fmt"
	"strconv"
	"strings"
)

// Bytes returns a size such as "512 B" or "22.0 MiB".
func Bytes(n int) string {
	if n < 1<<10 {
		return fmt.Sprintf("%d B", n)
	}
	value, unit := float64(n)/(1<<10), 0
	for ; value >= 1<<10; unit++ {
		value /= 1 << 10
	}
	return fmt.Sprintf("%.1f %ciB", value, "KMGTPE"[unit])
}

// Shape returns extents as "4096x512", or "scalar" if there are none.
func Shape(shape []int) string {
	if len(shape) == 0 {
		return "scalar"
	}
	return Join(shape, strconv.Itoa, "x")
}

// Join returns the texts of the items with a separator between them.
func Join[T any](items []T, text func(T) string, separator string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return strings.Join(texts, separator)
}

// Count returns "1 axis" or "2 axes".
func Count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return strconv.Itoa(n) + " " + many
}

// Abridge keeps a very long text from burying the message that quotes it.
func Abridge(text string) string {
	const limit = 200
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit/2]+"..."+text[len(text)-limit/2:], "")
}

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

// Ranks returns text such as "rank 3" or "ranks 0-2,5", which is short for any list.
func Ranks(list []int, separator string) string {
	if len(list) == 1 {
		return fmt.Sprint("rank ", list[0])
	}
	const mostSpans = 16
	var spans []string
	for len(list) > 0 && len(spans) < mostSpans {
		n := 1
		for n < len(list) && list[n] == list[0]+n {
			n++
		}
		span := fmt.Sprint(list[0])
		if n > 1 {
			span += fmt.Sprint("-", list[n-1])
		}
		spans, list = append(spans, span), list[n:]
	}
	if len(list) > 0 {
		spans = append(spans, fmt.Sprintf("and %d more", len(list)))
	}
	return "ranks " + strings.Join(spans, separator)
}

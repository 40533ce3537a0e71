// Package human words sizes and counts for messages.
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

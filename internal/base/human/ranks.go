package human

import (
	"fmt"
	"strings"
)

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

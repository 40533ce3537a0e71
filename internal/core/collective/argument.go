package collective

import (
	"fmt"
	"strings"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/storage"
)

// An argument is quoted only if the ranks disagree. Its text may be a format for some of the operation's numbers.
type argument struct {
	text     string
	from, to int
	wording  Wording // or nil
}

// A Wording quotes an argument that was given as numbers. It should be an empty struct, which costs no allocation.
type Wording interface {
	Quote(format string, numbers []int) string
}

func (a argument) String(numbers []int) string {
	if a.wording == nil {
		return a.text
	}
	return a.wording.Quote(a.text, numbers[a.from:a.to])
}

// With adds an argument, whose text must be the same on all ranks.
func (o *Operation) With(format string, values ...any) *Operation {
	return o.WithWording(nil, fmt.Sprintf(format, values...))
}

// WithNumbers is [Operation.With] at no cost. The format has a %d for each number, or a %v for the list.
func (o *Operation) WithNumbers(format string, numbers ...int) *Operation {
	return o.WithWording(integers{}, format, numbers...)
}

// WithWording is [Operation.WithNumbers] for numbers that stand for something else. With nil, the format is the text.
func (o *Operation) WithWording(w Wording, format string, numbers ...int) *Operation {
	if o.arguments == nil {
		o.arguments = o.argumentRoom[:0]
	}
	o.arguments = append(o.arguments, argument{format, len(o.numbers), len(o.numbers) + len(numbers), w})
	o.numbers, o.step = append(o.numbers, numbers...), o.step.Text(format).Int(len(numbers))
	for _, n := range numbers {
		o.step = o.step.Int(n)
	}
	return o
}

type integers struct{}

func (integers) Quote(format string, numbers []int) string {
	if strings.Contains(format, "%v") {
		return fmt.Sprintf(format, numbers)
	}
	for _, n := range numbers {
		format = strings.Replace(format, "%d", fmt.Sprint(n), 1)
	}
	return format
}

// WithValue is [Operation.WithNumbers] for an element.
func WithValue[T storage.Element](f Frame, format string, value T) {
	if value != value { // NaNs are alike, whatever their bits
		f.operation().With(format, value)
		return
	}
	var bits [2]int
	raw.Cast[T](bits[:])[0] = value
	f.operation().WithWording(element[T]{}, format, bits[:]...)
}

type element[T storage.Element] struct{}

func (element[T]) Quote(format string, bits []int) string {
	return fmt.Sprintf(format, raw.Cast[T](bits)[0])
}

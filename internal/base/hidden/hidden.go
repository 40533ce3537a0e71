// Package hidden lets a public type carry a value that only Trine's own packages can reach.
package hidden

// A Field is embedded under a private name. Its methods are private too, so it adds nothing to the type's API.
type Field[T any] struct{ value T }

func (f Field[T]) get() T   { return f.value }
func (f *Field[T]) set(v T) { f.value = v }

// Of returns the value in something that embeds a [Field].
func Of[T any, Outer interface{ get() T }](outer Outer) T { return outer.get() }

// Set sets that value.
func Set[T any, Outer interface{ set(T) }](outer Outer, v T) { outer.set(v) }

// Value is [Of] for the field itself. It is inlined.
func Value[T any](f Field[T]) T { return f.value }

package raw

import (
	"fmt"
	"reflect"
	"sync"
)

// verdicts has the result of [Check] for each struct or array type that it has seen.
var verdicts sync.Map

// Check returns an error unless a T has bytes, and they mean the same in another process.
func Check[T any]() error {
	t := reflect.TypeFor[T]()
	if isNumber(t) {
		return nil
	}
	verdict, seen := verdicts.Load(t)
	if !seen {
		verdict = check(t)
		verdicts.Store(t, verdict)
	}
	err, _ := verdict.(error)
	return err
}

func check(t reflect.Type) error {
	const remedy = "use only numbers, booleans, and arrays and structs of those"
	switch path, found := findPointer(t); {
	case found != nil && path == "":
		return fmt.Errorf("%v holds a pointer, which means nothing on another rank; %s", t, remedy)
	case found != nil:
		return fmt.Errorf("%v%s is of type %v and holds a pointer, which means nothing on another rank; %s", t, path, found, remedy)
	case t.Size() == 0:
		return fmt.Errorf("%v has no bytes, so its values cannot be counted; give it a field", t)
	}
	return nil
}

func isNumber(t reflect.Type) bool { return t.Kind() >= reflect.Bool && t.Kind() <= reflect.Complex128 }

// findPointer returns the first part of t that is or holds a pointer, and the selectors that lead to it.
func findPointer(t reflect.Type) (path string, found reflect.Type) {
	switch {
	case isNumber(t) || t.Size() == 0:
		return "", nil
	case t.Kind() == reflect.Array:
		path, found = findPointer(t.Elem())
		return "[0]" + path, found
	case t.Kind() != reflect.Struct:
		return "", t
	}
	for i := range t.NumField() {
		if path, found = findPointer(t.Field(i).Type); found != nil {
			return "." + t.Field(i).Name + path, found
		}
	}
	return "", nil
}

package main

import (
	"os"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/runtime"
)

func greet(t *runtime.Team) error {
	t.Printf("%d ranks of %s got %q in %s\n", t.Size(), mpibuild.Name, os.Args[1:], os.Args[0])
	return nil
}

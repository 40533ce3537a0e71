package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/cmd/trine/internal/draft"
	"github.com/trine-hpc/trine/internal/testing/env"
)

const tallySource = `module tally
  integer :: calls = 0
contains
  subroutine above(x, limit, kept)
    real(8), intent(in) :: x(:), limit
    real(8), allocatable, intent(out) :: kept(:)
    calls = calls + 1
    kept = pack(x, x > limit)
  end subroutine
end module
`

const looseSource = `subroutine twice(n, x)
  real(8) x(n)
  x = 2*x
end
subroutine wide(x)
  real(16) x
end
subroutine lost
  call nowhere
end
`

// newCodeProject has only sources, in app/code.
func newCodeProject(t *testing.T) project {
	p := project{env.NewModule(t), t}
	p.Write("app/code/tally.f90", tallySource)
	p.Write("app/code/more/loose.f90", looseSource)
	p.Write("app/code/needy.f90", "subroutine needy\nuse absent\nend\n")
	return p
}

func TestBindDraftsADirectory(t *testing.T) {
	p := newCodeProject(t)
	const line = "code -o lib --fflags=-O0"
	r := object[codeReport](t, p.bind(line+" --json").succeeds(t), "interface", "edited", "counts", "left_out")
	assert.Equal(t, "lib/code.hpf", r.Interface)
	assert.Subset(t, r.Functions, []string{"Twice", "Above"})
	assert.Equal(t, &draftCounts{Routines: 2, Variables: 1, RoutinesLeftOut: 2, SourcesLeftOut: 1}, r.Counts)
	for i, want := range []draft.Omission{
		{Kind: draft.Source, Name: "needy.f90", Reason: "the module absent"},
		{Kind: draft.Routine, Name: "wide", Place: "loose.f90:5", Reason: "REAL(16)"},
		{Kind: draft.Routine, Name: "lost", Place: "loose.f90:8", Reason: "nowhere"},
	} {
		got := r.LeftOut[i]
		assert.Contains(t, got.Reason, want.Reason)
		got.Reason = want.Reason
		assert.Equal(t, want, got)
	}

	// Every rank makes the array, which must come back once.
	call := command(t, []string{"TRINE_CACHE=" + p.Path("cache")}, strings.Fields(
		"call -n 3 lib/code.hpf above --src code --fflags=-O0 --arg x=1,5,2,7 --arg limit=3 --out kept=kept.mtx")...)
	call.Dir = p.Path("app")
	finish(t, call).succeeds(t)
	assert.Equal(t, []string{"2", "1", "5", "7"}, strings.Fields(p.Read("app/kept.mtx"))[5:])

	text, code := p.Read("app/lib/code.hpf"), p.Read("app/lib/code_hpf.go")
	p.Write("app/lib/code.hpf", strings.ReplaceAll(text, "\n", "\r\n"))
	assert.Contains(t, p.bind(line).succeeds(t), "wrote lib/code.hpf: 2 of 4 routines, 1 of 1 variable, without 1 source\n")
	assert.Equal(t, text, p.Read("app/lib/code.hpf"))
	assert.Equal(t, code, p.Read("app/lib/code_hpf.go"))

	edited := strings.Replace(text, "F77_SERIAL", "F77_LOCAL", 1)
	p.Write("app/lib/code.hpf", edited)
	assert.Contains(t, p.bind(line).succeeds(t), "kept lib/code.hpf")
	assert.Equal(t, edited, p.Read("app/lib/code.hpf"))
	assert.Contains(t, p.Read("app/lib/code_hpf.go"), "F77_LOCAL")

	p.Write("app/lib/code.hpf", strings.Replace(text, "DOUBLE PRECISION", "REAL", 1))
	p.bind(line).fails(t, "declare it REAL(8)", "delete it for a new draft")
	require.NoError(t, os.Remove(p.Path("app/lib/code.hpf")))
	p.bind(line).succeeds(t)
	assert.Equal(t, text, p.Read("app/lib/code.hpf"))
}

func TestBindDraftsALibraryWithItsModules(t *testing.T) {
	p := newCodeProject(t)
	p.Write("app/built/.keep", "")
	p.tool("gfortran", "-shared", "-fPIC", "-Japp/built", "-o", "app/built/libtally.so", "app/code/tally.f90")
	assert.Contains(t, p.bind("built/libtally.so -o lib").succeeds(t), "wrote lib/tally.hpf: 1 of 1 routine, 1 of 1 variable\n")
	p.bind("built/tally.mod -o other").fails(t, "name their library too")
}

func TestBindRefusesCodeAndWritesNothing(t *testing.T) {
	p := newCodeProject(t)
	p.Write("app/wide.f90", "subroutine wide(x)\nreal(16) x\nend\n")
	for line, phrase := range map[string]string{
		"wide.f90":        "wide (wide.f90:1): its argument x",
		"absent":          "cannot read a source",
		"code x.hpf":      "or else only code",
		"code --no-check": "needs an interface file",
	} {
		p.bind(line+" -o fresh").fails(t, phrase)
		assert.NoDirExists(t, p.Path("app/fresh"), line)
	}
}

package main

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/cmd/trine/internal/doctor"
	"github.com/trine-hpc/trine/internal/base/mpibuild"
)

func examine(t *testing.T, env []string, args ...string) (outcome, map[string]doctor.Check) {
	t.Helper()
	o := finish(t, command(t, env, append([]string{"doctor", "--json"}, args...)...))
	r := object[doctorReport](t, o.stdout, "ok", "checks")
	assert.Equal(t, o.status == 0, r.OK)
	checks := map[string]doctor.Check{}
	for _, c := range r.Checks {
		checks[c.Name] = c
	}
	return o, checks
}

func TestDoctorPasses(t *testing.T) {
	cache := t.TempDir()
	out := finish(t, command(t, []string{"TRINE_CACHE=" + cache, "TRINE_SHARED=1", "MPICC=sh"}, "doctor")).succeeds(t)
	assert.Regexp(t, `(?m)^warning +path +\S+/sh is not this MPI's \S+/mpicc`, out)
	for _, name := range []string{"mpi +" + mpibuild.Name, "launcher", "shared-memory", "fortran", "c", "scalapack", "blas", "go"} {
		assert.Regexp(t, `(?m)^ok +`+name+" ", out)
	}
	for _, name := range []string{"metis", "isl", "hypre", "fftw", "fftwf"} {
		assert.Regexp(t, `(?m)^(ok +`+name+` +/\S+ loads|warning +`+name+` .*\n +To fix: install )`, out)
	}
	assert.Empty(t, entries(t, cache))
}

func TestDoctorFindsBrokenCompilers(t *testing.T) {
	o, checks := examine(t, []string{"TRINE_FC=false", "TRINE_CC=./absent", "TRINE_SHARED=0"})
	assert.Equal(t, 1, o.status)
	assert.Equal(t, "trine: failed: fortran, c\n", o.stderr)
	assert.Contains(t, checks["fortran"].Remedy, "TRINE_FC")
	assert.Contains(t, checks["c"].Remedy, "TRINE_CC")
	assert.Equal(t, doctor.Warning, checks["shared-memory"].Status)
	assert.Equal(t, doctor.OK, checks["scalapack"].Status)
}

func TestDoctorFindsAModuleThatGfortranCannotRead(t *testing.T) {
	t.Parallel()
	fortran, err := mpibuild.Fortran()
	require.NoError(t, err)
	for heading, want := range map[string][2]string{
		"GFORTRAN module version '99' created from mpi.f90\n": {"another version", `^name in (OMPI|MPICH)_FC the gfortran that built`},
		"!mod$ v1 sum:0\n": {"another compiler", "an MPI that was built with gfortran$"},
	} {
		module := file(t, "mpi.mod", heading)
		wrapper := file(t, "mpifort", "#!/bin/sh\nexec "+fortran+" -I"+filepath.Dir(module)+` "$@"`)
		c := object[doctor.Check](t, finish(t, command(t, []string{"TRINE_FC=" + wrapper}, "probe", "--json", "fortran")).succeeds(t))
		assert.Equal(t, doctor.Failed, c.Status)
		assert.Regexp(t, `^mpifort runs gfortran [\d.]+, which cannot read \S*mpi.mod, written by `+want[0]+"$", c.Detail)
		assert.Regexp(t, want[1], c.Remedy)
	}
}

func TestDoctorFindsAnotherMPI(t *testing.T) {
	t.Parallel()
	other := filepath.Join(t.TempDir(), "libmpi.so.12")
	build := exec.CommandContext(t.Context(), "gcc", "-shared", "-xc", "/dev/null", "-o", other)
	require.NoError(t, build.Run())
	_, checks := examine(t, []string{"LD_PRELOAD=" + other})
	assert.Regexp(t, "parts of two MPIs: .*"+regexp.QuoteMeta(other), checks["mpi"].Detail)
}

func TestDoctorFindsBrokenLaunchers(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ script, timeout, detail string }{
		"lone ranks": {`while [ $# -gt 0 ] && [ "$1" != "$PROGRAM" ]; do shift; done; exec "$@"`, "1m", "gave a world of 1"},
		"refusing":   {"echo no slots; exit 1", "1m", "cannot start 2 ranks: no slots"},
		"hanging":    {"exec sleep 300", "5s", "no answer within 5s"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			launcher := file(t, "mpirun", "#!/bin/sh\n"+c.script+"\n")
			o, checks := examine(t, []string{"TRINE_MPIRUN=" + launcher, "PROGRAM=" + binary}, "--timeout", c.timeout)
			assert.Equal(t, 1, o.status)
			assert.Equal(t, doctor.Failed, checks["launcher"].Status)
			assert.Contains(t, checks["launcher"].Detail, c.detail)
			assert.Equal(t, doctor.Skipped, checks["shared-memory"].Status)
		})
	}
}

func TestDoctorWarnsOfReferenceBLAS(t *testing.T) {
	found, _ := filepath.Glob("/usr/lib/*/blas/libblas.so.3")
	if len(found) == 0 || mpibuild.Site {
		t.Skip("this needs Debian's libblas3, and a program that would load it")
	}
	o, checks := examine(t, []string{"LD_LIBRARY_PATH=" + filepath.Dir(found[0])})
	o.succeeds(t)
	assert.Equal(t, doctor.Warning, checks["blas"].Status)
	assert.Contains(t, checks["blas"].Remedy, "libopenblas-dev")
}

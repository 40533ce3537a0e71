package signature

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/fsource"
	"github.com/trine-hpc/trine/internal/native/fsource/statement"
)

var worldSources = map[string]string{
	"old.f": `      SUBROUTINE DIRECT(X)
      INCLUDE 'mpif.h'
      CALL MPI_BARRIER(MPI_Comm_
C     a comment between the halves
     &   WOR LD, IERR)
      END
      SUBROUTINE CLEAN(COMM, SWEEP)
      INCLUDE 'mpif.h'
      INCLUDE 'inc/all.inc'
      REAL FUNCTIONAL(3), DIRECT(2)
C     MPI_COMM_WORLD
      PRINT *, 'MPI_COMM_WORLD', "it's" ! MPI_COMM_WORLD
      IF (DIRECT(1) .LT. 0) CALL MPI_ABORT(MPI_COMM_WORLD, 1, IERR)
      CALL SWEEP
      END                                                               OLD00150
      RECURSIVE SUBROUTINE OUTER
   10 IF (.TRUE.) CALL SWEEP
      END
      SUBROUTINE SWEEP
      REAL*8 TOTAL
      X = TOTAL(1)
      ENTRY AGAIN
      CALL OUTER
      END
      REAL*8 FUNCTION TOTAL(I)
      CALL DIRECT(I)
      END
      SUBROUTINE NAMED
      INCLUDE 'mpif.h'
      INCLUDE 'inc/all.inc'
      CALL MPI_BARRIER(IALL, IERR)
      END
      SUBROUTINE PASSES
      EXTERNAL DIRECT
      CALL SOLVE(DIRECT)
      END
      SUBROUTINE TOC
      CALL HELPER
      END
      SUBROUTINE STORED
      INCLUDE 'mpif.h'
      DATA N, ICOMM /0, MPI_COMM_WORLD/
      CALL SOLVE(ICOMM)
      END
      SUBROUTINE BESIDE
      INCLUDE 'mpif.h'
      DATA N, ICOMM /0, MPI_COMM_WORLD/
      CALL SOLVE(N)
      END
`,
	"mpif.h":      "      INTEGER MPI_COMM_WORLD\n      PARAMETER (MPI_COMM_WORLD=0)\n",
	"inc/all.inc": "      PARAMETER (N=1, IALL=MPI_COMM_WORLD)\n",
	"new.F90": `#define EVERYONE MPI_COMM_WORLD
module solver
  use setup, only: all => comm, grid
  use mpi, only: MPI_COMM_WORLD, world => mpi_comm_world
  interface sync
    module procedure renamed
  end interface
  interface
    subroutine from_c() bind(c, name='inC')
    end subroutine
    module subroutine later()
    end subroutine
  end interface
contains
  subroutine renamed(); call mpi_barrier(world, i); end subroutine
  subroutine variable
    call mpi_barrier(& ! why
      & all, i)
  end subroutine
  subroutine shadowed(all)
    call other(world=all)
  contains
    subroutine other(world)
      real world
    end subroutine
    subroutine unused
      call variable
    end subroutine
  end subroutine
  recursive real(kind(1d0)) function host(x) result(y)
    y = inner()
  contains
    real function inner()
      inner = EVERYONE
    end function
  end function
  subroutine generic
    call sync
  end subroutine
  subroutine bound(g)
    type(grid) :: g
    call g%swap()
  end subroutine
  subroutine calls_c
    call from_c
  end subroutine
  subroutine polymorphic(g)
    class(grid) :: g
    call g%swap()
  end subroutine
  real function polymorphic_function(g)
    class(grid) :: g
    polymorphic_function = 1 + g%norm()
  end function
#ifdef ABSENT
  subroutine dropped
    call variable
  end subroutine
#endif
  subroutine modern
    use mpi_f08, only: everybody => mpi_comm_world, mpi_barrier
    call mpi_barrier(everybody)
  end subroutine
end module
submodule (solver) parts
contains
  module procedure later
    call variable
  end procedure
end submodule
subroutine private_name
  use setup
  print *, secret
end
`,
	"setup.f90": `module setup
  use mpi, only: mpi_comm_world; integer :: n = 1, comm = mpi_comm_world
  integer, private :: secret = mpi_comm_world
  type grid
  contains
    procedure :: swap => exchange, norm
  end type
contains
  subroutine exchange(g)
    class(grid) :: g
    call mpi_barrier(comm, i)
  end subroutine
  real function norm(g)
    class(grid) :: g
    norm = secret
  end function
end module
`,
	"defs.h": "#include <mpi.h>\n#include <stdio.h>\n#define ALL \\\n  MPI_COMM_WORLD\nvoid helper_(void), direct_(int *);\nint f(int);\n",
	"c.c": `#include "defs.h"
static MPI_Comm comm = MPI_COMM_WORLD, other = MPI_COMM_SELF;
struct s { int comm, inC; };
void inC(void) { MPI_Barrier(ALL); }
void helper_(void) { MPI_Barrier(comm); }
void clean(MPI_Comm comm, struct s *p) {
  /* MPI_COMM_WORLD */ puts("\"MPI_COMM_WORLD"); // ALL
#if 0
  inC();
#endif
  if (p->inC == '}') MPI_Abort(MPI_COMM_WORLD, f(1));
  MPI_Barrier(comm), MPI_Barrier(other);
}
static void hidden(void) { inC(); }
int old(a, b) int a; char *b; { direct_(&a); }
MPI_Comm kept = MPI_COMM_WORLD;
void (*hook)(void) = hidden;
void hooked(void) { hook(); }
`,
	"d.c": "#include <mpi.h>\nstatic void hidden(void) {}\nvoid own(void) { hidden(); }\nvoid far(void) { extern MPI_Comm kept; MPI_Barrier(kept); }\n",
}

func sourceOf(r *hpf.Routine, libraries []Library) Source {
	source, _ := Resolve(r, libraries) // r lists no arguments
	return source
}

func TestUsesWorld(t *testing.T) {
	sources := fstest.MapFS{}
	for name, content := range worldSources {
		sources[name] = &fstest.MapFile{Data: []byte(content)}
	}
	libraries := summarized(t, sources, "-O0")
	const world = "uses MPI_COMM_WORLD at "
	for name, want := range map[string]string{
		"direct":                      "it " + world + "old.f:3",
		"clean":                       "",
		"absent":                      "",
		"outer":                       "it calls sweep, which calls total, which calls direct, which " + world + "old.f:3",
		"again":                       "it calls total, which calls direct, which " + world + "old.f:3",
		"named":                       "it uses iall, which " + world + "inc/all.inc:1",
		"passes":                      "it calls direct, which " + world + "old.f:3",
		"toc":                         "it calls helper_, which uses comm, which " + world + "c.c:2",
		"private_name":                "",
		"solver.renamed":              "it " + world + "new.F90:15",
		"solver.variable":             "it uses comm, which " + world + "setup.f90:2",
		"solver.shadowed":             "",
		"solver.host":                 "it calls inner, which " + world + "new.F90:34",
		"solver.generic":              "it calls renamed, which " + world + "new.F90:15",
		"solver.sync":                 "it " + world + "new.F90:15",
		"solver.bound":                "it calls exchange, which uses comm, which " + world + "setup.f90:2",
		"solver.calls_c":              "it calls inC, which " + world + "c.c:4",
		"solver.later":                "it calls variable, which uses comm, which " + world + "setup.f90:2",
		"C.inC":                       "it " + world + "c.c:4",
		"stored":                      "it uses icomm, which " + world + "old.f:42",
		"beside":                      "",
		"solver.polymorphic":          "it calls exchange, which uses comm, which " + world + "setup.f90:2",
		"solver.polymorphic_function": "it calls norm, which uses secret, which " + world + "setup.f90:3",
		"solver.modern":               "it " + world + "new.F90:62",
		"C.far":                       "it uses kept, which " + world + "c.c:16",
		"C.hooked":                    "it uses hook, which calls hidden, which calls inC, which " + world + "c.c:4",
		"C.clean":                     "",
		"C.own":                       "",
		"C.old":                       "it calls direct, which " + world + "old.f:3",
	} {
		r := &hpf.Routine{Language: hpf.F77, External: name}
		if owner, external, ok := strings.Cut(name, "."); owner == "C" {
			r = &hpf.Routine{Language: hpf.C, External: external}
		} else if ok {
			r = &hpf.Routine{Language: hpf.Fortran, External: external, Module: owner}
		}
		assert.Equal(t, want, sourceOf(r, libraries).UsesWorld(), name)
	}
}

func TestHiddenWaysToTheWorld(t *testing.T) {
	sources := fstest.MapFS{"a.f": {Data: []byte(`      SUBROUTINE GRID
      CALL BLACS_GET(-1, 0, IC)
      END
      SUBROUTINE WORK(S)
      COMMON /PAR/ ICOMM
      CALL MPI_BARRIER(ICOMM, IERR)
      END
      SUBROUTINE OUTER(S)
      CALL WORK(S)
      END
      SUBROUTINE ALONE
      CALL MPI_BARRIER(MPI_COMM_SELF, IERR)
      END
`)}}
	libraries := summarized(t, sources, "-O0")
	routine := func(name string) Source { return sourceOf(&hpf.Routine{Language: hpf.F77, External: name}, libraries) }
	assert.Equal(t, "it uses MPI_COMM_WORLD through blacs_get at a.f:2", routine("grid").UsesWorld())
	assert.Equal(t, "it calls work, which calls mpi_barrier at a.f:6", routine("outer").Communicates())
	assert.Empty(t, routine("alone").Communicates())
	assert.Empty(t, routine("grid").Communicates())
}

func TestUsesWorldFollowsALongChainOnce(t *testing.T) {
	const n = 20000
	var source strings.Builder
	source.WriteString("# 1 \"a.c\"\n")
	for i := range n {
		fmt.Fprintf(&source, "void s%d(void) {\ns%d(); s%[2]d(); s0();\n}\n", i, i+1)
	}
	fmt.Fprintf(&source, "void s%d(void) {\nf(MPI_COMM_WORLD);\n}\n", n)
	got := fsource.Summarize(nil, map[string]string{"a.c": source.String()}).Routines["s0"].UsesWorld
	assert.Equal(t, "it calls s1, which calls s2, which calls s3, which leads to s20000, which uses MPI_COMM_WORLD at a.c:60002", got)
}

// The text includes branches that the preprocessor drops, so it need not compile.
func FuzzUsesWorld(f *testing.F) {
	for _, content := range worldSources {
		f.Add(content)
	}
	const dump = "procedure name = direct\n symtree: 'direct' || symbol: 'direct'\n attributes: (PROCEDURE SUBROUTINE)\n"
	f.Fuzz(func(t *testing.T, content string) {
		for _, form := range []statement.Form{{}, {Fixed: true}} {
			units := fsource.ParseDump(dump, "a.f", statement.Split(content, form))
			got := fsource.Summarize(units, map[string]string{"c.c": content}).Routines["direct_"].UsesWorld
			assert.True(t, got == "" || strings.HasPrefix(got, "it "), got)
		}
	})
}

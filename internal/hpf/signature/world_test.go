package signature

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"

	"github.com/trine-hpc/trine/internal/hpf"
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
      SUBROUTINE OUTER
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
`,
	"mpif.h":      "      INTEGER MPI_COMM_WORLD\n      PARAMETER (MPI_COMM_WORLD=0)\n",
	"inc/all.inc": "      PARAMETER (N=1, IALL=MPI_COMM_WORLD)\n      INCLUDE 'all.inc'\n",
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
    subroutine unused
      call variable
    end subroutine
  end subroutine
  pure real(kind(1d0)) function host(x) result(y)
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
  integer :: n = 1, comm = mpi_comm_world
  integer, private :: secret = mpi_comm_world
  type grid
  contains
    procedure :: swap => exchange
  end type
contains
  subroutine exchange(g)
    call mpi_barrier(comm, i)
  end subroutine
end module
`,
	"defs.h": "#define ALL \\\n  MPI_COMM_WORLD\nvoid helper_(void);\n",
	"c.c": `#include "defs.h"
static MPI_Comm comm = MPI_COMM_WORLD, other = MPI_COMM_SELF;
struct s { int comm; };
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
`,
	"d.c": "static void hidden(void) {}\nvoid own(void) { hidden(); }\n",
}

func TestUsesWorld(t *testing.T) {
	sources := fstest.MapFS{}
	for name, content := range worldSources {
		sources[name] = &fstest.MapFile{Data: []byte(content)}
	}
	const world = "uses MPI_COMM_WORLD at "
	for name, want := range map[string]string{
		"direct":          "it " + world + "old.f:3",
		"clean":           "",
		"absent":          "",
		"outer":           "it calls sweep, which calls total, which calls direct, which " + world + "old.f:3",
		"again":           "it calls total, which calls direct, which " + world + "old.f:3",
		"named":           "it uses iall, which " + world + "inc/all.inc:1",
		"passes":          "it calls direct, which " + world + "old.f:3",
		"toc":             "it calls helper_, which uses comm, which " + world + "c.c:2",
		"private_name":    "",
		"solver.renamed":  "it " + world + "new.F90:15",
		"solver.variable": "it uses comm, which " + world + "setup.f90:2",
		"solver.shadowed": "",
		"solver.host":     "it calls inner, which uses everyone, which " + world + "new.F90:1",
		"solver.generic":  "it calls sync, which calls renamed, which " + world + "new.F90:15",
		"solver.sync":     "it calls renamed, which " + world + "new.F90:15",
		"solver.bound":    "it calls swap, which calls exchange, which uses comm, which " + world + "setup.f90:2",
		"solver.calls_c":  "it calls inC, which uses ALL, which " + world + "defs.h:2",
		"solver.later":    "it calls variable, which uses comm, which " + world + "setup.f90:2",
		"C.inC":           "it uses ALL, which " + world + "defs.h:2",
		"C.clean":         "",
		"C.own":           "",
		"C.old":           "it calls direct, which " + world + "old.f:3",
	} {
		r := &hpf.Routine{Language: hpf.F77, External: name}
		if owner, external, ok := strings.Cut(name, "."); owner == "C" {
			r = &hpf.Routine{Language: hpf.C, External: external}
		} else if ok {
			r = &hpf.Routine{Language: hpf.Fortran, External: external, Module: owner}
		}
		assert.Equal(t, want, UsesWorld(r, sources), name)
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
	routine := func(name string) *hpf.Routine { return &hpf.Routine{Language: hpf.F77, External: name} }
	barrier := regexp.MustCompile("^mpi_barrier$")
	assert.Equal(t, "it uses MPI_COMM_WORLD through blacs_get at a.f:2", UsesWorld(routine("grid"), sources))
	assert.Equal(t, "it calls work, which calls mpi_barrier at a.f:6", Communicates(routine("outer"), sources, barrier))
	assert.Empty(t, Communicates(routine("alone"), sources, barrier))
	assert.Empty(t, Communicates(routine("grid"), sources, barrier))
}

func TestUsesWorldFollowsALongChainOnce(t *testing.T) {
	const n = 20000
	var source strings.Builder
	for i := range n {
		fmt.Fprintf(&source, "subroutine s%d\ncall s%d; call s%[2]d; call s0\nend\n", i, i+1)
	}
	fmt.Fprintf(&source, "subroutine s%d\nprint *, mpi_comm_world\nend\n", n)
	got := UsesWorld(&hpf.Routine{Language: hpf.F77, External: "s0"}, fstest.MapFS{"a.f90": {Data: []byte(source.String())}})
	assert.Equal(t, "it calls s1, which calls s2, which calls s3, which leads to s20000, which uses MPI_COMM_WORLD at a.f90:60002", got)
}

// Sources are scanned whether or not they compile.
func FuzzUsesWorld(f *testing.F) {
	for _, content := range worldSources {
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		file := &fstest.MapFile{Data: []byte(content)}
		got := UsesWorld(&hpf.Routine{Language: hpf.F77, External: "direct"}, fstest.MapFS{"a.f": file, "b.f90": file, "c.c": file})
		assert.True(t, got == "" || strings.HasPrefix(got, "it "), got)
	})
}

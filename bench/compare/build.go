package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
)

// build makes Trine's command and library, and the peers that need no further package.
func build(ctx context.Context) error {
	scalapack, lib := scalapackFlag(), filepath.Join(*out, "lib")
	err := cmp.Or(
		makePeers(ctx, *out, scalapack, "alltoallw", "gemr2d", "copy", "jacobi", "loops", "gesv", "pingpong"),
		tool(ctx, "go", "build", "-tags", mpibuild.Tags, "-o", filepath.Join(*out, "trine"), "./cmd/trine"),
		tool(ctx, "make", "-s", "-C", "capi", "MPI="+mpibuild.Tag, "TAGS="+mpibuild.Tags, "OUT="+*out, "lib"))
	if err != nil {
		return err
	}
	return makePeers(ctx, filepath.Join(*out, "relinked"), fmt.Sprintf("-L%s -Wl,-rpath,%[1]s -ltrine-gemr2d %s", lib, scalapack), "gemr2d")
}

func scalapackFlag() string {
	if mpibuild.Site {
		return "-lscalapack"
	}
	return "-lscalapack-" + mpibuild.Tag
}

var errNoPeer = errors.New("a peer is missing")

// buildOptional makes a peer that needs a library which Debian builds for Open MPI alone.
func buildOptional(ctx context.Context, program, library, setup string) error {
	missing := fmt.Errorf("%w: scripts/setup.sh %s installs %s, for Open MPI", errNoPeer, setup, library)
	if mpibuild.MPICH {
		return missing
	}
	if err := makePeers(ctx, *out, scalapackFlag(), program); err != nil {
		return errors.Join(missing, err)
	}
	return nil
}

func makePeers(ctx context.Context, dir, scalapack string, names ...string) error {
	cc, noC := mpibuild.C()
	fortran, noFortran := mpibuild.Fortran()
	if err := cmp.Or(noC, noFortran); err != nil {
		return err
	}
	return tool(ctx, append([]string{"make", "-s", "-C", "bench/peers", "OUT=" + dir, "MPICC=" + cc, "MPIFORT=" + fortran, "SCALAPACK=" + scalapack}, names...)...)
}

func tool(ctx context.Context, args ...string) error {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir = *root
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("building with %s: %w\n%s", args[0], err, output)
	}
	return nil
}

#!/bin/sh
# Prints the MPI to build with: its family, and then its compiler wrapper unless it is Debian's package.
# That is the MPI of $MPICC, or of the first mpicc on PATH. With neither, it is Debian's Open MPI.
# Usage: mpi.sh [openmpi|mpich]
set -eu
wanted=${1:-}
fail() {
	echo "mpi: $*" >&2
	exit 1
}

if ! wrapper=$(command -v "${MPICC:-mpicc}"); then
	[ -z "${MPICC:-}" ] || fail "MPICC is $MPICC, which is not a program"
	echo "${wanted:-openmpi}"
	exit
fi
# Go's cache knows a compiler by its name, so that must differ between two MPIs.
wrapper=$(cd "$(dirname "$wrapper")" && pwd -P)/$(basename "$wrapper")
packaged=false
if [ "$(dirname "$wrapper")" = /usr/bin ] && [ -e /etc/debian_version ]; then packaged=true; fi
if $packaged && [ -n "$wanted" ] && [ -z "${MPICC:-}" ]; then
	echo "$wanted" # Debian's two can be installed together
	exit
fi

case $(echo '#include <mpi.h>' | "$wrapper" -E -dM -x c - 2>/dev/null || true) in
*'#define OPEN_MPI '*) family=openmpi ;;
*'#define MPICH_VERSION '*) family=mpich ;;
*)
	$packaged || fail "$wrapper cannot read mpi.h, or its MPI is neither Open MPI nor derived from MPICH; name another in MPICC"
	family=${wanted:-openmpi} # setup.sh installs what it lacks
	;;
esac
[ "${wanted:-$family}" = "$family" ] || fail "MPI is $wanted, but $wrapper is $family's; name $wanted's mpicc in MPICC"
if $packaged; then echo "$family"; else echo "$family $wrapper"; fi

#!/bin/sh
# Installs the Debian or Ubuntu packages that are missing; elsewhere, names them.
# Usage: setup.sh [openmpi|mpich]... [sitempi] [sitescalapack|mkl] [metis] [isl] [fftw] [shellcheck] [examples] [peers] [numpy] [petsc] [gmsh] [dist] [hosts] [slurm] [card] [arm64] [roots]
set -eu

say() { echo "setup: $*" >&2; }
have() { command -v "$1" >/dev/null 2>&1; }

[ $# -gt 0 ] || set -- openmpi
site=false
case " $* " in *" sitescalapack "* | *" mkl "*) site=true ;; esac
# Debian's packages do not go with a site's MPI, which make has put in CC.
own_mpi=false
case " $* " in *" sitempi "*) own_mpi=true ;; esac

# Each test is of the thing itself, so that a cluster's own modules count.
missing=
need() {
	packages=$1
	shift
	"$@" >/dev/null 2>&1 && return
	for package in $packages; do
		case "$missing " in *" $package "*) ;; *) missing="$missing $package" ;; esac
	done
}

links() {
	# shellcheck disable=SC2086 # the variable holds several flags
	echo 'int main(void) { return 0; }' | "${CC:-gcc}" -x c - -o /dev/null ${CGO_LDFLAGS:-} "$@"
}

# Debian gives each MPI's programs a suffix; the plain names belong to one of them.
has_program() { have "$2.$1" || { have "$2" && ! have "$2.openmpi" && ! have "$2.mpich"; }; }

need_mpi() {
	need 'gcc libc6-dev' links
	need gfortran have "${TRINE_FC:-gfortran}"
	need pkg-config have pkg-config
	need libffi-dev pkg-config --exists libffi
	if $own_mpi; then
		$site || need scalapack links -lscalapack
		return
	fi
	need "$3" pkg-config --exists "$2"
	[ -n "${TRINE_MPIRUN:-}" ] || need "$4" has_program "$1" mpirun
	if ! $site; then
		need "libscalapack-$1-dev" links "-lscalapack-$1"
		need libopenblas-dev links -lopenblas
	fi
}

survey() {
	missing=
	for word; do
		case $word in
		openmpi) need_mpi openmpi ompi-c libopenmpi-dev openmpi-bin ;;
		mpich) need_mpi mpich mpich libmpich-dev mpich ;;
		metis) need libmetis-dev links -lmetis ;;
		isl) need libisl-dev links -lisl ;;
		fftw) need libfftw3-dev links -lfftw3 -lfftw3f ;;
		shellcheck) need shellcheck have shellcheck ;;
		examples)
			need g++ have g++
			need jq have jq
			need minpack-dev links -lminpack
			need libparpack2-dev links -lparpack
			need libhypre-dev links -lHYPRE
			;;
		peers)
			need libfftw3-dev links -lfftw3
			need libfftw3-mpi-dev links -lfftw3_mpi
			;;
		numpy) need python3-numpy /usr/bin/python3 -c 'import numpy' ;;
		petsc) need libpetsc-real-dev pkg-config --exists PETSc ;;
		gmsh) need gmsh have gmsh ;;
		dist) need dpkg-dev have dpkg-shlibdeps ;;
		hosts)
			need iproute2 have ip
			need procps have pgrep
			;;
		roots)
			need debootstrap have debootstrap
			need git have git
			;;
		slurm)
			need slurmctld test -x /usr/sbin/slurmctld
			need slurmd test -x /usr/sbin/slurmd
			need slurm-client have sbatch
			need munge test -x /usr/sbin/mungekey
			;;
		arm64)
			need qemu-user have qemu-aarch64
			need 'gcc-aarch64-linux-gnu libc6-dev-arm64-cross' have aarch64-linux-gnu-gcc
			need g++-aarch64-linux-gnu have aarch64-linux-gnu-g++
			need gfortran-aarch64-linux-gnu have aarch64-linux-gnu-gfortran
			;;
		card) need 'liburing-dev libucx-dev' links -luring -lucm ;;
		sitempi | sitescalapack | mkl) ;;
		*)
			say "'$word' is not known; MPI must be openmpi or mpich"
			exit 2
			;;
		esac
	done
}

if ! have go; then
	say "Go is not on PATH; install it from https://go.dev/dl/"
	exit 1
fi
survey "$@"
[ -n "$missing" ] || exit 0

if $own_mpi; then
	say "$CC is a site's own, so nothing is installed; it lacks the counterparts of:$missing"
	say "load their modules, or use environment.yml; docs/install.md has the settings for another ScaLAPACK"
	exit 1
fi
if ! have apt-get; then
	say "install this system's counterparts of these Debian packages:$missing"
	say "docs/install.md says how to use a site's own MPI and ScaLAPACK"
	exit 1
fi
sudo=
if [ "$(id -u)" != 0 ]; then
	if ! have sudo; then
		say "there is no sudo; as root, run: apt-get update && apt-get install$missing"
		exit 1
	fi
	sudo=sudo
fi

say "installing${sudo:+ through sudo}:$missing"
$sudo apt-get update -qq || say "some package lists could not be updated; trying with the others"
# shellcheck disable=SC2086 # one word for each package
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends \
	-o DPkg::Lock::Timeout=120 -o Dpkg::Use-Pty=0 $missing >/dev/null

survey "$@"
if [ -n "$missing" ]; then
	say "installed, but not usable:$missing; check PATH, CC, CGO_LDFLAGS and PKG_CONFIG_PATH"
	exit 1
fi

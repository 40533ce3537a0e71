#!/bin/sh
# Builds a Debian package in build/: the command, libtrine, its headers, the manual and shell completions.
# Usage: dist.sh openmpi|mpich
set -eu
cd "$(dirname "$0")/.."
umask 022

mpi=$1
case $mpi in
mpich) name=trine-mpich other=trine tools='mpich, libmpich-dev' suggests=libisl23 ;;
*) name=trine other=trine-mpich tools='openmpi-bin, libopenmpi-dev' suggests='libisl23, libhypre-dev' ;; # Debian's hypre is for Open MPI
esac
version=$(cat internal/base/version/version.txt)
architecture=$(dpkg --print-architecture)

# Laid out as dpkg-shlibdeps expects a source package to be.
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
root=$stage/debian/$name
share=$root/usr/share
mkdir -p "$root/DEBIAN" "$share/doc/$name" "$share/bash-completion/completions" "$share/zsh/vendor-completions" "$share/fish/vendor_completions.d"

go build -tags "$mpi" -o "$root/usr/bin/trine" ./cmd/trine
make -C capi MPI="$mpi" OUT="$stage/build" PREFIX=/usr DESTDIR="$root" install
strip --strip-unneeded "$root/usr/bin/trine" "$root"/usr/lib/*.so.*
chmod 644 "$root"/usr/lib/*.so.*

"$root/usr/bin/trine" completion bash >"$share/bash-completion/completions/trine"
"$root/usr/bin/trine" completion zsh >"$share/zsh/vendor-completions/_trine"
"$root/usr/bin/trine" completion fish >"$share/fish/vendor_completions.d/trine.fish"
install -m 644 -D -t "$share/doc/$name/docs" docs/*.md docs/*.svg
install -m 644 -D -t "$share/doc/$name/examples/libtrine" examples/libtrine/*
install -m 644 -D -t "$share/doc/$name/examples/files" examples/files/*
install -m 644 README.md CHANGELOG.md "$share/doc/$name"
# The binaries hold Go's library and other modules, whose licences must go with them.
{
	cat LICENSE
	printf '\n\n==== Go\n\n' && cat "$(go env GOROOT)/LICENSE"
	go list -tags "$mpi" -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/trine ./capi | sort -u |
		while read -r module dir; do
			printf '\n\n==== %s\n\n' "$module"
			find "$dir" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' \) -exec cat {} +
		done
} >"$share/doc/$name/copyright"

printf 'Source: %s\n' $name >"$stage/debian/control"
printf '%s 0 %s (>= %s)\n' libtrine $name "$version" libtrine-gemr2d $name "$version" >"$root/DEBIAN/shlibs"
echo 'activate-noawait ldconfig' >"$root/DEBIAN/triggers"
libraries=$(cd "$stage" && dpkg-shlibdeps -O -x$name --warnings=0 "$root/usr/bin/trine" "$root"/usr/lib/*.so.*)

cat >"$root/DEBIAN/control" <<END
Package: $name
Version: $version
Architecture: $architecture
Maintainer: ${DEBFULLNAME:-The Trine Authors} <${DEBEMAIL:-root@localhost}>
Installed-Size: $(du -sk "$root" | cut -f1)
Depends: ${libraries#*=}, $tools, gfortran, libopenblas0, pkg-config
Recommends: g++, libmetis5, libfftw3-double3, libfftw3-single3, libscalapack-$mpi-dev, libopenblas-dev, libffi-dev
Suggests: $suggests
Conflicts: $other
Section: science
Priority: optional
Description: distributed arrays, Fortran calls and solvers over MPI
 The trine command runs Fortran and C routines on distributed arrays, and solves
 dense, sparse, finite-element and graph problems. libtrine gives programs in C,
 C++ and Fortran the same arrays, and a faster p?gemr2d.
END
mkdir -p build
dpkg-deb --root-owner-group --build "$root" "build/${name}_${version}_$architecture.deb"

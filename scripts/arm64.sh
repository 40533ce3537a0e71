#!/bin/sh
# Runs a command on a pretend arm64 machine: Go and the C and Fortran compilers build for it, and qemu-user runs
# what they build. Debian's arm64 libraries are unpacked once into the user's cache. They, and qemu's claim on arm64
# programs, are seen only inside namespaces, which needs Linux 6.7. The launcher is this machine's own Open MPI.
# Usage: arm64.sh COMMAND [ARG]...
set -eu
self=$(realpath "$0")
root=${XDG_CACHE_HOME:-$HOME/.cache}/trine/tools/arm64
lib=usr/lib/aarch64-linux-gnu

unpack() {
	work=$(mktemp -d "$root.XXXXXX")
	trap 'rm -rf "$work"' EXIT
	mkdir -p "$work/lists/partial" "$work/archives/partial"
	: >"$work/status"
	set -- -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)" \
		-o Dir::State="$work" -o Dir::State::status="$work/status" -o Dir::Cache="$work"
	apt-get "$@" update
	apt-get "$@" install --download-only --no-install-recommends libopenmpi-dev libffi-dev libscalapack-openmpi-dev libopenblas-dev
	for package in "$work"/archives/*.deb; do dpkg-deb -x "$package" "$work/all"; done

	cd "$work"
	cp -a all/lib/. all/usr/lib
	for kept in $lib usr/lib/ld-linux-aarch64.so.1 usr/include/aarch64-linux-gnu usr/share/openmpi usr/bin/opal_wrapper etc/ld.so.conf.d; do
		mkdir -p "root/${kept%/*}" && mv "all/$kept" "root/$kept"
	done
	# The packages' own scripts would make these links.
	cd "root/$lib"
	ln -sf openblas-pthread/lib*.so* .
	ln -sf openmpi/lib/libmpi.so .
	mkdir -p fortran && ln -sfn gfortran-mod-15 fortran/gfortran
	for tool in /usr/bin/aarch64-linux-gnu-*; do ln -s "$tool" "../../bin/${tool##*-linux-gnu-}"; done
	# Unlike a machine's own compiler, a cross compiler ignores LIBRARY_PATH.
	for tool in gcc g++ gfortran; do
		rm ../../bin/$tool
		cat >../../bin/$tool <<-END
			#!/bin/sh
			IFS=:
			for directory in \$LIBRARY_PATH; do set -- "\$@" "-L\$directory"; done
			exec aarch64-linux-gnu-$tool "\$@"
		END
		chmod +x ../../bin/$tool
	done
	mv -T "$work/root" "$root"
}

case ${1:-} in
'')
	echo 'usage: arm64.sh COMMAND [ARG]...' >&2
	exit 2
	;;
--inside) shift ;;
*)
	mkdir -p "$(dirname "$root")"
	[ -d "$root" ] || (unpack)
	exec unshare --map-root-user --mount "$self" --inside "$@"
	;;
esac

for directory in /usr /etc/ld.so.conf.d; do mount -t overlay overlay -o "lowerdir=$root$directory:$directory" $directory; done
if ! mount -t binfmt_misc binfmt_misc /proc/sys/fs/binfmt_misc; then
	echo "arm64.sh: a namespace cannot have its own binfmt_misc under Linux $(uname -r); that needs 6.7" >&2
	exit 1
fi
# The pattern is the ELF header of an arm64 program, with fixed addresses or not.
printf '%s\n' ':arm64:M::\x7fELF\x02\x01\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02\x00\xb7\x00:\xff\xff\xff\xff\xff\xff\xff\x00\xff\xff\xff\xff\xff\xff\xff\xff\xfe\xff\xff\xff:/usr/bin/qemu-aarch64:P' >/proc/sys/fs/binfmt_misc/register

export GOARCH=arm64 CGO_ENABLED=1 CC=aarch64-linux-gnu-gcc CXX=aarch64-linux-gnu-g++ PKG_CONFIG_LIBDIR=/$lib/pkgconfig
# qemu's default processor spends most of its time on pointer authentication.
export QEMU_CPU="${QEMU_CPU:-neoverse-n1}"
# qemu cannot copy between processes. The namespace makes every user root.
export OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
exec "$@"

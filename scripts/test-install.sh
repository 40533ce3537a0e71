#!/bin/sh
# Tries each way of installing the last commit as a new user would, in minimal Debian roots. Needs root.
# Usage: test-install.sh [PACKAGE]...   the packages for make test; by default all
set -eu
cd "$(dirname "$0")/.."
module=github.com/trine-hpc/trine

work=$(mktemp -d -p /var/tmp)
trap 'rm -rf --one-file-system "$work"' EXIT
chmod 755 "$work"
step() { printf '\n==== %s\n' "$*"; }

# within ROOT COMMAND runs a line of shell in a root. Its mounts and processes end with it.
within() {
	# shellcheck disable=SC2016 # the inner shell expands these
	unshare --mount --pid --kill-child sh -euc '
		mount -t proc proc "$1/proc" && mount --rbind /sys "$1/sys" && mount --rbind /dev "$1/dev"
		exec chroot "$1" env -i HOME=/root PATH=/usr/local/go/bin:/usr/bin:/usr/sbin GOPROXY=file:///srv/modules GONOSUMDB="*" \
			DEBIAN_FRONTEND=noninteractive ${TRINE_TEST_RANKS:+TRINE_TEST_RANKS=$TRINE_TEST_RANKS} sh -euc "$2"' - "$work/$1" "$2"
}

step 'Two minimal roots: one with make, Go and a clone, and one with nothing'
debootstrap --variant=minbase bookworm "$work/source" >"$work/log" || { cat "$work/log" && exit 1; }
cp /etc/hosts "$work/source/etc"
mkdir "$work/source/srv/try"
git archive HEAD:examples/files | tar -x -C "$work/source/srv/try"
cp -a "$work/source" "$work/package"
within source 'apt-get -qq install -y --no-install-recommends make >/dev/null'
cp -rL "$(go env GOROOT)" "$work/source/usr/local/go"
git clone -q --no-hardlinks . "$work/source/srv/trine"
# Go's modules come from this machine's cache, so that the root needs no certificates.
git clone -q . "$work/needs"
for command in download tidy; do
	GOPROXY=file://$(go env GOMODCACHE)/cache/download,$(go env GOPROXY) GOMODCACHE=$work/cache go -C "$work/needs" mod $command -modcacherw
done
mv "$work/cache/cache/download" "$work/source/srv/modules"

step "The README's two commands"
within source "cd /srv/trine && make demo && make test PACKAGES='${*:-./...}'"

# What every installation must do.
try="cp -r /srv/try ~/try; cd ~/try; trine --version
	trine call -n 3 relax.hpf relax --src relax.f --arg u=plate.mtx --out u=relaxed.mtx | grep 'change.* 0.25'
	trine solve -n 3 springs.mtx --out x.npy | grep 'solved by cholesky on 3 ranks'"

step 'go install and go get, from a git URL, for a user who is not root'
within source "apt-get -qq install -y --no-install-recommends git >/dev/null && useradd -m user
	git clone -q --bare --no-hardlinks /srv/trine /home/user/trine.git && chown -R user /home/user"
cat >"$work/source/srv/user.sh" <<END
git config --global url.file://\$HOME/trine.git.insteadOf https://$module
export GOPRIVATE=$module PATH=\$HOME/go/bin:\$PATH
go install $module/cmd/trine@latest
$try
mkdir -p ~/program/fortran; cd ~/program; go mod init program
go get $module/lapack@latest $module/extrinsic/bound@latest
chmod -R a-w ~/go/pkg/mod
cp /srv/trine/examples/capacitor/main.go /srv/trine/examples/capacitor/kernels.hpf .
cp /srv/trine/examples/capacitor/fortran/* fortran
trine bind kernels.hpf --src fortran/assemble.f90 --src fortran/total.f
trine run -n 3 . | grep 'capacitance 0.659'
END
within source 'runuser -u user -- env PATH=/usr/local/go/bin:/usr/bin sh -eu /srv/user.sh'

step 'The Debian package'
within source 'cd /srv/trine && make dist'
cp "$work"/source/srv/trine/build/*.deb "$work/package/srv"
cat >"$work/package/srv/user.sh" <<END
$try
mpifort /usr/share/doc/trine/examples/libtrine/heat.f90 \$(pkg-config --cflags --libs trine) -o heat
trine run -n 3 ./heat
mpicc /usr/share/doc/trine/examples/libtrine/sums.c \$(pkg-config --cflags --libs trine) -o sums
trine run -n 3 ./sums
bash -c '. /usr/share/bash-completion/completions/trine && complete -p trine'
END
within package 'apt-get -qq install -y --no-install-recommends /srv/*.deb >/dev/null && useradd -m user
	runuser -u user -- sh -eu /srv/user.sh
	apt-get -qq purge -y trine >/dev/null && ! ls /usr/include/trine* 2>/dev/null'
step 'All three work'

#!/bin/sh
# Checks formatting, builds, vets and lints all code and tests.
# Usage: lint.sh openmpi|mpich [TAG]...
set -eu
cd "$(dirname "$0")/.."

version=v2.15.0
mpi=$1
shift
tags=$*

unformatted=$(gofmt -l .)
if [ -n "$unformatted" ]; then
	printf 'lint: run gofmt -w on:\n%s\n' "$unformatted" >&2
	exit 1
fi

go build -tags "$mpi $tags" ./...
# When Go 1.26 inlines a method into the wrapper of its method value, the method's closures can
# keep a pointer into a stack that has since moved. A mesh lost cells that way.
go build -tags "$mpi $tags" -o build/trine ./cmd/trine
if go tool nm build/trine | grep -e 'trine.*-fm\.'; then
	echo 'lint: call these methods from a function literal, instead of passing them as values' >&2
	exit 1
fi
go vet -tags "$mpi $tags" ./...
# The files that only the other MPI builds.
case $mpi in
mpich) other=openmpi module=ompi-c ;;
*) other=mpich module=mpich ;;
esac
if pkg-config --exists $module; then
	grep -rl --include='*.go' '^//go:build.*mpich' . | xargs dirname | sort -u | xargs go vet -tags "$other $tags"
fi
shellcheck scripts/*.sh .ci/run

# Installed by version, the linter stays out of go.mod. It must be built by a Go
# as new as the one whose library it reads.
tools=${XDG_CACHE_HOME:-$HOME/.cache}/trine/tools/$version-$(go env GOVERSION)
if [ ! -x "$tools/golangci-lint" ]; then
	echo "lint: installing golangci-lint $version in $tools" >&2
	GOBIN=$tools go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$version"
fi
"$tools/golangci-lint" run --build-tags "$(echo "$mpi${tags:+ $tags}" | tr ' ' ,)" ./...

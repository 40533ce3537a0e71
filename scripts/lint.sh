#!/bin/sh
# Checks formatting, builds, vets and lints all code and tests.
# Usage: lint.sh openmpi|mpich [TAG]...
set -eu
cd "$(dirname "$0")/.."

mpi=$1
shift
tags=$*

unformatted=$(gofmt -l .)
if [ -n "$unformatted" ]; then
	printf 'lint: run gofmt -w on:\n%s\n' "$unformatted" >&2
	exit 1
fi

go build -tags "$mpi $tags" ./...
# When Go inlines a method into the wrapper of its method value, the method's closures can keep
# a pointer into a stack that has since moved. See docs/troubleshooting.md.
archives=$(go list -tags "$mpi $tags" -export -f '{{.Export}}' ./...)
symbols=$(printf '%s\n' "$archives" | sed '/^$/d' | tr '\n' '\0' | xargs -0 go tool nm)
if printf '%s\n' "$symbols" | grep -o -e ' T .*-fm\..*'; then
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

# Installed by version, the linter stays out of go.mod. It must be built by a Go as new as the
# one whose library it reads. Building takes minutes, so conda-forge's is used where it will do.
go=$(go env GOVERSION)
case $(command -v micromamba || true):$go in
?*:go1.2[56]*) from=conda-forge version=2.12.2 ;;
*) from=source version=2.15.0 ;;
esac
tools=${XDG_CACHE_HOME:-$HOME/.cache}/trine/tools/$version-$go
if [ ! -x "$tools/bin/golangci-lint" ]; then
	echo "lint: installing golangci-lint $version from $from in $tools" >&2
	case $from in
	source) GOBIN=$tools/bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$version" ;;
	*) micromamba create -qy -p "$tools" -c $from "golangci-lint=$version" ;;
	esac
fi
# Its cache holds absolute paths, so another checkout's entries would name files that are not here.
export GOLANGCI_LINT_CACHE="$PWD/build/lint"
"$tools/bin/golangci-lint" run --build-tags "$(echo "$mpi${tags:+ $tags}" | tr ' ' ,)" ./...

# The MPI is that of MPICC, or of the first mpicc on PATH. MPI=mpich chooses between Debian's two.
# TAGS adds build tags, such as mkl or sitescalapack.
MPI        ?=
TAGS       ?=
PACKAGES   ?= ./...
RACED      ?= ./mpi/... ./redistribute/... ./runtime/... ./extrinsic/... ./graph/... ./internal/comm/shuffle
EMULATED   ?= ./layout/... ./storage/... ./mpi/... ./redistribute/... ./runtime/... ./models/... ./extrinsic/... ./fortranbridge/... \
              ./internal/memory/... ./internal/comm/... ./internal/native/...
RANKS      ?= 4
TESTFLAGS  ?=
BENCHFLAGS ?=
PREFIX     ?= /usr/local

# Long loops over memory or arithmetic, which the race detector slows fivefold.
SLOW = TestArraysLargeEnoughToStream|TestTheHeuristicNeverLoses

found := $(shell MPICC='$(MPICC)' scripts/mpi.sh $(MPI))
ifeq ($(found),)
$(error no usable MPI)
endif
override MPI := $(word 1,$(found))
ifneq ($(word 2,$(found)),)
override TAGS += sitempi
export CC := $(word 2,$(found))
# The wrapper makes even package net need MPI, and Go's own linker would lose its run path.
export GO_EXTLINK_ENABLED := 1
endif

# A third of a launch goes on looking for devices, which no test uses.
quick = HWLOC_COMPONENTS=-opencl,-gl,-pci,-linuxio
setup = scripts/setup.sh $(filter sitempi,$(TAGS))
tags = -tags '$(strip $(MPI) $(TAGS))'

.PHONY: build lib install-lib dist setup demo test test-mpich test-conda test-race test-arm64 test-hosts test-slurm test-install api lint bench bench-predict bench-parallelize bench-parts clean

# The tests and benchmarks each want all the cores.
.NOTPARALLEL:

build: setup
	go build $(tags) -o build/trine ./cmd/trine

lib: setup
	$(MAKE) -C capi MPI='$(MPI)' TAGS='$(TAGS)' OUT='$(CURDIR)/build' lib

install-lib: setup
	$(MAKE) -C capi MPI='$(MPI)' TAGS='$(TAGS)' OUT='$(CURDIR)/build' PREFIX='$(abspath $(PREFIX))' \
		DESTDIR='$(abspath $(DESTDIR))' install

dist: setup
	@scripts/setup.sh dist
	scripts/dist.sh $(MPI)

setup:
	@scripts/setup.sh $(MPI) $(filter sitempi sitescalapack mkl,$(TAGS))
	@$(setup) metis || echo 'setup: going on; only meshes on more than one rank need METIS' >&2
	@$(setup) isl || echo 'setup: going on; only trine parallelize needs isl' >&2
	@$(setup) fftw || echo 'setup: going on; only package fft needs FFTW' >&2

demo: build
	build/trine run -n $(RANKS) ./examples/capacitor

# With nothing cached, a busy login node can take over go test's ten minutes for a package.
test: setup
	@$(setup) examples peers card || echo 'setup: going on; the tests that need those will skip' >&2
	$(quick) go test $(tags) -timeout 30m $(TESTFLAGS) $(PACKAGES)

test-mpich:
	$(MAKE) test MPI=mpich

# The environment is named after its file, so that a change makes a new one.
test-conda: environment = $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/trine/tools/environment-$(firstword $(shell cksum environment.yml))
test-conda:
	test -x '$(environment)/bin/mpicc' || micromamba create -qy -p '$(environment)' -f environment.yml
	micromamba run -p '$(environment)' $(MAKE) test

test-race: setup
	$(quick) GOEXPERIMENT=cgocheck2 go test $(tags) $(TESTFLAGS) -race -skip '$(SLOW)' $(RACED)

test-arm64:
	@scripts/setup.sh openmpi arm64
	$(quick) TRINE_TEST_RANKS=$${TRINE_TEST_RANKS:-2} scripts/arm64.sh go test -tags openmpi -timeout 1h $(TESTFLAGS) $(EMULATED)

test-hosts: setup
	@scripts/setup.sh hosts
	go test $(tags) -count=1 -exec '$(CURDIR)/scripts/hosts.sh' ./internal/testing/hosts

test-slurm: setup
	@scripts/setup.sh hosts slurm
	go test $(tags) -count=1 -exec '$(CURDIR)/scripts/slurm.sh' ./internal/testing/hosts -run Slurm

test-install:
	@scripts/setup.sh roots
	scripts/test-install.sh $(PACKAGES)

api: setup
	go test $(tags) ./internal/testing/api ./cmd/trine -run AsRecorded -record

lint: setup
	@scripts/setup.sh shellcheck
	scripts/lint.sh $(MPI) $(TAGS)

bench: setup
	@scripts/setup.sh peers numpy petsc
	go test $(tags) ./redistribute -run TestLarge -large
	go run $(tags) ./bench/compare $(BENCHFLAGS)

bench-predict: build
	@scripts/setup.sh gmsh
	$(MAKE) -C bench/peers OUT='$(CURDIR)/build' pingpong
	go run $(tags) ./bench/predict $(BENCHFLAGS)

bench-parallelize: setup
	go test $(tags) ./partition -run NONE -bench PolyBench -benchtime 1x -timeout 30m -page ../docs/performance.md

bench-parts: setup
	go test $(tags) -p 1 -run NONE -bench . -benchtime 300ms ./fortranbridge ./internal/hpf/locallib ./internal/mesh ./internal/profile ./redistribute

clean:
	rm -rf build

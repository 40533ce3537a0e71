# All that Trine needs to build, run and test, with no root:
#   micromamba create -f environment.yml && micromamba activate trine
name: trine
channels:
  - conda-forge
  - nodefaults
dependencies:
  - go-cgo >=1.25
  - c-compiler
  - cxx-compiler
  - fortran-compiler
  - make
  - pkg-config
  - libffi
  - openmpi >=5
  - scalapack
  - libblas=*=*openblas
  - libblas
  - liblapack
  - openblas
  # Loaded on first use.
  - metis
  - isl
  - fftw=*=mpi_*
  - hypre=*=mpi_*
  # For the examples, the manual and the benchmarks' peers.
  - arpack=*=mpi_*
  - jq
  - shellcheck
  - liburing

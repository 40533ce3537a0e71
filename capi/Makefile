# Builds libtrine as a tree under OUT that can be used in place, or copied to PREFIX.
# The top Makefile's lib and install-lib targets run this one.
MPI     ?= openmpi
TAGS    ?=
OUT     ?= ../build
PREFIX  ?= /usr/local
DESTDIR ?=
CFLAGS  ?= -O2 -Wall -Wextra
FFLAGS  ?= -O2 -Wall -std=f2018
ifeq ($(origin FC),default)
FC = gfortran
endif

abi     = 0
comma   = ,
version = $(shell cat ../internal/base/version/version.txt)
out     = $(abspath $(OUT))
mpi     = $(if $(filter mpich,$(MPI)),mpich,ompi-c)
compile = $(CC) $(CFLAGS) -fPIC -I. $(if $(findstring sitempi,$(TAGS)),,$$(pkg-config --cflags $(mpi)))

# $(call describe,directory,prefix) writes the pkg-config files.
describe = for name in trine trine-gemr2d; do \
	printf 'prefix=%s\nversion=%s\n' '$(2)' $(version) | cat - $$name.pc.in >'$(1)'/lib/pkgconfig/$$name.pc || exit; done

.PHONY: lib install

lib:
	mkdir -p '$(out)/lib/pkgconfig' '$(out)/include/trine' '$(out)/obj'
	go build -tags '$(strip $(MPI) $(subst $(comma), ,$(TAGS)))' -buildmode=c-shared -o '$(out)/obj/libtrine.so' \
		-ldflags '-extldflags "-Wl,-soname,libtrine.so.$(abi) -Wl,--version-script=$(CURDIR)/libtrine.map"' .
	install '$(out)/obj/libtrine.so' '$(out)/lib/libtrine.so.$(abi)'
	ln -sf libtrine.so.$(abi) '$(out)/lib/libtrine.so'
	$(compile) -shared -o '$(out)/lib/libtrine-gemr2d.so.$(abi)' gemr2d/gemr2d.c \
		-Wl,-soname,libtrine-gemr2d.so.$(abi) -Wl,-rpath,'$$ORIGIN' -L'$(out)/lib' -ltrine
	ln -sf libtrine-gemr2d.so.$(abi) '$(out)/lib/libtrine-gemr2d.so'
	$(compile) -c -o '$(out)/obj/type.o' fortran/type.c
	$(FC) $(FFLAGS) -fPIC -J'$(out)/include/trine' -c -o '$(out)/obj/trine.o' fortran/trine.f90
	$(AR) rcs '$(out)/lib/libtrine-fortran.a' '$(out)/obj/trine.o' '$(out)/obj/type.o'
	install -m 644 trine.h trine.hpp '$(out)/include'
	$(call describe,$(out),$(out))

install: root = $(DESTDIR)$(abspath $(PREFIX))
install: lib
	install -d '$(root)/lib/pkgconfig' '$(root)/include/trine'
	install -m 644 trine.h trine.hpp '$(root)/include'
	install -m 644 '$(out)/include/trine/trine.mod' '$(root)/include/trine'
	install -m 644 '$(out)/lib/libtrine-fortran.a' '$(root)/lib'
	for name in libtrine.so libtrine-gemr2d.so; do \
		install '$(out)'/lib/$$name.$(abi) '$(root)/lib' && ln -sf $$name.$(abi) '$(root)'/lib/$$name || exit; done
	$(call describe,$(root),$(abspath $(PREFIX)))

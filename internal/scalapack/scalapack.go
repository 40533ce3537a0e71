// Package scalapack is the raw binding to BLACS and ScaLAPACK. It checks nothing.
package scalapack

/*
#include <mpi.h>

int Csys2blacs_handle(MPI_Comm);
void Cfree_blacs_system_handle(int);
void Cblacs_gridinit(int *, const char *, int, int);
void Cblacs_gridexit(int);

static int new_grid(int comm, int rows, int columns) {
	int system = Csys2blacs_handle(MPI_Comm_f2c(comm)), grid = system;
	Cblacs_gridinit(&grid, "Row", rows, columns);
	Cfree_blacs_system_handle(system);
	return grid;
}

// A matrix argument is four: storage, first row, first column, descriptor.
#define MATRIX void *, const int *, const int *, const int *
typedef void gesv(const int *n, const int *nrhs, MATRIX, int *pivots, MATRIX, int *info);
gesv psgesv_, pdgesv_, pcgesv_, pzgesv_;
void pdgemr2d_(const int *m, const int *n, MATRIX, MATRIX, const int *grid);

static const int one = 1;

static int call_gesv(char type, char *a, const int *da, int *pivots, char *b, const int *db) {
	int info;
	(type == 's' ? psgesv_ : type == 'd' ? pdgesv_ : type == 'c' ? pcgesv_ : pzgesv_)(
		&da[2], &db[3], a, &one, &one, da, pivots, b, &one, &one, db, &info);
	return info;
}

static void call_gemr2d(char *a, const int *da, char *b, const int *db, int all) {
	pdgemr2d_(&da[2], &da[3], a, &one, &one, da, b, &one, &one, db, &all);
}
*/
import "C"

import (
	"reflect"
	"unsafe"

	"github.com/trine-hpc/trine/mpi"
)

// Float is a type that ScaLAPACK computes with.
type Float interface {
	float32 | float64 | complex64 | complex128
}

// A Grid is a BLACS context, or -1 on a rank outside the grid.
type Grid int

// NewGrid arranges the first ranks of c in row-major order. Collective.
func NewGrid(c *mpi.Comm, rows, columns int) Grid {
	grid := Grid(C.new_grid(C.int(c.Fortran()), C.int(rows), C.int(columns)))
	if c.Rank() >= rows*columns {
		return -1
	}
	return grid
}

// Free releases the grid's communicators. Collective.
func (g Grid) Free() {
	if g >= 0 {
		C.Cblacs_gridexit(C.int(g))
	}
}

// A Matrix is a rank's dense column-major part of a block-cyclic matrix.
type Matrix[T Float] struct {
	Data                  []T
	Grid                  Grid
	Rows, Columns         int // of the whole
	RowBlock, ColumnBlock int
	LocalRows             int
}

func (m Matrix[T]) descriptor() *C.int {
	d := [9]C.int{1, C.int(m.Grid), C.int(m.Rows), C.int(m.Columns), C.int(m.RowBlock), C.int(m.ColumnBlock), 0, 0, C.int(max(m.LocalRows, 1))}
	return &d[0]
}

func (m Matrix[T]) address() *C.char {
	if len(m.Data) == 0 {
		m.Data = make([]T, 1)
	}
	return (*C.char)(unsafe.Pointer(&m.Data[0]))
}

var letters = map[reflect.Kind]C.char{reflect.Float32: 's', reflect.Float64: 'd', reflect.Complex64: 'c', reflect.Complex128: 'z'}

// Name returns a routine's name for T, such as "pdgesv" for "gesv".
func Name[T Float](routine string) string {
	return "p" + string(rune(letters[reflect.TypeFor[T]().Kind()])) + routine
}

// Gesv overwrites a with its LU factors and b with the solution, and returns
// INFO. Collective over the grid.
func Gesv[T Float](a, b Matrix[T]) (info int) {
	pivots := make([]C.int, a.LocalRows+a.RowBlock)
	return int(C.call_gesv(letters[reflect.TypeFor[T]().Kind()], a.address(), a.descriptor(), &pivots[0], b.address(), b.descriptor()))
}

// Gemr2d copies src to dst, as an independent check on Trine's redistribution.
// Collective over all, which must cover both grids.
func Gemr2d(dst, src Matrix[float64], all Grid) {
	C.call_gemr2d(src.address(), src.descriptor(), dst.address(), dst.descriptor(), C.int(all))
}

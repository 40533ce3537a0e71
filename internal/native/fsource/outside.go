package fsource

import (
	"cmp"
	"regexp"
	"strings"
)

// This file says what well-known library routines do with their arguments.

// mpiArguments has a letter for each argument of the common MPI routines: i for an
// input, o for an output, u for both and c for the communicator.
var mpiArguments = map[string]string{
	"abort": "cio", "wait": "uoo", "waitall": "iuoo", "barrier": "co", "bcast": "uiiico",
	"comm_rank": "coo", "comm_size": "coo", "comm_dup": "coo", "comm_split": "ciioo",
	"cart_create": "ciiiioo", "cart_shift": "ciiooo", "cart_coords": "ciioo",
	"send": "iiiiico", "ssend": "iiiiico", "isend": "iiiiicoo", "recv": "oiiiicoo", "irecv": "oiiiicoo",
	"sendrecv": "iiiiioiiiicoo", "sendrecv_replace": "uiiiiiicoo",
	"reduce": "iuiiiico", "allreduce": "ioiiico", "scan": "ioiiico", "exscan": "iuiiico",
	"gather": "iiiuiiico", "scatter": "iiioiiico", "allgather": "iiioiico", "alltoall": "iiioiico",
	"gatherv": "iiiuiiiico", "scatterv": "iiiioiiico", "allgatherv": "iiioiiico", "alltoallv": "iiiioiiico",
}

// blasArguments has the same letters for BLAS, and for the LAPACK routines that are
// most called, by their names less the letter of the type. It takes an output that is
// scaled by beta to be only written, as it is when beta is zero.
var blasArguments = map[string]string{
	"copy": "iiioi", "swap": "iuiui", "scal": "iiui", "axpy": "iiiiui", "rot": "iuiuiii",
	"dot": "iiiii", "dotc": "iiiii", "dotu": "iiiii", "nrm2": "iii", "asum": "iii",
	"gemv": "iiiiiiiiioi", "gbmv": "iiiiiiiiiiioi", "symv": "iiiiiiiioi", "hemv": "iiiiiiiioi",
	"trmv": "iiiiiiui", "trsv": "iiiiiiui", "ger": "iiiiiiiui", "gerc": "iiiiiiiui", "geru": "iiiiiiiui", "syr": "iiiiiui",
	"gemm": "iiiiiiiiiiioi", "symm": "iiiiiiiiiioi", "hemm": "iiiiiiiiiioi", "syrk": "iiiiiiiioi", "herk": "iiiiiiiioi",
	"trmm": "iiiiiiiiiui", "trsm": "iiiiiiiiiui",
	"lacpy": "iiiiioi", "laset": "iiiiioi", "gesv": "iiuiouio", "getrf": "iiuioo", "getrs": "iiiiiiuio", "getri": "iuiioio",
	"posv": "iiiuiuio", "potrf": "iiuio", "potrs": "iiiiiuio", "gtsv": "iiuuuuio", "gbsv": "iiiiuiouio",
	"geqrf": "iiuiooio", "gels": "iiiiuiuioio", "syev": "iiiuiooio",
}

// intrinsicArguments has them for intrinsic subroutines. The last letter goes for any further arguments.
var intrinsicArguments = map[string]string{
	"random": "o", "arandom": "o", "cpu_time": "o", "system_clock": "o", "date_and_time": "o", "mvbits": "iiiui",
	"move_alloc": "uo", "get_command": "o", "get_command_argument": "io", "get_environment_variable": "io", "getarg": "io", "getenv": "io",
}

var (
	mpiRoutine       = regexp.MustCompile(`^p?mpi_(\w+?)(?:_f08(?:ts)?|_fts)?$`)
	intrinsicRoutine = regexp.MustCompile(`^(?:_gfortran_|move_alloc$)(\w*?)(?:_[ir]?\d+)?$`)
)

// libraryIntents returns a letter for each of a routine's n arguments, or "" if they are not known.
func libraryIntents(name string, n int) (letters string) {
	if m := mpiRoutine.FindStringSubmatch(name); m != nil {
		letters = mpiArguments[m[1]]
	} else if m := intrinsicRoutine.FindStringSubmatch(name); m != nil {
		if letters = intrinsicArguments[cmp.Or(m[1], name)]; letters != "" {
			letters = (letters + strings.Repeat(letters[len(letters)-1:], n))[:n]
		}
	} else if strings.IndexAny(name, "sdcz") == 0 {
		letters = blasArguments[name[1:]]
	}
	if len(letters) != n {
		return ""
	}
	return letters
}

package abi

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMainPrograms(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("TRINE_ARGS", " first  second")
	l := declare(t, "EXTRINSIC(F77_SERIAL) PROGRAM Writer\nEND PROGRAM\nEXTRINSIC(F77_SERIAL) PROGRAM broken\nEND PROGRAM\n"+
		"EXTRINSIC(F77_SERIAL) PROGRAM counter\nEND PROGRAM\n"+cFunctions("counted"), Build{Sources: files{
		"w.f90": `program writer
  character(9) :: word
  call get_command_argument(2, word)
  open(11, file='out')
  write(11, '(a)') trim(word)
  call finish
  write(11, *) 'too far'
end
subroutine finish
  stop
end`,
		"b.f90":     "program broken\ncall nowhere\ncall finish\nend\nsubroutine finish\nend",
		"counter.c": "void exit(int); static int n; int counted(void) { return n; } int main(int argc, char **argv) { n = argc; exit(0); }",
	}.fs()})
	run(t, l, "writer")
	text, err := os.ReadFile("out")
	require.NoError(t, err)
	assert.Equal(t, "second\n", string(text))
	assert.ErrorContains(t, l.named("writer").Call(nil, nil), "runs only once")
	assert.ErrorContains(t, l.named("broken").Load(), "it reaches nowhere")
	run(t, l, "counter")
	assert.EqualValues(t, 3, result[int32](t, l, "counted"))
}

package signature

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
)

func TestSourcesCheck(t *testing.T) {
	const (
		in, out, inout = "INTEGER,in k", "INTEGER, INTENT(OUT) :: k", "INTEGER,io k"
		optional       = "INTEGER, OPTIONAL,in k"
	)
	sub := func(lines string) string { return "subroutine s(k);" + lines + ";end subroutine;" }
	writes := sub("integer, intent(out) :: k")
	for _, c := range []struct{ body, source, want string }{
		{in, writes, "argument 1 of s, k, is INTENT(IN) here but INTENT(OUT) at s.F90:2; declare it INTENT(OUT)"},
		{in, sub("integer k;intent(in out) k"), "but INTENT(INOUT)"},
		{out, sub("integer, intent(in) :: k"), "is INTENT(OUT) here but INTENT(IN)"},
		{out, sub("integer, intent(inout) :: k"), "but INTENT(INOUT)"},
		{optional, sub("integer k"), "is OPTIONAL here but not OPTIONAL at s.F90:2; remove OPTIONAL"},
		{in + "; !TRINE$ MODULE m", "module m;contains;" + writes + "end module", "but INTENT(OUT)"},
		{in, "subroutine t(j, k);integer, intent(in) :: j;integer, intent(out) :: k;entry s(k);end", "but INTENT(OUT)"},
		{out + "; !TRINE$ STATUS k", sub("integer, intent(in) :: k"), "but INTENT(IN)"},

		{out, writes, ""},
		{inout, writes, ""},
		{out, sub("integer k"), ""},
		{in, sub("integer, optional :: k"), ""},
		{optional, sub("integer k;optional :: k"), ""},
		{in + "; !TRINE$ SUPPLY k = 1", writes, ""},
		{out + "; !TRINE$ STATUS k", sub("integer, intent(inout) :: k"), ""},
		{in, sub("integer k;contains;subroutine t(k);integer, intent(out) :: k;end subroutine"), ""},
		{in, sub("integer k;interface;subroutine t(k);integer, intent(out) :: k;end subroutine;end interface"), ""},
		{in, sub("#ifdef A;integer, intent(in) :: k;#else;integer, intent(out) :: k;#endif"), ""},
		{in, "#ifdef A;" + writes + "#endif", ""},
		{in, sub("integer k") + writes, ""},
		{optional, sub("integer, MAYBE :: k"), ""},
		{optional, sub("DECLARE(k)"), ""},
		{in + "; !TRINE$ MODULE m", "module m;interface s;module procedure s, t;end interface;contains;" + writes + "end module", ""},
	} {
		sources := ReadSources(fstest.MapFS{"s.F90": {Data: []byte(strings.ReplaceAll(c.source, ";", "\n"))}})
		err := sources.Check(parse(t, "FORTRAN SUBROUTINE s(k); "+c.body))
		if c.want == "" {
			assert.NoError(t, err, c.source)
		} else {
			assert.ErrorContains(t, err, c.want, c.source)
		}
	}
}

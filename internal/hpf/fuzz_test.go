package hpf_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/layout"
)

// threes is a call in which every integer and every extent is 3.
type threes struct{}

func (threes) Inquire(*hpf.Inquiry) (int, error) { return 3, nil }
func (threes) Integers(*hpf.Arg) ([]int, error)  { return []int{1, 2, 3}, nil }

func (e threes) Scalar(a *hpf.Arg) (hpf.Value, error) {
	if a.Role == hpf.Supplied {
		return hpf.Eval(a.Supply, e)
	}
	return hpf.Value{Type: a.Type, Int: 3}, nil
}

func (threes) Layout(a *hpf.Arg) (*layout.Layout, error) {
	return layout.New(layout.Serial, 3, []int{3, 3, 3, 3, 3, 3, 3}[:len(a.Dims)]...)
}

// Every failure, of a file or of a call, must have a place and a remedy.
func FuzzParse(f *testing.F) {
	for _, name := range []string{"relax", "rowsums", "libraries"} {
		f.Add(sample(f, name))
	}
	f.Add(mapping("PROCESSORS p(0:2); TEMPLATE, DISTRIBUTE(GEN_BLOCK(v),*) ONTO p(2:0:-1) :: t(6,n); ALIGN a(i,:) WITH t(2*i-1,:); INHERIT b"))
	for _, m := range mistakes {
		f.Add(strings.Replace(m.text, "^", "", 1))
	}
	f.Fuzz(func(t *testing.T, text string) {
		explained := func(err error) {
			if e := (*hpf.Error)(nil); err != nil {
				require.ErrorAs(t, err, &e)
				require.Positive(t, min(e.Pos.Line, e.Pos.Column), e.Message)
				require.Contains(t, e.Message, "; ")
				require.True(t, strings.Contains(text, "%") || !strings.Contains(e.Message, "%!"), e.Message)
			}
		}
		file, err := hpf.Parse("t", []byte(text), nil)
		if explained(err); err != nil {
			return
		}
		for _, r := range file.Routines {
			for _, a := range r.Args {
				require.NotZero(t, a.Type)
				require.NotZero(t, a.Intent)
				for _, d := range a.Dims {
					_, _, err = d.Extent(threes{})
					explained(err)
				}
				if a.Role == hpf.Supplied {
					_, err = hpf.Eval(a.Supply, threes{})
				} else if a.Role == hpf.Given && a.Dims != nil {
					_, err = a.Mapping(threes{})
				}
				explained(err)
			}
		}
	})
}

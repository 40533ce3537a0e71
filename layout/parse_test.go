package layout_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/layout"
)

func TestParseTakesAnyCaseAndSpacing(t *testing.T) {
	for text, want := range map[string]string{
		" ( block , * ) ":                      "(BLOCK,*)",
		"(Cyclic(064),cyclic(1))onto(1,2)\r\n": "(CYCLIC(64),CYCLIC) ONTO (1,2)",
		"(gen_block(2,25,0,73))":               "(GEN_BLOCK(2,25,0,73))",
		"serial row_major on (3)":              "SERIAL ON (3) ROW_MAJOR",
		"(*,BLOCK) periodic(1) shadow(0,1:2)":  "(*,BLOCK) SHADOW (0,1:2) PERIODIC (1)",
		"Replicated column_major":              "REPLICATED",
	} {
		m, err := layout.Parse(text)
		require.NoError(t, err)
		assert.Equal(t, want, m.String())
	}
}

func TestParsePointsAtTheMistake(t *testing.T) {
	for text, want := range map[string]string{
		"":                              "expected SERIAL, REPLICATED or formats",
		"BLOCK":                         "such as (BLOCK,*)",
		"(BLOCK,BLOK)":                  `column 8: expected BLOCK, CYCLIC, GEN_BLOCK, INDIRECT or *, found "BLOK"`,
		"(BLOCK":                        `expected "," or ")" at the end`,
		"(CYCLIC(-1))":                  "column 9: expected a whole number",
		"(CYCLIC(1e3))":                 `found "1e3"`,
		"(CYCLIC(0))":                   "at least 1",
		"(BLOCK) ONTO (2) ONTO (2)":     "only once",
		"SERIAL ROW_MAJOR COLUMN_MAJOR": "only once",
		"(BLOCK) please":                `found "please"`,
		"(*,*,*,*,*,*,*,*)":             "the limit is 7",
	} {
		_, err := layout.Parse(text)
		assert.ErrorContains(t, err, want, text)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("(CYCLIC(64),BLOCK(3),*) ONTO (1,2) ON (1,0) SHADOW (0,1:2,1) PERIODIC (1) ROW_MAJOR")
	f.Add("(GEN_BLOCK(2,25,0,73),*,cyclic)")
	f.Add("(BLOCK,CYCLIC(2),INDIRECT(0,0),*) TEMPLATE (40,20,2,9) ALIGN (-2*I0+39,I2,*,8:1:-3)")
	f.Fuzz(func(t *testing.T, text string) {
		m, err := layout.Parse(text)
		if err != nil {
			return
		}
		again, err := layout.Parse(m.String())
		require.NoError(t, err)
		require.Equal(t, m.String(), again.String())
		if l, err := layout.New(m, 4, 5, 6, 7); err == nil {
			stored := 0
			for rank := range 4 {
				stored += l.Part(rank).Size()
			}
			require.Equal(t, 210*l.Replicas(), stored)
		}
	})
}

func Example() {
	l, err := layout.New(layout.Dist(layout.Cyclic(2), layout.Whole), 3, 10, 4)
	if err != nil {
		panic(err)
	}
	fmt.Println(l, "puts row 7 on rank", l.Owner(7, 0))
	for lo, hi := range l.Part(1).Indices(0).Runs() {
		fmt.Printf("rank 1 holds rows [%d,%d)\n", lo, hi)
	}
	// Output:
	// 10x4 (CYCLIC(2),*) puts row 7 on rank 0
	// rank 1 holds rows [2,4)
	// rank 1 holds rows [8,10)
}

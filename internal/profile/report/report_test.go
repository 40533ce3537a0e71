package report

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/profile"
)

const ms = 1_000_000

// reportOf merges a record for each rank, whose clock is behind rank 0's by its number of seconds.
func reportOf(ranks int, rows func(rank int) []profile.Row) *Report {
	job := make(Job, ranks)
	for rank := range job {
		job[rank] = rank
	}
	var all *Tally
	for rank := range ranks {
		behind := int64(rank) * 1000 * ms
		r := profile.Record{Start: -behind, End: -behind, Rows: rows(rank), Arrivals: map[int]int{(rank + 1) % ranks: 8}, Peak: 1000 + rank%7}
		for i, row := range r.Rows {
			for state, n := range row.Time {
				s := profile.Segment{Start: r.End, Row: i, Begins: state == 0}
				s.Time[state] = n
				r.Segments, r.End = append(r.Segments, s), r.End+n
			}
		}
		if t := job.Tally(rank, r); all == nil {
			all = t
		} else {
			all.Merge(t, behind)
		}
	}
	return job.Report("demo", all)
}

func row(name, kind string, computing, moving, waiting int64, arguments ...*profile.Argument) profile.Row {
	return profile.Row{Key: profile.Key{Name: name, Kind: kind, Source: "main.go:9"}, Calls: 200, Arguments: arguments,
		Cost: profile.Cost{Time: profile.Times{computing * ms, moving * ms, waiting * ms}}}
}

func moved(name string, needless int, moving int64) *profile.Argument {
	return &profile.Argument{Name: name, Calls: 200, Moves: 200, Needless: needless, Given: "(BLOCK,*)", Declared: "(*,BLOCK)",
		Cost: profile.Cost{Time: profile.Times{profile.Moving: moving * ms}}}
}

func TestAdviceComesOnlyWhenItMatters(t *testing.T) {
	lopsided := func(kind string, rank, most, least int64) profile.Row {
		if rank == 0 {
			return row("relax", kind, most, 0, 0)
		}
		return row("relax", kind, least, 0, most-least)
	}
	for name, c := range map[string]struct {
		row  func(rank int64) profile.Row
		want string
	}{
		"move": {func(int64) profile.Row { return row("relax", "LOCAL", 600, 400, 0, moved("u", 200, 400)) },
			"`u` was moved 200 times to call `relax` (main.go:9): keep it as (*,BLOCK) instead of (BLOCK,*). At stake: 400 ms, 20% of the run."},
		"imbalance": {func(rank int64) profile.Row { return lopsided("LOCAL", (rank+2)%4, 1000, 200) },
			"`relax` is unbalanced (main.go:9); rank 2 computed for 1 s and the average rank for 400 ms: " +
				"spread the work more evenly, as with CYCLIC or GEN_BLOCK. At stake: 600 ms, 30% of the run."},
		"serial": {func(rank int64) profile.Row { return lopsided("SERIAL", rank, 1000, 0) },
			"`relax` is SERIAL (main.go:9), so one rank works while the others wait: make it LOCAL, or call it less often. At stake: 1 s, 50% of the run."},
		"cheap move":       {func(int64) profile.Row { return row("relax", "LOCAL", 600, 20, 0, moved("u", 200, 20)) }, ""},
		"unavoidable move": {func(int64) profile.Row { return row("relax", "LOCAL", 600, 400, 0, moved("u", 0, 400)) }, ""},
		"slight imbalance": {func(rank int64) profile.Row { return lopsided("LOCAL", rank, 1000, 900) }, ""},
		"short serial":     {func(rank int64) profile.Row { return lopsided("SERIAL", rank, 100, 0) }, ""},
	} {
		r := reportOf(4, func(rank int) []profile.Row {
			return []profile.Row{row("rest", "LOCAL", 1000, 0, 0), c.row(int64(rank))}
		})
		if c.want == "" {
			assert.Empty(t, r.Advice, name)
		} else if assert.Len(t, r.Advice, 1, name) {
			assert.Equal(t, Advice{name, "relax", r.Advice[0].Seconds, c.want}, r.Advice[0])
			assert.Contains(t, r.Text(), c.want)
		}
	}
}

func TestManyRanksAndNamesKeepExactTotalsInABoundedReport(t *testing.T) {
	const ranks = 2500
	r := reportOf(ranks, func(rank int) []profile.Row { return []profile.Row{row(fmt.Sprint("p", rank), "task", 3, 2, 1)} })
	assert.Equal(t, 0.006, r.Seconds)
	assert.InDelta(t, 0.003, r.Computing, 1e-12)
	assert.Equal(t, []int{1006, 6}, []int{r.PeakBytes, r.PeakRank})
	assert.Len(t, r.ByRank, 834)
	assert.LessOrEqual(t, len(r.Rows), profile.MaxRows+2)
	assert.Contains(t, r.Text(), "cut to one rank in 3")
	require.Len(t, r.Traffic.Groups, 125)
	assert.Equal(t, [2]int{20, 39}, r.Traffic.Groups[1])
	for from, sent := range r.Traffic.Bytes {
		want := make([]int, 125)
		want[from], want[(from+124)%125] = 19*8, 8
		assert.Equal(t, want, sent)
	}
}

func TestTraceNestsAndKeepsItsKeys(t *testing.T) {
	data, err := reportOf(2, func(int) []profile.Row {
		return []profile.Row{row("a", "LOCAL", 3, 2, 0, moved("u", 0, 2)), row("b", "library", 1, 0, 4)}
	}).Trace()
	require.NoError(t, err)
	var file struct {
		TraceEvents []struct {
			Ph, Name string
			Tid      int
			Ts       float64
		}
		Trine json.RawMessage
	}
	require.NoError(t, json.Unmarshal(data, &file))
	threads := map[int]string{}
	for _, e := range file.TraceEvents {
		if e.Ph != "M" {
			threads[e.Tid] += fmt.Sprintf("%s%s@%v ", e.Ph, e.Name, e.Ts)
		}
	}
	const want = "Ba@0 Bmoving@3000 E@5000 E@5000 Bb@5000 Bwaiting@6000 E@10000 E@10000 "
	assert.Equal(t, map[int]string{1: want, 2: want}, threads)
	keys := map[string]bool{}
	for _, match := range regexp.MustCompile(`"(\w+)":`).FindAllSubmatch(file.Trine, -1) {
		keys[string(match[1])] = true
	}
	for _, key := range strings.Fields(`version program ranks seconds computing_seconds moving_seconds waiting_seconds bytes_between_ranks
		bytes_within_ranks bytes_in_other_messages peak_bytes peak_rank rows name kind source calls inclusive_seconds imbalance busiest_rank arguments moves
		advice notes by_rank rank merged_below_seconds traffic groups bytes`) {
		assert.True(t, keys[key], key)
	}
}

func TestNamesStayText(t *testing.T) {
	const name = "</script><!--<b>\x1b[2J\u2028{{.Data}}"
	r := reportOf(1, func(int) []profile.Row { return []profile.Row{row(name, "LOCAL", 600, 400, 0, moved(name, 200, 400))} })
	assert.NotContains(t, r.Text(), "\x1b")
	page, err := r.Page()
	require.NoError(t, err)
	assert.Equal(t, 2, strings.Count(string(page), "</script>"))
	assert.NotRegexp(t, `<!--|<b>|innerHTML|https?:|src=|href=`, string(page))
	_, rest, _ := strings.Cut(string(page), `id="data">`)
	text, _, _ := strings.Cut(rest, "</script>")
	var data pageData
	require.NoError(t, json.Unmarshal([]byte(text), &data))
	assert.Equal(t, []string{name}, data.Names)
}

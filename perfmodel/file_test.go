package perfmodel

import (
	"bytes"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/costs/machine"
	"github.com/trine-hpc/trine/runtime"
)

func loadText(t *testing.T, text string) (*Profile, error) {
	path := filepath.Join(t.TempDir(), "p.json")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return ReadProfile(path)
}

func TestEditedProfileReadsTheSame(t *testing.T) {
	var text bytes.Buffer
	require.NoError(t, json.Indent(&text, runtime.Must(os.ReadFile(fixture)), "", "\t"))
	profile, err := loadText(t, "\ufeff\n"+strings.ReplaceAll(text.String(), "\n", "\r\n"))
	require.NoError(t, err)
	assert.Equal(t, runtime.Must(ReadProfile(fixture)), profile)
}

func TestBadProfilesAreRefused(t *testing.T) {
	good := string(runtime.Must(os.ReadFile(fixture)))
	edit := func(from, to string) string { return strings.Replace(good, from, to, 1) }
	for text, phrase := range map[string]string{
		"":                                "line 1: the profile is damaged",
		"\n\n" + good[:len(good)/2]:       "line 3: the profile is damaged",
		strings.Repeat("[", 1<<20):        "exceeded max depth",
		good + strings.Repeat(" ", 4<<20): "larger than the limit of 4.0 MiB",
		`{"traceEvents":[]}`:              "not a machine's profile",
		`[1]`:                             "not a machine's profile",
		`{"format":"trine-machine","version":2,"crowds":7}`: "has version 2, and this Trine reads up to 1",
		edit(`"version":1,`, ""):                            "it has no version",
		edit(`"ranks":2`, `"ranks":"2"`):                    "ranks cannot be the JSON string",
		edit(`"hosts":1`, `"hosts":2`):                      "do not match",
		edit(`"crowds"`, `"crowd"`):                         "it has 0 crowds",
		edit(`"exchange"`, `"x"`):                           "exchange, 2 senders: it has 0 segments",
		edit(`"mid":`, `"mid":-`):                           "ping-pong: segment 0 needs a positive time",
	} {
		_, err := loadText(t, text)
		assert.ErrorContains(t, err, "p.json")
		assert.ErrorContains(t, err, phrase)
	}
	_, err := ReadProfile(t.TempDir())
	assert.ErrorContains(t, err, "is a directory")
}

func TestAcceptedDamageLeavesPredictionsFinite(t *testing.T) {
	good, grid := runtime.Must(os.ReadFile(fixture)), runtime.Must(Grid(20))
	numbers, random, accepted := regexp.MustCompile(`:[0-9][0-9.e+-]*`).FindAllIndex(good, -1), rand.New(rand.NewPCG(1, 1)), 0
	for i := range 300 {
		at, value := numbers[random.IntN(len(numbers))], []string{":0", ":-1", ":1", ":1e300", ":1e-300", ":null"}[i%6]
		fitted, err := machine.Decode(slices.Concat(good[:at[0]], []byte(value), good[at[1]:]))
		if err != nil {
			continue
		}
		accepted++
		for _, p := range runtime.Must((&Profile{fitted: fitted}).PredictCG(t.Context(), grid, []int{1, 2, 64}, Iterations(10))).Predictions {
			require.True(t, p.Low > 0 && p.High < math.Inf(1) && p.Efficiency > 0, "%s at byte %d", value, at[0])
		}
	}
	assert.Greater(t, accepted, 30)
}

package progress

import (
	"bytes"
	"context"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/launch"
	"github.com/trine-hpc/trine/mpi"
)

const roleVariable = "TRINE_TEST_ROLE"

// TestMain lets the binary play a launcher and its ranks.
func TestMain(m *testing.M) {
	switch role, rest, _ := strings.Cut(os.Getenv(roleVariable), " "); role {
	case "":
		m.Run()
	case "launch":
		job := launch.Job{Ranks: 2, Program: os.Args[0], Crowded: true, Env: []string{roleVariable + "=" + rest}}
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		if err := job.Run(ctx); err != nil {
			_, _ = os.Stderr.WriteString(err.Error() + "\n")
		}
	default:
		work(role == "die")
	}
}

func work(die bool) {
	if err := mpi.Init(); err != nil {
		panic(err)
	}
	Delay = time.Hour
	quick := Start("quick", 10)
	quick.Set(5)
	quick.Close()

	Delay = 0
	slow := Start("slow\n"+strconv.Itoa(mpi.World().Rank())+strings.Repeat("x", 200), 10)
	slow.Add(4)
	inner := Start("inner", 10)
	inner.Add(1)
	inner.Close()
	if die && slow != nil {
		time.Sleep(500 * time.Millisecond) // for the launcher to pass the bar on
		self, _ := os.FindProcess(os.Getpid())
		_ = self.Kill()
	}
	slow.Add(7)
	slow.Close()
	if err := mpi.Finalize(); err != nil {
		panic(err)
	}
}

func play(t *testing.T, role string, stderr io.Writer) {
	session, err := os.MkdirTemp("", "trine") // t.TempDir is too long for a socket's name
	require.NoError(t, err)
	defer func() { _ = os.RemoveAll(session) }()
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env = append(os.Environ(), roleVariable+"="+role, "TRINE_TERMINAL=", "OMPI_MCA_orte_tmpdir_base="+session)
	cmd.Stderr = stderr
	stdout, err := cmd.Output()
	require.NoError(t, err)
	require.Empty(t, stdout)
}

func onTerminal(t *testing.T, role string) string {
	screen, tty, err := pty.Open()
	require.NoError(t, err)
	defer func() { _ = screen.Close() }()
	output := make(chan []byte, 1)
	go func() {
		all, _ := io.ReadAll(screen) // a terminal ends with an error
		output <- all
	}()
	play(t, role, tty)
	require.NoError(t, tty.Close())
	return string(<-output)
}

// visible returns what stays on a terminal, and its widest line at any time.
func visible(output string) (text string, width int) {
	for line := range strings.SplitSeq(output, "\n") {
		var cells []rune
		for piece := range strings.SplitSeq(line, "\r") {
			piece, erase := strings.CutPrefix(piece, "\x1b[K")
			if erase {
				cells = nil
			}
			runes := []rune(piece)
			cells, width = append(runes, cells[min(len(runes), len(cells)):]...), max(width, len(runes))
		}
		text += string(cells) + "\n"
	}
	return strings.TrimSpace(text), width
}

func TestOneBarIsDrawnAndErased(t *testing.T) {
	for _, role := range []string{"work", "launch work"} {
		output := onTerminal(t, role)
		require.Regexp(t, `slow\?0x+\.\.\. +40%`, output)
		require.NotRegexp(t, `quick|inner|slow\?1`, output)
		text, width := visible(output)
		require.Empty(t, text)
		require.Less(t, width, 80)
	}
}

func TestPipeGetsNothing(t *testing.T) {
	for _, role := range []string{"work", "launch work"} {
		var stderr bytes.Buffer
		play(t, role, &stderr)
		require.Empty(t, stderr.String())
	}
}

func TestKilledJobLeavesNoBar(t *testing.T) {
	text, _ := visible(onTerminal(t, "launch die"))
	require.NotContains(t, text, "40%")
	require.Regexp(t, "signal 9|EXIT CODE: 9", text)
}

package launch

import (
	"io/fs"
	"os"

	"golang.org/x/term"
)

// terminalVariable tells ranks that the pipe which is their standard error ends
// at a terminal.
const terminalVariable = "TRINE_TERMINAL"

// OnTerminal reports whether this process's standard error reaches a terminal,
// directly or through the launcher of [Job.Run].
func OnTerminal() bool {
	if term.IsTerminal(int(os.Stderr.Fd())) {
		return true
	}
	if os.Getenv(terminalVariable) != "1" {
		return false
	}
	// A wrapper script may have sent it to a file since.
	info, err := os.Stderr.Stat()
	return err == nil && info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) != 0
}

package launch

import (
	"bytes"
	"os"
	"sync"

	"github.com/trine-hpc/trine/internal/base/heartbeat"
)

// A stderrMonitor passes on the ranks' standard error, and keeps their progress bar from mixing with messages.
type stderrMonitor struct {
	mutex      sync.Mutex
	hasMessage bool // something other than a bar has been written
	showsBar   bool // the last line began with a carriage return, and has not ended

	onTimeout func() // unless nil, is called for the watchdog's report
	tail      []byte // enough to find that across two writes
}

func (m *stderrMonitor) Write(p []byte) (int, error) {
	// A bar's own updates begin with a carriage return and never end the line.
	if !bytes.HasPrefix(p, []byte("\r")) && bytes.Contains(p, []byte("\n")) {
		m.eraseBar()
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if last := bytes.LastIndexAny(p, "\r\n"); last >= 0 {
		m.showsBar = p[last] == '\r'
	}
	message := p
	if m.showsBar {
		message = p[:bytes.LastIndexByte(p, '\n')+1]
	}
	m.hasMessage = m.hasMessage || len(bytes.TrimSpace(message)) > 0
	if m.onTimeout != nil {
		m.findTimeout(p)
	}
	return os.Stderr.Write(p)
}

// findTimeout looks for the watchdog's report. Standard error is the only channel from the ranks
// that works on any cluster, and while the launcher hangs and so gives no exit status.
func (m *stderrMonitor) findTimeout(p []byte) {
	m.tail = append(m.tail, p...)
	if bytes.Contains(m.tail, []byte(heartbeat.TimeoutPhrase)) {
		m.onTimeout()
	}
	keep := min(len(m.tail), len(heartbeat.TimeoutPhrase)-1)
	m.tail = append(m.tail[:0], m.tail[len(m.tail)-keep:]...)
}

// explained reports whether the user has been told anything.
func (m *stderrMonitor) explained() bool {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.hasMessage
}

// eraseBar clears a progress bar from the line, for a message or at the end of a job.
func (m *stderrMonitor) eraseBar() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.showsBar && OnTerminal() {
		_, _ = os.Stderr.WriteString("\r\x1b[K") // there is nowhere to report a failure
	}
	m.showsBar = false
}

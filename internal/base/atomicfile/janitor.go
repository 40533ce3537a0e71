package atomicfile

import (
	"io"
	"os/exec"
	"sync"
	"syscall"
)

// hireJanitor has the files removed if this process dies before it calls dismiss. Launchers
// end ranks by SIGKILL, so only another process can do that. If it cannot start, or is
// killed too, the files are left to [sweep].
func hireJanitor(files ...string) (dismiss func()) {
	janitor := exec.Command("/bin/sh", append([]string{"-c", `read dismissed || exec rm -f -- "$@"`, "trine-janitor"}, files...)...)
	janitor.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // launchers and terminals signal whole groups
	lifeline, err := janitor.StdinPipe()
	if err != nil || janitor.Start() != nil {
		return func() {}
	}
	return sync.OnceFunc(func() {
		_, _ = io.WriteString(lifeline, "\n") // it may be gone
		_ = janitor.Wait()
	})
}

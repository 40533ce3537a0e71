package program

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"
)

func compile(ctx context.Context, name, dir string, targets, args []string) (p Program, err error) {
	if _, err := exec.LookPath("go"); err != nil {
		return p, fmt.Errorf("building %s needs go on PATH; install Go, or name a binary", name)
	}
	whole, err := filepath.Abs(name) // gives "." a name
	if err != nil {
		return p, err
	}
	scratch, err := Scratch()
	if err != nil {
		return p, err
	}
	p = Program{Path: filepath.Join(scratch, filepath.Base(whole)), Args: args, scratch: scratch}
	defer func() {
		if err != nil {
			p.Remove()
		}
	}()

	flags := []string{"build", "-o", p.Path, "-buildvcs=false", "-tags=" + tags(ctx), "--"}
	cmd := exec.CommandContext(ctx, "go", append(flags, targets...)...)
	cmd.Dir = dir
	if site := setting("CGO_LDFLAGS"); site != "" {
		cmd.Env = append([]string{"CGO_LDFLAGS=" + site}, cmd.Environ()...) // the user's own comes later, and wins
	}
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 2 * time.Second
	output, err := cmd.CombinedOutput()
	if ctx.Err() != nil {
		return p, context.Cause(ctx)
	}
	if err != nil {
		return p, fmt.Errorf("cannot build %s (%w):\n%s", name, err, strings.TrimSpace(string(output)))
	}
	// For a library, go writes an archive.
	if _, err := exec.LookPath(p.Path); err != nil {
		return p, fmt.Errorf("building %s gave nothing that can run: it must be a package main, and %s must allow programs",
			name, filepath.Dir(scratch))
	}
	return p, nil
}

// tags returns this command's build tags, which choose its MPI and so its
// launcher, and those in GOFLAGS, which a -tags flag would otherwise displace.
func tags(ctx context.Context) string {
	all := strings.FieldsFunc(setting("-tags"), func(r rune) bool { return r == ',' })
	goflags, _ := exec.CommandContext(ctx, "go", "env", "GOFLAGS").Output() // the build reports a broken go
	for _, flag := range strings.Fields(string(goflags)) {
		if list, ok := strings.CutPrefix(strings.TrimLeft(flag, "-"), "tags="); ok {
			all = append(all, list)
		}
	}
	return strings.Join(all, ",")
}

// setting returns one of the settings that this command was built with.
func setting(key string) string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, s := range info.Settings {
			if s.Key == key {
				return s.Value
			}
		}
	}
	return ""
}

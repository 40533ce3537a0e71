package loader

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/trine-hpc/trine/internal/native/dl"
	"github.com/trine-hpc/trine/internal/native/ffi"
	"github.com/trine-hpc/trine/internal/native/solib"
	"github.com/trine-hpc/trine/internal/native/stack"
)

// An Image is a shared object in this process's memory. Every Library that
// resolves to it takes the same lock, because they share its static data.
type Image struct {
	handle dl.Handle
	path   string

	mu    sync.Mutex
	Frame *ffi.Frame // for whoever holds the lock
	stack *stack.Stack

	afterCalls atomic.Pointer[func()]

	callbacks
}

var images = struct {
	sync.Mutex
	byHandle map[dl.Handle]*Image
	byName   map[string]*Image // those built from sources
}{byHandle: map[dl.Handle]*Image{}, byName: map[string]*Image{}}

// loadImage loads path, unless a build of the same sources and options is loaded.
func loadImage(path string) (*Image, error) {
	name := solib.SharedName(path)
	images.Lock()
	defer images.Unlock()
	if image := images.byName[name]; image != nil {
		return image, nil
	}
	handle, err := open(path)
	if err != nil {
		return nil, err
	}
	if images.byHandle[handle] == nil {
		images.byHandle[handle] = &Image{handle: handle, path: path, Frame: ffi.NewFrame(handle)}
	}
	if name != "" {
		images.byName[name] = images.byHandle[handle]
	}
	return images.byHandle[handle], nil
}

// open loads an object, and fits the stacks of native calls to it.
func open(path string) (handle dl.Handle, err error) {
	err = stack.Load(func() (err error) {
		handle, err = dl.Open(path)
		return err
	})
	return handle, err
}

// Lock waits for the image's lock, unless that would deadlock, and takes a stack for the call.
func (m *Image) Lock() (err error) {
	if err := m.acquire(); err != nil {
		return err
	}
	if m.stack, err = stack.Take(); err != nil {
		m.mu.Unlock()
	}
	return err
}

func (m *Image) acquire() error {
	if m.mu.TryLock() {
		return nil
	}
	if err := m.outlast(); err != nil {
		return err
	}
	m.mu.Lock()
	return nil
}

// Unlock releases the lock and the stack, and then runs any function from AfterCalls.
func (m *Image) Unlock() {
	m.UnlockUnchanged()
	if f := m.afterCalls.Load(); f != nil {
		(*f)()
	}
}

// UnlockUnchanged is Unlock after a call that has changed none of the image's data.
func (m *Image) UnlockUnchanged() {
	m.stack.Return()
	m.mu.Unlock()
}

// AfterCalls sets the function that follows each call into the image.
func (m *Image) AfterCalls(f func()) { m.afterCalls.Store(&f) }

// Data returns the address of one of the image's variables, or nil.
func (m *Image) Data(symbol string) unsafe.Pointer { return m.handle.Symbol(symbol) }

// InMemory returns a path to content that needs no writable directory. It lasts
// until the process ends, because the dynamic loader knows an object by its path.
func InMemory(content []byte) (string, error) {
	fd, err := unix.MemfdCreate("trine", unix.MFD_CLOEXEC)
	if err != nil {
		return "", os.NewSyscallError("memfd_create", err)
	}
	path := fmt.Sprint("/proc/self/fd/", fd)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		return "", errors.Join(err, unix.Close(fd))
	}
	return path, nil
}

// Package shm allocates memory that Go's collector manages and that the other
// ranks of a host can map.
//
// A process has one anonymous file, which vanishes with it. A large block is a
// stretch of the Go heap with a stretch of that file mapped over it. When the
// block becomes unreachable, a finalizer maps private pages back and punches a
// hole in the file, which frees the pages in the peers' mappings too. This
// relies on a heap that does not move.
package shm

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	goruntime "runtime"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/trine-hpc/trine/internal/base/human"
)

var (
	// Enabled is whether new blocks are shared.
	Enabled = os.Getenv("TRINE_SHARED") != "0"
	// MinBytes is the smallest block, and the smallest transfer, worth sharing.
	MinBytes = 32 << 10
)

// Blocks below largeBytes stop at maxSmallBlocks, which leaves room for those that gain most.
const (
	largeBytes     = 1 << 20
	maxSmallBlocks = maxBlocks * 2 / 3
)

// A block holds no Go pointer to its memory, which would keep it alive.
type block struct {
	start   uintptr
	bytes   int
	offset  int  // in the file, or -1 if the block is not shared
	private bool // sharing was not asked for
}

type extent struct{ offset, bytes int }

var arena struct {
	sync.Mutex
	key      uint64 // in the file's name; 0 until there is a file
	fd       int
	size     int
	length   int      // of the file, which never shrinks: a peer that read past its end would crash
	holes    []extent // by offset
	blocks   []*block // by start
	admitted int      // the blocks, and those being made
}

var (
	pageSize = os.Getpagesize()
	pid      = os.Getpid()
)

func fileName(key uint64) string { return fmt.Sprintf("trine-%016x", key) }

// Alloc returns zeroed memory, aligned for any element type. It is shared if it
// is large enough and the system allows that, and otherwise ordinary.
func Alloc(bytes int) ([]byte, error) { return alloc(bytes, true) }

// Unshared is [Alloc] for memory that no other rank will map.
func Unshared(bytes int) ([]byte, error) { return alloc(bytes, false) }

func alloc(bytes int, shared bool) ([]byte, error) {
	if bytes < MinBytes || bytes == 0 {
		return ordinary(bytes), nil
	}
	// Go's own allocator would end the process.
	if limit := HostLimit(); bytes > limit.Bytes {
		return nil, fmt.Errorf("%s are needed on one rank, but %v; spread the array over more hosts", human.Bytes(bytes), limit)
	}
	makeRoom(bytes)
	if !admit(bytes) {
		return ordinary(bytes), nil
	}
	b := &block{bytes: (bytes + pageSize - 1) / pageSize * pageSize, offset: -1, private: !shared}
	heap := reserve(b.bytes + pageSize)
	skip := int(-uintptr(unsafe.Pointer(&heap[0])) % uintptr(pageSize))
	pages := heap[skip:][:b.bytes]
	b.start = uintptr(unsafe.Pointer(&pages[0]))

	arena.Lock()
	defer arena.Unlock()
	if !shared || !b.share(pages) {
		mapPrivate(pages)
		_ = unix.Madvise(pages, unix.MADV_HUGEPAGE) // only a hint
	}
	i, _ := find(b.start)
	arena.blocks = slices.Insert(arena.blocks, i, b)
	goruntime.SetFinalizer(&heap[0], func(first *byte) { b.release(unsafe.Add(unsafe.Pointer(first), skip)) })
	return pages[:bytes:bytes], nil
}

// ordinary returns Go's own memory. Like a block, it may go to MPI by ways that Trine does not see.
func ordinary(bytes int) []byte {
	words := make([]uint64, (bytes+7)/8)
	memory := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), bytes)
	Expose(memory)
	return memory
}

// admit counts a new block, unless the process has mappings enough.
func admit(bytes int) bool {
	arena.Lock()
	defer arena.Unlock()
	if arena.admitted >= maxBlocks || arena.admitted >= maxSmallBlocks && bytes < largeBytes {
		return false
	}
	arena.admitted++
	return true
}

// share maps a stretch of the file over pages, and reports whether it could.
func (b *block) share(pages []byte) bool {
	if !Enabled {
		return false
	}
	if arena.key == 0 {
		key := rand.Uint64() | 1
		fd, err := unix.MemfdCreate(fileName(key), unix.MFD_CLOEXEC)
		if err != nil {
			return false
		}
		arena.key, arena.fd = key, fd
	}
	offset := arena.size
	if i := slices.IndexFunc(arena.holes, func(h extent) bool { return h.bytes >= b.bytes }); i >= 0 {
		h := &arena.holes[i]
		offset, h.offset, h.bytes = h.offset, h.offset+b.bytes, h.bytes-b.bytes
		if h.bytes == 0 {
			arena.holes = slices.Delete(arena.holes, i, i+1)
		}
	} else if end := offset + b.bytes; end <= arena.length || unix.Ftruncate(arena.fd, int64(end)) == nil {
		arena.size, arena.length = end, max(arena.length, end)
	} else {
		return false
	}
	if !mapShared(pages, arena.fd, offset) {
		giveBack(extent{offset, b.bytes})
		return false
	}
	b.offset = offset
	return true
}

// giveBack frees a stretch of the file, in every process that maps it, and joins it to its free neighbours.
func giveBack(e extent) {
	if unix.Fallocate(arena.fd, unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, int64(e.offset), int64(e.bytes)) != nil {
		return // it still holds data, so it must not be used again
	}
	holes := arena.holes
	lo, _ := slices.BinarySearchFunc(holes, e.offset, func(h extent, offset int) int { return h.offset - offset })
	hi := lo
	if hi < len(holes) && holes[hi].offset == e.offset+e.bytes {
		e.bytes += holes[hi].bytes
		hi++
	}
	if lo > 0 && holes[lo-1].offset+holes[lo-1].bytes == e.offset {
		lo--
		e = extent{holes[lo].offset, holes[lo].bytes + e.bytes}
	}
	if e.offset+e.bytes == arena.size {
		// The next block may then start here, however large it is.
		arena.size, arena.holes = e.offset, holes[:lo]
		return
	}
	arena.holes = slices.Replace(holes, lo, hi, e)
}

// find returns the position of the block that holds an address.
func find(address uintptr) (int, bool) {
	return slices.BinarySearchFunc(arena.blocks, address, func(b *block, address uintptr) int {
		if address-b.start < uintptr(b.bytes) {
			return 0
		}
		return cmp.Compare(b.start, address)
	})
}

func (b *block) release(start unsafe.Pointer) {
	arena.Lock()
	defer arena.Unlock()
	i, ok := find(b.start)
	if !ok {
		return
	}
	arena.blocks = slices.Delete(arena.blocks, i, i+1)
	arena.admitted--
	mapPrivate(unsafe.Slice((*byte)(start), b.bytes))
	if b.offset >= 0 {
		giveBack(extent{b.offset, b.bytes})
	}
}

func blockAt(p unsafe.Pointer) *block {
	arena.Lock()
	defer arena.Unlock()
	if i, ok := find(uintptr(p)); ok {
		return arena.blocks[i]
	}
	return nil
}

// Free returns the pages of memory from [Alloc] now, unless it is ordinary memory,
// which is left to the collector. Slices of it stay safe to use, but their values may be lost.
func Free(memory []byte) {
	p := unsafe.Pointer(unsafe.SliceData(memory))
	if b := blockAt(p); b != nil && b.start == uintptr(p) {
		b.release(p)
	}
}

// Huge returns private memory that starts on a huge page. MPI pins the pages of each
// message, which costs as much as copying them if they are small.
func Huge(bytes int) ([]byte, error) {
	const huge = 2 << 20
	memory, err := Unshared((bytes+huge-1)/huge*huge + huge)
	if err != nil {
		return nil, err
	}
	return memory[-uintptr(unsafe.Pointer(&memory[0]))%huge:][:bytes], nil
}

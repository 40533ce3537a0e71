// Package shm allocates memory that Go's collector manages and that the other
// ranks of a host can map.
//
// A process has one anonymous file, which vanishes with it. A large block is a
// stretch of the Go heap with a stretch of that file mapped over it. When the
// block becomes unreachable, a finalizer keeps it as a spare for the next one, or
// maps private pages back and punches a hole in the file, which frees the pages in
// the peers' mappings too. This relies on a heap that does not move.
package shm

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"unsafe"
	"weak"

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
	retired bool // by [Retire]

	heap weak.Pointer[byte] // to its stretch of the heap while it is in use, until a collection finds it dead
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
func Alloc(bytes int) ([]byte, error) { return zeroed(alloc(bytes, true)) }

// Unset is [Alloc] for a caller that sets every byte.
func Unset(bytes int) ([]byte, error) {
	memory, _, err := alloc(bytes, true)
	return memory, err
}

// Unshared is [Alloc] for memory that no other rank will map.
func Unshared(bytes int) ([]byte, error) { return zeroed(alloc(bytes, false)) }

func zeroed(memory []byte, fresh bool, err error) ([]byte, error) {
	if !fresh {
		clear(memory)
	}
	return memory, err
}

// alloc returns memory to which nothing else refers. Its values are zero only if fresh is true.
func alloc(bytes int, shared bool) (memory []byte, fresh bool, err error) {
	if bytes < MinBytes || bytes == 0 {
		return ordinary(bytes), true, nil
	}
	// Go's own allocator would end the process.
	if limit := HostLimit(); bytes > limit.Bytes {
		return nil, false, fmt.Errorf("%s are needed on one rank, but %v; spread the array over more hosts", human.Bytes(bytes), limit)
	}
	b := &block{bytes: roundUp(bytes, pageSize), offset: -1, private: !shared}
	if whole := roundUp(bytes, hugeBytes); whole-bytes <= hugeBytes/8 {
		b.bytes = whole
	}
	if pages := recycled(b); pages != nil {
		return pages[:bytes:bytes], false, nil
	}
	makeRoom(bytes)
	if !admit(bytes) {
		return ordinary(bytes), true, nil
	}
	heap := &reserve(b.bytes + b.alignment())[0]
	b.start = uintptr(roundUp(int(uintptr(unsafe.Pointer(heap))), b.alignment()))
	pages := b.pages(heap)

	arena.Lock()
	defer arena.Unlock()
	if !shared || !b.share(pages) {
		mapPrivate(pages)
		_ = unix.Madvise(pages, unix.MADV_HUGEPAGE) // only a hint
	}
	i, _ := find(b.start)
	arena.blocks = slices.Insert(arena.blocks, i, b)
	b.watch(heap)
	return pages[:bytes:bytes], true, nil
}

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

// alignment is that of the block's address and of its offset in the file. A huge page needs both.
func (b *block) alignment() int {
	if b.bytes >= hugeBytes {
		return hugeBytes
	}
	return pageSize
}

// pages returns the block's memory, given any pointer into its stretch of the heap.
func (b *block) pages(p *byte) []byte {
	return unsafe.Slice((*byte)(unsafe.Add(unsafe.Pointer(p), int(b.start-uintptr(unsafe.Pointer(p))))), b.bytes)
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
	offset, found := claim(b.bytes, b.alignment())
	if !found {
		return false
	}
	if !mapShared(pages, arena.fd, offset) {
		giveBack(extent{offset, b.bytes})
		return false
	}
	b.offset = offset
	return true
}

// claim returns the offset of the first free stretch of the file that will do, unless the file cannot grow.
func claim(bytes, alignment int) (offset int, found bool) {
	i := slices.IndexFunc(arena.holes, func(h extent) bool { return roundUp(h.offset, alignment)+bytes <= h.offset+h.bytes })
	if i < 0 {
		end := roundUp(arena.size, alignment) + bytes
		if end > arena.length && unix.Ftruncate(arena.fd, int64(end)) != nil {
			return 0, false
		}
		i, arena.holes = len(arena.holes), append(arena.holes, extent{arena.size, end - arena.size})
		arena.size, arena.length = end, max(arena.length, end)
	}
	h := arena.holes[i]
	offset = roundUp(h.offset, alignment)
	rest := []extent{{h.offset, offset - h.offset}, {offset + bytes, h.offset + h.bytes - offset - bytes}}
	arena.holes = slices.Replace(arena.holes, i, i+1, slices.DeleteFunc(rest, func(e extent) bool { return e.bytes == 0 })...)
	return offset, true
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

// release frees the pages of a block, given any pointer into its stretch of the heap. The arena is locked.
func (b *block) release(p *byte) {
	i, _ := find(b.start)
	arena.blocks = slices.Delete(arena.blocks, i, i+1)
	arena.admitted--
	b.unwatch()
	mapPrivate(b.pages(p))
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
func Free(memory []byte) { free(memory, 0) }

// Retire is [Free], but leaves a few small blocks to the collector, so that their pages can serve again.
func Retire(memory []byte) { free(memory, spareBytes) }

func free(memory []byte, mostRetired int) {
	arena.Lock()
	defer arena.Unlock()
	p := unsafe.SliceData(memory)
	i, ok := find(uintptr(unsafe.Pointer(p)))
	if !ok || arena.blocks[i].start != uintptr(unsafe.Pointer(p)) {
		return
	}
	if b := arena.blocks[i]; b.retired || spares.retired+b.bytes > mostRetired {
		b.release(p)
	} else {
		b.retired, spares.retired = true, spares.retired+b.bytes
	}
}

// Huge returns private memory in whole huge pages. MPI pins the pages of each
// message, which costs as much as copying them if they are small.
func Huge(bytes int) ([]byte, error) {
	memory, err := Unshared(roundUp(bytes, hugeBytes))
	if err != nil {
		return nil, err
	}
	return memory[:bytes], nil
}

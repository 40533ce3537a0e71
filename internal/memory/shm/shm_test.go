package shm

import (
	"bytes"
	"math/rand/v2"
	"os"
	goruntime "runtime"
	"slices"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func shared(t *testing.T, size int) []byte {
	t.Helper()
	Enabled = true
	memory, err := Alloc(size)
	require.NoError(t, err)
	require.NotZero(t, Locate(unsafe.Pointer(&memory[0])).Key)
	return memory
}

// resident returns the bytes of the file that have pages.
func resident(t *testing.T) int {
	var stat syscall.Stat_t
	require.NoError(t, syscall.Fstat(arena.fd, &stat))
	return int(stat.Blocks) * 512
}

func collect(t *testing.T, until func() bool) {
	t.Helper()
	require.Eventually(t, func() bool { goruntime.GC(); return until() }, time.Minute, time.Millisecond)
}

func empty() bool {
	arena.Lock()
	defer arena.Unlock()
	return arena.size == 0 && len(arena.holes) == 0
}

func TestAPeerSeesTheSameBytesUntilTheyAreFreed(t *testing.T) {
	memory := shared(t, 1<<20)
	seen := (*byte)(Attach(Locate(unsafe.Pointer(&memory[5000]))))
	copy(memory, bytes.Repeat([]byte{7}, len(memory))) // qemu-user maps no page until it is touched
	assert.EqualValues(t, 7, *seen)
	held := resident(t)
	Free(memory)
	assert.LessOrEqual(t, resident(t), held-1<<20, "the peer's mapping must not keep the pages")
	assert.Zero(t, memory[5000])
	assert.Zero(t, Locate(unsafe.Pointer(&memory[0])))
}

func TestAnotherFileIsNotTakenForOurs(t *testing.T) {
	address := Locate(unsafe.Pointer(&shared(t, 1<<20)[0]))
	address.Key ^= 2
	assert.True(t, Attach(address) == nil)
}

func TestDroppedBlocksAreFreedAndASliceKeepsItsOwn(t *testing.T) {
	const size = 8 << 20
	kept := shared(t, size)[size-1:]
	kept[0] = 42
	peak := 0
	for range 100 {
		shared(t, size)[0] = 1
		peak = max(peak, resident(t))
	}
	assert.LessOrEqual(t, peak, 5*size)
	collect(t, func() bool { return resident(t) <= size })
	assert.EqualValues(t, 42, kept[0])
}

func TestBlocksStartCleanAndNeverOverlap(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	var live [][]byte
	for n := range 600 {
		memory := shared(t, MinBytes+r.IntN(200_000))
		require.Equal(t, len(memory), bytes.Count(memory, []byte{0}))
		copy(memory, bytes.Repeat([]byte{byte(n%255 + 1)}, len(memory)))
		if live = append(live, memory); len(live) > 20 {
			i := r.IntN(len(live))
			require.Equal(t, len(live[i]), bytes.Count(live[i], live[i][:1]))
			require.NotZero(t, live[i][0])
			Free(live[i])
			live = slices.Delete(live, i, i+1)
		}
	}
	collect(t, empty)
}

func TestOnlyDeadBlocksServeAgain(t *testing.T) {
	for _, size := range []int{1 << 20, 3<<20 + 8} {
		var stale [][]byte
		seen, reused := map[int]bool{}, 0
		for n := range 60 {
			memory := shared(t, size)
			for _, old := range stale {
				old[0] = 1
			}
			require.Equal(t, size, bytes.Count(memory, []byte{0}))
			memory[0], memory[size-1] = 2, 2
			if start := int(uintptr(unsafe.Pointer(&memory[0]))); seen[start] {
				reused++
			} else {
				seen[start] = true
			}
			if n%2 == 0 {
				Retire(memory)
			}
			if n%15 == 0 {
				stale = append(stale, memory[size/2:])
			}
		}
		assert.Greater(t, reused, 20)
	}
	start := time.Now()
	collect(t, empty)
	assert.Less(t, time.Since(start), 4*time.Second, "the program's own collection frees the spares")
	assert.Zero(t, spares.retired)
}

func TestFewRetiredBlocksKeepTheirPages(t *testing.T) {
	var blocks [8][]byte
	for i := range blocks {
		blocks[i] = shared(t, spareBytes/4)
	}
	for _, memory := range blocks {
		Retire(memory)
	}
	assert.LessOrEqual(t, resident(t), spareBytes)
	goruntime.KeepAlive(blocks)
	collect(t, empty)
}

func TestThePoolReusesAndStaysBounded(t *testing.T) {
	first, fresh, err := Borrow(1 << 20)
	require.NoError(t, err)
	assert.True(t, fresh)
	Return(first)
	second, fresh, err := Borrow(1<<20 - 8)
	require.NoError(t, err)
	assert.True(t, !fresh && &first[0] == &second[0])
	for size := 1; size <= 100; size++ {
		memory, _, err := Borrow(size * size << 12)
		require.NoError(t, err)
		Return(memory)
		require.LessOrEqual(t, resident(t), poolSlack+len(memory)+2<<20)
	}
	poolTime = time.Millisecond
	Return(shared(t, 1<<20))
	collect(t, func() bool { return resident(t) == 0 })
}

func mappings(t *testing.T) int {
	text, err := os.ReadFile("/proc/self/maps")
	require.NoError(t, err)
	return bytes.Count(text, []byte("\n"))
}

func TestManyBlocksTakeFewMappings(t *testing.T) {
	Enabled = true
	r, before := rand.New(rand.NewPCG(7, 8)), mappings(t)
	var live [][]byte
	for len(live) < 40_000 {
		memory, err := Alloc(MinBytes + 8*r.IntN(1000))
		require.NoError(t, err)
		if live = append(live, memory); r.IntN(8) == 0 {
			i := r.IntN(len(live))
			Free(live[i])
			live[i], live = live[len(live)-1], live[:len(live)-1]
		}
	}
	assert.Less(t, mappings(t), before+2*maxSmallBlocks+1000)
	shared(t, largeBytes)
	goruntime.KeepAlive(live)
	collect(t, func() bool { return empty() && resident(t) == 0 })
	assert.Less(t, mappings(t), before+1000, "the heap's mappings join again")
}

func TestMoreThanTheHostHasIsAnError(t *testing.T) {
	_, err := Alloc(1 << 55)
	assert.ErrorContains(t, err, "32.0 PiB are needed on one rank")
}

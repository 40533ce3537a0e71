// Package malloc lets tests, which cannot call C themselves, see C's heap.
package malloc

// #include <malloc.h>
import "C"

// InUse returns the bytes that malloc has given out.
func InUse() int {
	info := C.mallinfo2()
	return int(info.uordblks + info.hblkhd)
}

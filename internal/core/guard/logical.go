package guard

// UnsetLogical is what a one-byte logical holds until the procedure sets it. It is
// neither of the two values that compilers store.
const UnsetLogical = 0xa5

// Narrow returns a four-byte LOGICAL as one byte, which is still unset if that was.
func Narrow(wide int32) byte {
	switch wide {
	case 0, UnsetLogical:
		return byte(wide)
	}
	return 1
}

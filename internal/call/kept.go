package call

// IsCopied reports whether the body gets a copy of this rank's elements. It is valid after Bind.
func (s *Array[T]) IsCopied() bool { return s.borrowed && s.Part.Size() > 0 }

package lapack

func Wide[T Float](x T) complex128 { return wide(x) }

func Narrow[T Float](z complex128) T { return narrow[T](z) }

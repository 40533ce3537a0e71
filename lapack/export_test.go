package lapack

func Wide[T Float](x T) complex128 { return toComplex(x) }

func Narrow[T Float](z complex128) T { return fromComplex[T](z) }

package ckpt

import "hash/crc32"

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A Range is the checksum of consecutive bytes of a record. An empty one has End
// where it will start.
type Range struct {
	End int
	crc uint32
}

// Append adds the bytes that follow.
func (s *Range) Append(data []byte) {
	s.End += len(data)
	s.crc = crc32.Update(s.crc, castagnoli, data)
}

// Term returns the range's part in the CRC-32C of a record of that length, which
// is the exclusive or of the terms of any ranges that cover it once. So ranks
// need not wait for each other, and the result does not depend on their number.
//
// Each later byte multiplies a checksum by x^8, modulo the polynomial.
func (s Range) Term(length int) uint32 {
	term, power := s.crc, uint32(1<<(31-8))
	for later := length - s.End; later > 0; later >>= 1 {
		if later&1 != 0 {
			term = multiply(term, power)
		}
		power = multiply(power, power)
	}
	return term
}

// multiply takes polynomials whose top bit is the coefficient of x^0.
func multiply(a, b uint32) (product uint32) {
	for ; a != 0; a <<= 1 {
		product ^= (a >> 31) * b
		b = (b >> 1) ^ (b&1)*crc32.Castagnoli // times x
	}
	return product
}

package ckpt

import (
	"hash/crc32"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTermsMakeTheWholeChecksum(t *testing.T) {
	source := rand.NewChaCha8([32]byte{1})
	random := rand.New(source)
	for range 200 {
		data := make([]byte, random.IntN(1<<random.IntN(20)))
		_, _ = source.Read(data) // it cannot fail
		var crc uint32
		for at := 0; at < len(data); {
			s := Range{End: at}
			for range random.IntN(3) {
				s.Append(data[s.End:][:random.IntN(len(data)-s.End+1)])
			}
			crc, at = crc^s.Term(len(data)), s.End
		}
		require.Equal(t, crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)), crc)
	}
}

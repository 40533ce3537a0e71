package stack

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSizesFollowTheLimits(t *testing.T) {
	const gibibyte = 1024 * mebibyte
	for _, stackLimit := range []int{256 << 10, 8 * mebibyte, unlimited} {
		assert.Equal(t, size{gibibyte, 256 * mebibyte}, choose(stackLimit, unlimited, false))
		assert.Equal(t, size{call: 256 * mebibyte}, choose(stackLimit, 4*gibibyte, false))
		assert.Equal(t, size{call: 64 * mebibyte}, choose(stackLimit, unlimited, true))
	}
	assert.Equal(t, 3*gibibyte, choose(3*gibibyte, unlimited, true).call)
}

func TestTheSetting(t *testing.T) {
	for text, want := range map[string]int{"1M": 1 << 20, "64m": 64 << 20, "4G": 4 << 30, "2 GiB": 2 << 30} {
		got, err := parse(text)
		assert.NoError(t, err)
		assert.Equal(t, want, got.call)
	}
	for _, text := range []string{"unlimited", "4096", "0M", "-1G", "513G", "1.5G"} {
		_, err := parse(text)
		assert.ErrorContains(t, err, "such as 4G", text)
	}
}

package metis

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSaysHowToInstall(t *testing.T) {
	assert.ErrorContains(t, load("metis-that-is-absent"), "was not found; install METIS 5 (libmetis-dev")
	assert.ErrorContains(t, load("./metis.go"), "cannot load METIS")
}

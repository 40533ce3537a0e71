package partition_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEachConstructGivesTheOriginalsResults(t *testing.T) {
	t.Parallel()
	p := newProject(t).copy("language").translate().build()
	output := p.check(1, 3, 4)
	assert.Contains(t, output, "checked side effects happen once")
	assert.Contains(t, output, "warning: Doubled runs on one rank, because rows of a share memory")
	assert.Contains(t, output, "warning: Halved runs on one rank, because from and to share memory")
	p.tool("vet", ".")
}

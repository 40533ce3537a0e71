package team

import (
	"sync"

	"github.com/trine-hpc/trine/layout"
)

// A Topic names something that follows from one or two layouts and some numbers.
type Topic struct {
	What string
	A, B layout.ID
	I, J int
}

const maxMemos = 256

// memos hold values of many types, each known to the code that names its topic.
type memos struct {
	sync.Mutex
	byTopic map[Topic]any
}

// Remember returns what derive gave for a topic lately, or else calls it. The ranks
// may differ in what they remember, so derive does not communicate. Not collective.
func Remember[V any](t *Team, topic Topic, derive func() V) V {
	m := &t.memos
	m.Lock()
	value, known := m.byTopic[topic].(V)
	m.Unlock()
	if known {
		return value
	}
	value = derive()
	m.Lock()
	defer m.Unlock()
	if m.byTopic == nil || len(m.byTopic) >= maxMemos {
		m.byTopic = map[Topic]any{}
	}
	m.byTopic[topic] = value
	return value
}

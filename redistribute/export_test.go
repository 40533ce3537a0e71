package redistribute

// SetPieceBytes lets small arrays travel as many messages, and short stretches in place.
func SetPieceBytes(n int) { pieceBytes, hostStretchBytes = n, min(n/64, 256) }

// SetCopyGroupBytes lets small arrays be moved by copy groups, in many slabs.
func SetCopyGroupBytes(n int) { copyGroupBytes, slabBytes = n, n }

// SetNear makes a mover take only these ranks for its own host's.
func (m *Mover) SetNear(ranks []int) { m.near = ranks }

// CachedPlans returns the number of plans that a mover holds.
func (m *Mover) CachedPlans() int { return len(m.plans.entries) }

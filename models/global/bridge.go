package global

import "unsafe"

// A body takes as long to start a run as to do some tens of elements. So a [Pointwise] one gets several short lines at once.

const maxGap = 16 // cells between lines

func (w *loop) canBridge() bool {
	if w.masked || w.copies || w.entwined || len(w.reductions) > 0 || len(w.outer) == 0 || w.line > maxRun/4 {
		return false
	}
	pitch := w.arrays[0].jump[0]
	for i := range w.arrays {
		if w.arrays[i].jump[0] != pitch {
			return false
		}
	}
	return pitch > w.line && pitch <= w.line+maxGap
}

// bridge lengthens a run that is a whole line by those that follow, and returns how many it has. It keeps the targets' cells between them.
func (r *Run) bridge() (lines int) {
	pitch, k := r.arrays[0].jump[0], r.outer[0]
	if lines = min(maxRun/pitch, r.box.count[k]-r.turns[k], (r.end-r.start)/r.line); r.at > 0 || lines < 2 {
		return 1
	}
	r.n, r.staged = (lines-1)*pitch+r.line, r.staged[:0]
	for i := len(r.bindings) - 1; i >= 0 && r.bindings[i].writes; i-- {
		b, gap := &r.bindings[i], pitch-r.line
		room := r.room(b, (lines-1)*gap)
		for cell := range gap {
			copyStrided(b.size, lines-1, unsafe.Add(room, cell*b.size), gap, unsafe.Add(r.inPlace(b), (r.line+cell)*b.size), pitch)
		}
		r.staged = append(r.staged, room)
	}
	return lines
}

// unbridge puts those cells back, and makes the run its last line.
func (r *Run) unbridge(lines int) {
	pitch := r.arrays[0].jump[0]
	for i, room := range r.staged {
		b, gap := &r.bindings[len(r.bindings)-1-i], pitch-r.line
		for cell := range gap {
			copyStrided(b.size, lines-1, unsafe.Add(r.inPlace(b), (r.line+cell)*b.size), pitch, unsafe.Add(room, cell*b.size), gap)
		}
	}
	r.n = r.line
	r.skipLines(lines - 1)
}

package arrayio

import (
	"fmt"
	"io"
	"slices"

	"github.com/trine-hpc/trine/arrayio/internal/npy"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/progress"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/files/teamfile"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/storage"
)

// convertBatch is how many elements are read at a time when they need converting.
const convertBatch = 32 << 10

type npyFile struct {
	npy.Header
	file  *teamfile.Input
	start int64 // of the elements
	bar   *progress.Bar
}

// openNpy reads the header on every rank. Collective.
func openNpy(in *teamfile.Input) *npyFile {
	h, start, err := npy.ReadHeader(in.Stream(), in.Size())
	in.Agree(fmt.Sprintf("a file with the header %+v", h), err)
	return &npyFile{Header: h, file: in, start: start}
}

// readAt fills buf, starting from the element with that many before it.
func (f *npyFile) readAt(buf []byte, element int) error {
	return readAt(f.file, buf, f.start+int64(element)*int64(f.Type.Size), f.bar)
}

// index returns the index of the element with that many before it.
func (f *npyFile) index(element int) []int {
	index := make([]int, len(f.Shape))
	for _, k := range slices.Backward(slowestFirst(len(f.Shape), f.Order)) {
		index[k], element = element%f.Shape[k], element/f.Shape[k]
	}
	return index
}

func readNpy[T runtime.Element](in *teamfile.Input, m layout.Mapping) *dist.Array[T] {
	f, t := openNpy(in), in.Team
	l := collective.Must(layout.New(m, in.Ranks(), arrayShape(m, in.Ranks(), f.Shape)...))
	from := collective.Must(contiguousLayout(in.Ranks(), f.Order, l.Shape()))
	mine := from.Part(in.Rank())
	f.bar = readingBar(in.Path, mine.Size()*f.Type.Size)
	defer f.bar.Close()
	return newFilledArray(t, l, from, func(v storage.View[T]) {
		first := rangeStart(mine)
		// A file's booleans can be any byte, and Go's cannot.
		if f.Type == npy.TypeOf[T]() && f.Type.Kind != 'b' {
			teamfile.Share(t, f.readAt(raw.Cast[byte](v.Data()), first))
			return
		}
		_, err := teamfile.FirstFault(t, first, convertNpy(f, v.Data(), first))
		collective.Check(err)
	})
}

// convertNpy fills dst, starting from the element with first before it.
func convertNpy[T runtime.Element](f *npyFile, dst []T, first int) error {
	buf := make([]byte, min(len(dst), convertBatch)*f.Type.Size)
	for batch := range slices.Chunk(dst, convertBatch) {
		if err := f.readAt(buf[:len(batch)*f.Type.Size], first); err != nil {
			return err
		}
		for k := range batch {
			b := buf[k*f.Type.Size:]
			n := number{value: f.Type.Float(b)}
			n.whole, n.exact = f.Type.Int(b)
			if err := store(&batch[k], n); err != nil {
				return fmt.Errorf("element %v: %w", f.index(first+k), conversionError[T](n, err))
			}
		}
		first += len(batch)
	}
	return nil
}

func writeNpy[T runtime.Element](path string, a *dist.Array[T]) {
	t, rank := a.Team(), a.Team().Comm().Rank()
	h := npy.Header{Type: npy.TypeOf[T](), Order: layout.RowMajor, Shape: a.Layout().Shape()}
	to := collective.Must(contiguousLayout(t.Comm().Size(), h.Order, h.Shape))
	bar := writingBar(path, to.Part(rank).Size()*h.Type.Size)
	defer bar.Close()
	collective.Check(teamfile.Replace(t, path, func(w io.WriterAt) {
		withElements(a, to, func(mine []T) {
			header := h.Encode()
			err := writeAt(w, raw.Cast[byte](mine), int64(len(header)+rangeStart(to.Part(rank))*h.Type.Size), bar)
			if err == nil && rank == 0 {
				_, err = w.WriteAt(header, 0)
			}
			teamfile.Share(t, err)
		})
	}))
}

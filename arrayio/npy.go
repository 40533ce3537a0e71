package arrayio

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/trine-hpc/trine/arrayio/internal/npy"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/progress"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/team"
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
func openNpy(in *teamfile.Input) (f *npyFile, err error) {
	f = &npyFile{file: in}
	f.Header, f.start, err = npy.ReadHeader(in.Stream(), in.Size())
	if err := in.Agree(fmt.Sprintf("a file with the header %+v", f.Header), err); err != nil {
		return nil, err
	}
	return f, nil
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

func statNpy(t *team.Team, path string) (info Info, err error) {
	err = teamfile.Read(t, path, func(in *teamfile.Input) error {
		f, err := openNpy(in)
		if err == nil {
			info = Info{f.Shape, f.Type.GoType()}
		}
		return err
	})
	return info, err
}

func readNpy[T runtime.Element](in *teamfile.Input, m layout.Mapping) (*dist.Array[T], error) {
	f, err := openNpy(in)
	if err != nil {
		return nil, err
	}
	defer func() { f.bar.Close() }()
	t := in.Team
	rank, ranks := t.Comm().Rank(), t.Comm().Size()
	l, err := layout.New(m, ranks, arrayShape(m, ranks, f.Shape)...)
	if err != nil {
		return nil, err
	}
	from, err := contiguousLayout(ranks, f.Order, l.Shape())
	if err != nil {
		return nil, err
	}
	return newFilledArray(t, l, from, func(v storage.View[T]) error {
		first := rangeStart(from.Part(rank))
		f.bar = readingBar(in.Path, len(v.Data())*f.Type.Size)
		// A file's booleans can be any byte, and Go's cannot.
		if f.Type == npy.TypeOf[T]() && f.Type.Kind != 'b' {
			return teamfile.Share(t, f.readAt(raw.Cast[byte](v.Data()), first))
		}
		_, message, err := teamfile.FirstFault(t, first, convertNpy(f, v.Data(), first))
		if message != "" {
			return errors.New(message)
		}
		return err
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

func writeNpy[T runtime.Element](path string, a *dist.Array[T]) error {
	t, rank := a.Team(), a.Team().Comm().Rank()
	h := npy.Header{Type: npy.TypeOf[T](), Order: layout.RowMajor, Shape: a.Layout().Shape()}
	to, err := contiguousLayout(t.Comm().Size(), h.Order, h.Shape)
	if err != nil {
		return err
	}
	bar := writingBar(path, to.Part(rank).Size()*h.Type.Size)
	defer bar.Close()
	return teamfile.Replace(t, path, func(w io.WriterAt) error {
		return withElements(a, to, func(mine []T) error {
			header := h.Encode()
			if rank == 0 {
				if _, err := w.WriteAt(header, 0); err != nil {
					return err
				}
			}
			return writeAt(w, raw.Cast[byte](mine), int64(len(header)+rangeStart(to.Part(rank))*h.Type.Size), bar)
		})
	})
}

package arrayio

import (
	"errors"
	"io"
	"path/filepath"
	"slices"

	"github.com/trine-hpc/trine/internal/comm/progress"
)

// stride is the most bytes in one read or write: enough for a parallel file
// system, and few enough for the progress bar to move.
const stride = 16 << 20

func reading(path string, total int) *progress.Bar {
	return progress.Start("reading "+filepath.Base(path), int64(total))
}

func writing(path string, total int) *progress.Bar {
	return progress.Start("writing "+filepath.Base(path), int64(total))
}

// readAt fills buf from a file that was long enough when it was opened.
func readAt(r io.ReaderAt, buf []byte, offset int64, bar *progress.Bar) error {
	err := inStrides(r.ReadAt, buf, offset, bar)
	if errors.Is(err, io.EOF) {
		return errors.New("the file shrank while it was being read")
	}
	return err
}

func writeAt(w io.WriterAt, buf []byte, offset int64, bar *progress.Bar) error {
	return inStrides(w.WriteAt, buf, offset, bar)
}

func inStrides(transfer func([]byte, int64) (int, error), buf []byte, offset int64, bar *progress.Bar) error {
	for piece := range slices.Chunk(buf, stride) {
		if _, err := transfer(piece, offset); err != nil {
			return err
		}
		offset += int64(len(piece))
		bar.Add(int64(len(piece)))
	}
	return nil
}

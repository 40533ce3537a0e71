package arrayio

import (
	"errors"
	"io"
	"path/filepath"
	"slices"

	"github.com/trine-hpc/trine/internal/comm/progress"
)

// maxTransfer is the most bytes in one read or write: enough for a parallel file
// system, and few enough for the progress bar to move.
const maxTransfer = 16 << 20

func readingBar(path string, total int) *progress.Bar {
	return progress.Start("reading "+filepath.Base(path), int64(total))
}

func writingBar(path string, total int) *progress.Bar {
	return progress.Start("writing "+filepath.Base(path), int64(total))
}

// readAt fills buf from a file that was long enough when it was opened.
func readAt(r io.ReaderAt, buf []byte, offset int64, bar *progress.Bar) error {
	err := inChunks(r.ReadAt, buf, offset, bar)
	if errors.Is(err, io.EOF) {
		return errors.New("the file shrank while it was being read")
	}
	return err
}

func writeAt(w io.WriterAt, buf []byte, offset int64, bar *progress.Bar) error {
	return inChunks(w.WriteAt, buf, offset, bar)
}

func inChunks(transfer func([]byte, int64) (int, error), buf []byte, offset int64, bar *progress.Bar) error {
	for piece := range slices.Chunk(buf, maxTransfer) {
		if _, err := transfer(piece, offset); err != nil {
			return err
		}
		offset += int64(len(piece))
		bar.Add(int64(len(piece)))
	}
	return nil
}

package infile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOnlyAWriteFailsARead(t *testing.T) {
	write := func(path, text string) error { return os.WriteFile(path, []byte(text), 0o600) }
	for name, c := range map[string]struct {
		meanwhile func(path string) error
		want      error
	}{
		"rewritten": {func(path string) error { return write(path, "two") }, ErrChanged},
		"cut short": {func(path string) error { return os.Truncate(path, 1) }, ErrChanged},
		"replaced":  {func(path string) error { return errors.Join(write(path+"2", "two"), os.Rename(path+"2", path)) }, nil},
		"renamed":   {func(path string) error { return os.Rename(path, path+".old") }, nil},
		"protected": {func(path string) error { return os.Chmod(path, 0o400) }, nil},
		"removed":   {os.Remove, nil},
	} {
		path := filepath.Join(t.TempDir(), "a")
		require.NoError(t, write(path, "one"))
		var text []byte
		err := ReadStream(path, func(in io.Reader) (err error) {
			require.NoError(t, c.meanwhile(path))
			text, err = io.ReadAll(in)
			return err
		})
		if require.Equal(t, c.want, err, name); err == nil {
			require.Equal(t, "one", string(text), name)
		}
	}
}

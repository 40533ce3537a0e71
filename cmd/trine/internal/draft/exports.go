package draft

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"regexp"
	"strings"
)

var genericEntry = regexp.MustCompile(`\(\s*'(\w+)'\s+'\w+'\s+\d`)

// readExports returns the public names of a module. The dump omits a default of
// PRIVATE, but a module file ends with the list, less the generic names.
func readExports(moduleFile string) (map[string]bool, error) {
	packed, err := os.ReadFile(moduleFile)
	if err != nil {
		return nil, err
	}
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(reader)
	names := map[string]bool{}
	for i, name := range strings.Split(string(text[bytes.LastIndexByte(text, '(')+1:]), "'") {
		if i%2 == 1 {
			names[name] = true
		}
	}
	for _, m := range genericEntry.FindAllSubmatch(text, -1) {
		names[string(m[1])] = true
	}
	return names, err
}

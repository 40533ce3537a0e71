package build

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/trine-hpc/trine/internal/native/solib"
)

// An input is the state of a path, outside the sources, that a build read or looked for.
type input struct {
	Path string // absolute, or the name of a program on PATH
	Kind kind
	// Version is a digest of a plain file, and the size and date of a binary.
	Version string `json:",omitempty"`
	// Stamp, while it stays the same, saves reading a plain file again.
	Stamp string `json:",omitempty"`
}

type kind string

const (
	absent    kind = "absent"
	directory kind = "directory"
	binary    kind = "binary" // a tool or shared library, none of whose code is copied
	plain     kind = "plain"
)

// coarsestClock bounds the step of a file system's dates. Within it, a file can change unnoticed.
const coarsestClock = 2 * time.Second

func changeTime(info os.FileInfo) time.Time {
	return time.Unix(info.Sys().(*syscall.Stat_t).Ctim.Unix())
}

// observe returns the present state of the path that known describes.
func observe(known input) input {
	now, path := input{Path: known.Path, Kind: absent}, known.Path
	if !filepath.IsAbs(path) {
		path, _ = exec.LookPath(path) // "" is absent
	}
	info, err := os.Stat(path)
	if err != nil {
		return now
	}
	if !info.Mode().IsRegular() {
		now.Kind = directory
		return now
	}
	if known.Kind == binary || known.Kind != plain && solib.IsLinked(path) {
		now.Kind, now.Version = binary, fmt.Sprint(info.Size(), " ", info.ModTime().UnixNano())
		return now
	}
	if changed := changeTime(info); time.Since(changed) > coarsestClock {
		now.Stamp = fmt.Sprint(info.Sys().(*syscall.Stat_t).Ino, " ", info.Size(), " ", changed.UnixNano())
	}
	if now.Stamp != "" && now.Stamp == known.Stamp {
		return known
	}
	if now.Version, err = fileDigest(path); err == nil {
		now.Kind = plain
	}
	return now
}

func fileDigest(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = f.Close() }() // it was only read
	sum := sha256.New()
	_, err = io.Copy(sum, f)
	return fmt.Sprintf("%x", sum.Sum(nil)[:16]), err
}

// systemPath matches what the distribution installs, which may differ from node to node.
var systemPath = regexp.MustCompile(`^/(usr/)?(bin|include|lib|lib64|libexec|share)/`)

func (in input) isUsers() bool { return filepath.IsAbs(in.Path) && !systemPath.MatchString(in.Path) }

// inputs are all that one build depends on besides its sources and options, sorted by path.
type inputs []input

// observeAll records a missing directory once, in place of each path that was looked for in it.
func observeAll(paths map[string]kind) inputs {
	found := map[string]input{}
	for path, kind := range paths {
		in := observe(input{Path: path, Kind: kind})
		for in.Kind == absent {
			slash := strings.LastIndexByte(in.Path, '/') // filepath.Dir would resolve ".." without regard to links
			if slash <= 0 || exists(in.Path[:slash]) {
				break
			}
			in.Path = in.Path[:slash]
		}
		found[in.Path] = in
	}
	return slices.SortedFunc(maps.Values(found), func(a, b input) int { return strings.Compare(a.Path, b.Path) })
}

func (list inputs) digest() string {
	var words []string
	for _, in := range list {
		words = append(words, in.Path, string(in.Kind), in.Version)
	}
	return Digest(words)
}

// usersContents returns the digests of the user's plain files, wherever those lie.
func (list inputs) usersContents() (digests []string) {
	for _, in := range list {
		if in.Kind == plain && in.isUsers() {
			digests = append(digests, in.Version)
		}
	}
	slices.Sort(digests)
	return slices.Compact(digests)
}

// current reports whether a build would find all as it was.
func (list inputs) current() bool {
	return !slices.ContainsFunc(list, func(was input) bool {
		now := observe(was)
		return now.Kind != was.Kind || now.Version != was.Version
	})
}

// edited returns a file of the user's that has changed or appeared, or "". Unlike [inputs.current]
// it suits a node that cannot build, where many files are missing and the system's may differ.
func (list inputs) edited() string {
	for _, was := range list {
		if was.isUsers() && was.Kind != binary {
			if now := observe(was); now.Kind == plain && now.Version != was.Version {
				return was.Path
			}
		}
	}
	return ""
}

// writtenSince returns a file that has been written since start, or "".
func (list inputs) writtenSince(start time.Time) string {
	for _, in := range list {
		// A date in the future only shows that the file server's clock is ahead.
		if info, err := os.Stat(in.Path); in.Kind == plain && err == nil && changeTime(info).After(start) && changeTime(info).Before(time.Now()) {
			return in.Path
		}
	}
	return ""
}

func inputsFile(object string) string { return strings.TrimSuffix(object, ".so") + ".inputs" }

func readInputs(objects ...string) (all inputs, _ error) {
	for _, object := range objects {
		var list inputs
		text, err := os.ReadFile(inputsFile(object))
		if err == nil {
			err = json.Unmarshal(text, &list)
		}
		if err != nil {
			return nil, UnusableCache(err)
		}
		all = append(all, list...)
	}
	return all, nil
}

// Inputs returns a record, for [Edited], of the files outside the sources that went into objects from [Cached].
func Inputs(objects ...string) ([]byte, error) {
	list, err := readInputs(objects...)
	if err != nil {
		return nil, err
	}
	list = slices.DeleteFunc(list, func(in input) bool { return !in.isUsers() })
	for i := range list {
		list[i].Stamp = "" // so that equal builds have equal records
	}
	return json.Marshal(list)
}

// Edited returns a file in a record from [Inputs] that is on this node with other content, or "".
func Edited(record []byte) string {
	var list inputs
	_ = json.Unmarshal(record, &list) // no record names no file
	return list.edited()
}

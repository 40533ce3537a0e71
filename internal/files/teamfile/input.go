package teamfile

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/trine-hpc/trine/internal/base/infile"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/mpi"
)

// An Input is one version of a file, which all ranks of a team have open.
type Input struct {
	Team *team.Team // nil for that of [Serial]
	Path string

	file *infile.File
}

// Serial returns an input for one process, which needs no MPI.
func Serial(file *infile.File) *Input { return &Input{Path: file.Name(), file: file} }

// Rank returns this process's rank among the readers. Not collective.
func (in *Input) Rank() int {
	if in.Team == nil {
		return 0
	}
	return in.Team.Comm().Rank()
}

// Ranks returns the number of readers. Not collective.
func (in *Input) Ranks() int {
	if in.Team == nil {
		return 1
	}
	return in.Team.Comm().Size()
}

// Agree fails on all ranks if one has an error, or if they describe what they have found
// in the file differently. Collective, inside an operation.
func (in *Input) Agree(found string, err error) error {
	if in.Team == nil {
		return err
	}
	return in.Team.Voter().Vote(agree.Of(found), err, func() string { return found })
}

// Size returns the file's length. Not collective.
func (in *Input) Size() int64 { return in.file.Size }

// ReadAt is that of an [io.ReaderAt]. Not collective.
func (in *Input) ReadAt(buf []byte, offset int64) (int, error) {
	n, err := in.file.ReadAt(buf, offset)
	return n, infile.WithoutPath(err)
}

// Stream returns the file from its start. Not collective.
func (in *Input) Stream() *io.SectionReader { return io.NewSectionReader(in, 0, in.Size()) }

// Read gives read the same version of a file on all ranks, even if others are renamed over it.
// If the file is written to meanwhile, the error is [infile.ErrChanged], whatever read made of it.
//
// Collective, inside an operation. All ranks call read, or none does, and it must fail on all or none.
func Read(t *team.Team, path string, read func(*Input) error) (err error) {
	in := kept[inputKey{t, path}]
	if in == nil {
		in = &Input{Team: t, Path: path}
		if in.file, err = openSameVersion(t, path); err != nil {
			return err
		}
		in.file.AwaitWrites()
		if kept != nil {
			kept[inputKey{t, path}] = in
		} else {
			defer closeFile(in.file)
		}
	}
	err = read(in)
	return cmp.Or(shareChange(t, in.file), err)
}

type inputKey struct {
	team *team.Team
	path string
}

// kept is nil unless inputs stay open.
var kept map[inputKey]*Input

// KeepInputs has every [Read] of a path give the version that the first one did, until release is called.
// It is for a command, which may look at a header and then read the file, writes none of its
// inputs, and has one goroutine. All ranks must call it.
func KeepInputs() (release func()) {
	kept = map[inputKey]*Input{}
	return func() {
		for _, in := range kept {
			closeFile(in.file)
		}
		kept = nil
	}
}

func closeFile(f *infile.File) {
	if f != nil {
		_ = f.Close() // it was only read
	}
}

// shareChange fails on all ranks if the file of any has been written to. A rank may have none. Collective.
func shareChange(t *team.Team, f *infile.File) (err error) {
	if f != nil {
		err = f.Unchanged()
	}
	changed := []bool{errors.Is(err, infile.ErrChanged), err != nil}
	switch failed := mpi.Allreduce(t.Comm(), changed, mpi.Or); {
	case failed != nil || !changed[1]:
		return failed
	case changed[0]:
		return infile.ErrChanged
	}
	return Share(t, err)
}

// maxOpenings bounds the attempts to open a file between two of its replacements.
const maxOpenings = 1000

// openSameVersion has the ranks open a path until they all get one version. Collective.
func openSameVersion(t *team.Team, path string) (*infile.File, error) {
	var before []infile.Version
	for range maxOpenings {
		file, unopened := infile.Open(path)
		versions, err := gatherVersions(t, file)
		again := false
		switch {
		case err != nil:
		case !slices.ContainsFunc(versions, func(v infile.Version) bool { return v != versions[0] }):
			if versions[0] == noVersion {
				err = Share(t, unopened)
			}
		case slices.Equal(versions, before): // nothing was replaced, so each rank has a file of its own
			err = compareCopies(t, file, unopened, versions)
		default:
			err, again = shareChange(t, file), true
		}
		if err == nil && !again {
			return file, nil
		}
		if closeFile(file); err != nil {
			return nil, err
		}
		before = versions
	}
	return nil, fmt.Errorf("the file was replaced %d times while the ranks were opening it; have its writer pause", maxOpenings)
}

// noVersion stands for a file that a rank cannot open.
var noVersion = infile.Version{Size: -1}

// gatherVersions returns that of each rank's file, which may be nil. Collective.
func gatherVersions(t *team.Team, f *infile.File) ([]infile.Version, error) {
	mine, all := []infile.Version{noVersion}, make([]infile.Version, t.Comm().Size())
	if f != nil {
		mine[0] = f.Version
	}
	return all, mpi.Allgather(t.Comm(), raw.Cast[int64](mine), raw.Cast[int64](all))
}

// compareCopies accepts files with the same bytes, such as copies on the hosts' own disks. Collective.
func compareCopies(t *team.Team, f *infile.File, unopened error, versions []infile.Version) error {
	const remedy = "keep it in a directory that all ranks share"
	if slices.Contains(versions, noVersion) {
		if unopened != nil { // not wrapped, since a program must not take this for a first run
			unopened = fmt.Errorf("other ranks can open the file, but this one cannot (%s); %s", infile.WithoutPath(unopened).Error(), remedy)
		}
		return Share(t, unopened)
	}
	// The first rank that has a copy reads it for all who do.
	reads := func(rank int) bool { return slices.Index(versions, versions[rank]) == rank }
	digest := sha256.New()
	var err error
	if reads(t.Comm().Rank()) {
		f.AwaitWrites()
		_, err = io.Copy(digest, f)
	}
	if err := Share(t, err); err != nil {
		return err
	}
	sums := make([]byte, sha256.Size*len(versions))
	if err := mpi.Allgather(t.Comm(), digest.Sum(nil), sums); err != nil {
		return err
	}
	for rank := range versions {
		if !slices.Equal(sums[rank*sha256.Size:][:sha256.Size], sums[:sha256.Size]) && reads(rank) {
			return fmt.Errorf("ranks 0 and %d have different files of that name; %s", rank, remedy)
		}
	}
	return nil
}

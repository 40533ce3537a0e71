package teamfile

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/trine-hpc/trine/internal/base/infile"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/core/collective"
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

// Agree stops all ranks if one has an error, or if they describe what they have found
// in the file differently. Collective, inside an operation.
func (in *Input) Agree(found string, err error) {
	if in.Team != nil {
		err = in.Team.Voter().Vote(agree.Of(found), err, func() string { return found })
	}
	collective.Check(err)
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
// It returns the error at which read stops or, if the file is written to meanwhile, [infile.ErrChanged].
//
// Collective, inside an operation. All ranks call read, or none does.
func Read(t *team.Team, path string, read func(*Input)) error {
	in := kept[inputKey{t, path}]
	if in == nil {
		in = &Input{Team: t, Path: path}
		if err := collective.Attempt(func() { in.openSameVersion() }); err != nil {
			in.close()
			return err
		}
		in.file.AwaitWrites()
		if kept != nil {
			kept[inputKey{t, path}] = in
		} else {
			defer in.close()
		}
	}
	err := collective.Attempt(func() { read(in) })
	return cmp.Or(in.shareChange(), err)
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
			in.close()
		}
		kept = nil
	}
}

func (in *Input) close() {
	if in.file != nil {
		_ = in.file.Close() // it was only read
	}
}

// shareChange fails on all ranks if the file of any has been written to. A rank may have none. Collective.
func (in *Input) shareChange() (err error) {
	if in.file != nil {
		err = in.file.Unchanged()
	}
	changed := []bool{errors.Is(err, infile.ErrChanged), err != nil}
	switch failed := mpi.Allreduce(in.Team.Comm(), changed, mpi.Or); {
	case failed != nil || !changed[1]:
		return failed
	case changed[0]:
		return infile.ErrChanged
	}
	return share(in.Team, err)
}

// maxOpenings bounds the attempts to open a file between two of its replacements.
const maxOpenings = 1000

// openSameVersion has the ranks open a path until they all get one version. Collective.
func (in *Input) openSameVersion() {
	var before []infile.Version
	for range maxOpenings {
		file, unopened := infile.Open(in.Path)
		mine := noVersion
		if unopened == nil {
			mine = file.Version
		}
		in.file = file
		versions := collective.Must(team.Allgather(in.Team, mine))
		if !slices.ContainsFunc(versions, func(v infile.Version) bool { return v != mine }) {
			Share(in.Team, unopened)
			return
		}
		if slices.Equal(versions, before) { // nothing was replaced, so each rank has a file of its own
			in.compareCopies(versions, unopened)
			return
		}
		collective.Check(in.shareChange())
		in.close()
		before = versions
	}
	collective.Check(fmt.Errorf("the file was replaced %d times while the ranks were opening it; have its writer pause", maxOpenings))
}

// noVersion stands for a file that a rank cannot open.
var noVersion = infile.Version{Size: -1}

// compareCopies accepts files with the same bytes, such as copies on the hosts' own disks. Collective.
func (in *Input) compareCopies(versions []infile.Version, unopened error) {
	const remedy = "keep it in a directory that all ranks share"
	if unopened != nil { // not wrapped, since a program must not take this for a first run
		unopened = fmt.Errorf("other ranks can open the file, but this one cannot (%s); %s", infile.WithoutPath(unopened).Error(), remedy)
	}
	Share(in.Team, unopened)
	// The first rank that has a copy reads it for all who do.
	reads := func(rank int) bool { return slices.Index(versions, versions[rank]) == rank }
	digest := sha256.New()
	var err error
	if reads(in.Rank()) {
		in.file.AwaitWrites()
		_, err = io.Copy(digest, in.file)
	}
	Share(in.Team, err)
	sums := collective.Must(team.Allgather(in.Team, [sha256.Size]byte(digest.Sum(nil))))
	for rank, sum := range sums {
		collective.Require(sum == sums[0] || !reads(rank), "ranks 0 and %d have different files of that name; %s", rank, remedy)
	}
}

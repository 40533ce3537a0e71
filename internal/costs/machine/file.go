package machine

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/trine-hpc/trine/internal/base/atomicfile"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/infile"
)

// Variable is the environment variable that names a profile.
const Variable = "TRINE_MACHINE"

const (
	maxBytes = 4 << 20
	maxRanks = 1 << 24
	maxList  = 64
)

// A Header is the part of a file that every version has.
type Header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

// Current is the header that this release writes.
var Current = Header{"trine-machine", 1}

// Encode returns the text of the profile's file.
func (p *Profile) Encode() ([]byte, error) { return json.Marshal(p) }

// Save writes the profile, whole or not at all.
func (p *Profile) Save(path string) error {
	text, err := p.Encode()
	if err != nil {
		return err
	}
	return atomicfile.Write(path, append(text, '\n'))
}

// Load reads a profile. Every estimate from it is finite.
func Load(path string) (*Profile, error) {
	var text []byte
	err := infile.ReadStream(path, func(in io.Reader) (err error) {
		text, err = io.ReadAll(io.LimitReader(in, maxBytes+1))
		return err
	})
	if len(text) > maxBytes {
		err = fmt.Errorf("it is larger than the limit of %s", human.Bytes(maxBytes))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the profile %q: %w; name a file from trine calibrate --out", path, infile.WithoutPath(err))
	}
	p, err := Decode(bytes.TrimPrefix(text, []byte("\ufeff")))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}

// Decode is [Load] for the text of a file.
func Decode(text []byte) (*Profile, error) {
	const again = "make another with trine calibrate"
	// The header comes first, since a later version may have changed all the rest.
	var header Header
	err := json.Unmarshal(text, &header)
	var syntax *json.SyntaxError
	switch {
	case errors.As(err, &syntax):
		return nil, fmt.Errorf("line %d: the profile is damaged, or not JSON in UTF-8: %w; %s", lineAt(text, syntax.Offset), err, again)
	case header.Format != Current.Format:
		return nil, fmt.Errorf("it is not a machine's profile, which has \"format\":%q; make one with trine calibrate", Current.Format)
	case header.Version > Current.Version:
		return nil, fmt.Errorf("the profile has version %d, and this Trine reads up to %d; use a newer Trine, or %s", header.Version, Current.Version, again)
	}
	p := new(Profile)
	err = json.Unmarshal(text, p)
	if wrong := (*json.UnmarshalTypeError)(nil); errors.As(err, &wrong) {
		return nil, fmt.Errorf("line %d: the profile is damaged: %s cannot be the JSON %s; %s", lineAt(text, wrong.Offset), wrong.Field, human.Abridge(wrong.Value), again)
	}
	if err = cmp.Or(err, p.check()); err != nil {
		return nil, fmt.Errorf("the profile is damaged: %w; %s", err, again)
	}
	return p, nil
}

func lineAt(text []byte, offset int64) int {
	return 1 + bytes.Count(text[:max(offset-1, 0)], []byte("\n"))
}

// check returns what keeps a profile from being used.
func (p *Profile) check() error {
	switch {
	case p.Version < 1:
		return errors.New("it has no version")
	case p.Hosts < 1 || p.RanksPerHost < 1 || p.Ranks < max(p.Hosts, p.RanksPerHost) || p.Ranks > maxRanks:
		return errors.New("ranks, hosts and ranks_per_host are missing or do not fit together")
	case (p.WithinHost != nil) != (p.RanksPerHost > 1) || (p.BetweenHosts != nil) != (p.Hosts > 1):
		return errors.New("within_host and between_hosts do not match ranks_per_host and hosts")
	}
	err := checkAscending("crowds", p.Occupancies, 1, func(c Occupancy) int { return c.Ranks })
	if p.Ranks > 1 || len(p.Collectives) > 0 {
		err = cmp.Or(err, checkAscending("collectives", p.Collectives, 2, func(c Collective) int { return c.Ranks }))
	}
	for _, l := range []*Link{p.WithinHost, p.BetweenHosts} {
		if l != nil {
			err = cmp.Or(err, checkAscending("loads", l.Loads, 1, func(l Contention) int { return l.Senders }))
		}
	}
	if err != nil {
		return err
	}
	for _, c := range p.Occupancies {
		if c.Narrow.EntriesPerRow < 1 || c.Ragged.EntriesPerRow < 1 || c.Wide.EntriesPerRow < c.Narrow.EntriesPerRow+1 ||
			max(c.Wide.EntriesPerRow, c.Ragged.EntriesPerRow) > 1e4 || c.Ragged.Raggedness < 0.01 {
			return fmt.Errorf("the entry of crowds for %d ranks has a missing or impossible entries_per_row or raggedness", c.Ranks)
		}
	}
	for _, c := range p.Curves() {
		if err := c.Check(); err != nil {
			return fmt.Errorf("%s, %s: %w", c.Group, c.Name, err)
		}
	}
	return nil
}

func checkAscending[T any](name string, list []T, least int, count func(T) int) error {
	if len(list) == 0 || len(list) > maxList {
		return fmt.Errorf("it has %d %s, not 1 to %d", len(list), name, maxList)
	}
	for _, item := range list {
		if count(item) < least || count(item) > maxRanks {
			return fmt.Errorf("the counts of ranks in %s are missing or do not ascend", name)
		}
		least = count(item) + 1
	}
	return nil
}

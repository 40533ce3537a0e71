package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/trine-hpc/trine/internal/costs/machine"
	"github.com/trine-hpc/trine/perfmodel"
)

// A profileName is the flag --profile. It sets TRINE_MACHINE, from which the library reads the name.
type profileName struct{ given bool }

func profileFlag(cmd *cobra.Command, use string) *profileName {
	p := new(profileName)
	cmd.Flags().Var(p, "profile", use+" this file from trine calibrate (default: $"+machine.Variable+")")
	return p
}

func (p *profileName) String() string { return "" }
func (p *profileName) Type() string   { return "file" }

func (p *profileName) Set(path string) error {
	p.given = true
	if path == "" {
		return errors.New("it is empty; name a file, or leave the flag out")
	}
	return os.Setenv(machine.Variable, path)
}

// load returns nil if no profile is named.
func (p *profileName) load() (*perfmodel.Profile, error) {
	path := os.Getenv(machine.Variable)
	if path == "" {
		return nil, nil
	}
	profile, err := perfmodel.ReadProfile(path)
	if err != nil && !p.given {
		err = fmt.Errorf("%s: %w", machine.Variable, err)
	}
	return profile, err
}

func perHostFlag(cmd *cobra.Command, n *count) {
	cmd.Flags().Var(n, "ranks-per-host", "how many ranks share a host (default: as in the calibration)")
}

// option passes the count on, if it is set.
func (c count) option(set func(int) perfmodel.Option) perfmodel.Option {
	if c == 0 {
		return perfmodel.Option{}
	}
	return set(int(c))
}

// rankCounts is a flag that holds counts and ranges of them.
type rankCounts []int

func (r *rankCounts) String() string { return "" }
func (r *rankCounts) Type() string   { return "list" }

func (r *rankCounts) Set(text string) error {
	const most = 1 << 16
	for field := range strings.SplitSeq(text, ",") {
		from, to, isRange := strings.Cut(field, "-")
		if !isRange {
			to = from
		}
		var lo, hi count
		if lo.Set(strings.TrimSpace(from)) != nil || hi.Set(strings.TrimSpace(to)) != nil || lo > hi || hi > most || len(*r) > most {
			return fmt.Errorf("write counts from 1 to %d, such as 1,2,4 or 48-64", most)
		}
		for ; lo <= hi; lo++ {
			*r = append(*r, int(lo))
		}
	}
	return nil
}

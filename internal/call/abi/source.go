package abi

import (
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/hpf/signature"
)

// A resolution is the source of each routine in an interface file.
type resolution struct {
	libraries []signature.Library
	uses      []signature.Use // of the routines that are not refused
	sources   map[*hpf.Routine]signature.Source
	refusals  map[*hpf.Routine]error
}

func resolve(file *hpf.File, paths []string) (*resolution, error) {
	libraries, err := signature.Open(paths...)
	if err != nil {
		return nil, err
	}
	r := &resolution{libraries: libraries, sources: map[*hpf.Routine]signature.Source{}, refusals: map[*hpf.Routine]error{}}
	for _, d := range file.Routines {
		if r.sources[d], r.refusals[d] = signature.Resolve(d, libraries); r.refusals[d] == nil {
			r.uses = append(r.uses, signature.Use{Name: d.Name, Serial: d.Serial, Source: r.sources[d]})
		}
	}
	return r, nil
}

func (r *resolution) of(d *hpf.Routine) (signature.Source, error) { return r.sources[d], r.refusals[d] }

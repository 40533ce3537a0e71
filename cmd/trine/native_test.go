package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOneSrcTakesSeveralFiles(t *testing.T) {
	for line, want := range map[string]string{
		"call --src a.f b.F90 c.h k.hpf half -n 2": "call --src a.f --src b.F90 --src c.h k.hpf half -n 2",
		"bind k.hpf --src=dir b.c --lib x.c":       "bind k.hpf --src=dir --src b.c --lib x.c",
		"run prog --src a.f b.f":                   "run prog --src a.f b.f",
	} {
		assert.Equal(t, want, strings.Join(spreadSources(strings.Fields(line)), " "))
	}
}

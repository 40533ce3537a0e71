package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFEMManufactured(t *testing.T) {
	t.Parallel()
	keys := []string{"unknowns", "iterations", "l2_error", "h1_error", "seconds"}
	r := object[femReport](t, trine(t, strings.Fields("fem poisson -n 3 --mesh square:16 --manufactured --precond jacobi --rtol 1e-10 --json")...).succeeds(t), keys...)
	assert.Equal(t, 225, r.Unknowns)
	assert.InDelta(t, 37, r.Iterations, 2)
	assert.InEpsilon(t, 6.569e-4, *r.L2Error, 0.01)
	assert.Contains(t, trine(t, strings.Fields("fem poisson --mesh square:64 --manufactured")...).succeeds(t), "L2 error 4.109e-05")
}

func TestFEMSaysWhatItAssumes(t *testing.T) {
	t.Parallel()
	text := trine(t, "fem", "poisson", "--mesh", "square:32").succeeds(t)
	assert.Contains(t, text, "assumed a source of 1, and u = 0 on the whole boundary")
	assert.Contains(t, text, "u is from 0 to 0.0737") // the series gives 0.07367
}

func TestFEMElasticityWritesFiles(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	args := strings.Fields("fem elasticity --mesh square:4:tri --plane strain --material domain=2e11 --fix left=X:0 --fix 3=y:0 --load right=1e8,0 --pressure right=-1e8 --json")
	r := object[femReport](t, trine(t, append(args, "--out", dir+"/u.vtu", "--plot", dir+"/u.png")...).succeeds(t), "max_displacement", "max_von_mises")
	assert.InEpsilon(t, 0.99005e-3, *r.MaxDisplacement, 1e-4) // strains of (1-ν²)/1000 and -ν(1+ν)/1000
	assert.InEpsilon(t, 2e8*0.888819, *r.MaxVonMises, 1e-5)   // √(1-ν+ν²)
	assert.Equal(t, []string{"a Poisson's ratio of 0.3 for --material domain=2e11"}, r.Assumed)
	assert.Len(t, entries(t, dir), 2)
}

func TestFEMKeepsPartsApartOnlyIfAsked(t *testing.T) {
	poisson := []string{"fem", "poisson", "--mesh", "../../fem/testdata/touching.msh"}
	trine(t, poisson...).fails(t, "its 2 pieces touch", "--keep-apart")
	assert.InDelta(t, 0.07367, object[struct{ Max float64 }](t, trine(t, append(poisson, "--keep-apart", "--json")...).succeeds(t)).Max, 0.005)
}

func TestFEMChecksItsMemoryFirst(t *testing.T) {
	trine(t, "fem", "elasticity", "--mesh", "cube:500", "--precond", "amg", "-n", "2").fails(t, "a solve on cube:500 needs about 3.2 TiB for 2 ranks")
}

func TestFEMRefuses(t *testing.T) {
	t.Parallel()
	for line, phrase := range map[string]string{
		"poisson":                                          "name a Gmsh file",
		"poisson --mesh square:2 --fix left":               `"left" is not a finite number`,
		"poisson --mesh square:2 --fix =0":                 "no group before",
		"poisson --mesh square:2 --fix left=0,0":           "takes at most 1",
		"poisson --mesh square:2 --load left=1":            "under-constrained",
		"poisson --mesh square:2 --manufactured --fix 0":   "takes no --fix",
		"poisson --mesh square:2 --out u.vtk":              "must end in .vtu",
		"poisson --mesh square:2 --rtol 0":                 "above 0 and below 1",
		"elasticity --mesh square:2 --fix left=x:0,0":      "give all values an axis",
		"elasticity --mesh square:2 --fix left=x:0,x:1":    "comes once",
		"elasticity --mesh square:2 --plane flat":          "stress or strain",
		"elasticity --mesh square:2 --fix left=x:0":        "can translate along y",
		"poisson --mesh absent.msh --plot absent/plot.png": `cannot write "absent/plot.png"`,
	} {
		trine(t, strings.Fields("fem "+line)...).fails(t, phrase)
	}
	path := file(t, "a.msh", "kept")
	link := filepath.Join(filepath.Dir(path), "a.vtu")
	require.NoError(t, os.Symlink(path, link))
	trine(t, "fem", "poisson", "--mesh", path, "--out", link).fails(t, "are the same file")
}

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/trine-hpc/trine/fem"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/sparse"
)

const defaultPoissonRatio = 0.3

// A femJob is the flags of trine fem poisson or elasticity.
type femJob struct {
	elastic                       bool
	mesh, out, plot, plane        string
	fix, load, material, pressure groupFlag
	manufactured, keepApart       bool
	precond                       precond
	rtol                          tolerance
	limit                         count
}

func femCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "fem",
		Short:   "Solve Poisson's equation or linear elasticity on a mesh",
		Example: "  trine fem poisson --mesh square:64 --manufactured\n  trine fem elasticity -n 4 --mesh cube:20 --fix left=0 --load right=z:-1 --plot cube.png",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	const groups = `

GROUP is a physical group's name or number. Without "GROUP=", --fix is for the whole
boundary, and --load and --material for all cells. These flags can be repeated.
square:N and cube:N have the groups left, right, bottom, top and domain, and the
cube also front and back.`
	cmd.AddCommand((&femJob{}).command(&cobra.Command{
		Use:   "poisson --mesh F.msh|square:N|cube:N",
		Short: "Solve -div(k grad u) = f",
		Long: `Solve -div(k grad u) = f by first-order finite elements. A boundary that has no
condition is insulated. With no --fix and no --load, f is 1 and u is 0 on
the whole boundary.` + groups,
		Example: "  trine fem poisson -n 4 --mesh pipe.msh --fix inner=100 --fix outer=20 --out pipe.vtu\n  trine fem poisson --mesh square:64 --manufactured",
	}), (&femJob{elastic: true}).command(&cobra.Command{
		Use:   "elasticity --mesh F.msh|square:N|cube:N",
		Short: "Solve linear elasticity",
		Long: `Solve isotropic linear elasticity by first-order finite elements. A boundary that
has no condition is free. With no --fix and no load, the whole boundary is
clamped and the body has unit weight.

A displacement or force is 0, a value for each axis (0,0,-1), or values for some
axes (x:0,z:-1).` + groups,
		Example: "  trine fem elasticity -n 4 --mesh beam.msh --material 200e9,0.3 --fix wall=0 --load tip=z:-1e6 --plot beam.png",
	}))
	return cmd
}

func (j *femJob) command(cmd *cobra.Command) *cobra.Command {
	j.precond, j.rtol, j.limit, j.plane = "ic", defaultTolerance, defaultLimit, "stress"
	j.fix = groupFlag{defaultGroup: fem.WholeBoundary, maxValues: 1}
	j.load = groupFlag{defaultGroup: fem.AllCells, maxValues: 1}
	j.material = groupFlag{defaultGroup: fem.AllCells, maxValues: 1}
	flags := cmd.Flags()
	flags.StringVar(&j.mesh, "mesh", "", "a Gmsh `file`, square:N, cube:N, square:N:tri or cube:N:tet")
	if j.elastic {
		j.fix = groupFlag{defaultGroup: fem.WholeBoundary, maxValues: 3, takesAxes: true}
		j.load = groupFlag{defaultGroup: fem.AllCells, maxValues: 3, takesAxes: true}
		j.material.maxValues = 2
		j.pressure = groupFlag{defaultGroup: fem.WholeBoundary, maxValues: 1}
		flags.Var(&j.fix, "fix", "a Dirichlet condition: the displacement")
		flags.Var(&j.load, "load", "a force per unit of the group's volume, area or length, or at each of its points")
		flags.Var(&j.pressure, "pressure", "a pressure on a part of the boundary")
		flags.Var(&j.material, "material", fmt.Sprintf("Young's modulus and Poisson's ratio, as E,NU (default 1,%v)", defaultPoissonRatio))
		flags.StringVar(&j.plane, "plane", j.plane, "what a 2-D mesh is in: `stress` (a thin plate) or strain (a long body)")
	} else {
		flags.Var(&j.fix, "fix", "a Dirichlet condition: the value of u")
		flags.Var(&j.load, "load", "the source f in cells, the flux into a boundary (a Neumann condition), or a source at each point")
		flags.Var(&j.material, "material", "the conductivity k (default 1)")
	}
	flags.BoolVar(&j.manufactured, "manufactured", false, "impose a known solution on the whole boundary, and report the error")
	flags.BoolVar(&j.keepApart, "keep-apart", false, "accept cracks, parts that touch without being joined, and periodic sides as ordinary boundaries")
	flags.Var(&j.precond, "precond", "the preconditioner: "+precondNames())
	flags.Var(&j.rtol, "rtol", "the relative residual to reach, however the rows are scaled")
	flags.Var(&j.limit, "max-iterations", "the most iterations to take")
	flags.StringVar(&j.out, "out", "", "write the solution to a .vtu `file`, for ParaView")
	flags.StringVar(&j.plot, "plot", "", "draw the solution in a .png `file`")
	requireFlags(cmd, "mesh")
	cmd.Args = operands(0, 0, "only flags")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error { return j.checkFlags(cmd) }
	files := func(f *fileList, _ []string) {
		f.reads("--mesh", j.mesh)
		f.writes("--out", j.out)
		f.writes("--plot", j.plot)
	}
	return onRanks(cmd, files, func(t *runtime.Team, _ []string) (r report, err error) {
		err = collective.Attempt(func() { r = j.run(cmd.Context(), t) })
		return r, err
	})
}

func (j *femJob) loaded() bool { return len(j.load.given)+len(j.pressure.given) > 0 }

func (j *femJob) checkFlags(cmd *cobra.Command) error {
	if err := requireFileNames(cmd, "out", "plot"); err != nil {
		return err
	}
	switch {
	case j.mesh == "":
		return errors.New("there is no --mesh; name a Gmsh file, square:N or cube:N")
	case j.out != "" && !strings.EqualFold(filepath.Ext(j.out), ".vtu"):
		return fmt.Errorf("cannot write %q: the name for --out must end in .vtu", j.out)
	case j.plot != "" && !strings.EqualFold(filepath.Ext(j.plot), ".png"):
		return fmt.Errorf("cannot write %q: the name for --plot must end in .png", j.plot)
	case j.plane != "stress" && j.plane != "strain":
		return fmt.Errorf("--plane is %q; it must be stress or strain", j.plane)
	case j.manufactured && (j.fix.given != nil || j.loaded()):
		return errors.New("--manufactured sets the load and the whole boundary, so it takes no --fix or other load")
	case j.fix.given == nil && j.loaded():
		return fmt.Errorf("%w: there is a load but no Dirichlet condition; add --fix GROUP=V, or --fix 0 for the whole boundary", fem.ErrUnderConstrained)
	}
	return nil
}

// conditions returns those that the flags state, and a phrase for each default that it used.
func (j *femJob) conditions(dim int) (list []fem.Condition, assumed []string) {
	components, unitLoad, defaults := 1, fem.Load(fem.AllCells, 1), "a source of 1, and u = 0 on the whole boundary"
	if j.elastic {
		components, unitLoad = dim, fem.Load(fem.AllCells, -1).Along(dim-1)
		defaults = fmt.Sprintf("a weight of 1 along -%c, and the whole boundary clamped", "xyz"[dim-1])
	}
	list = append(j.fix.conditions(fem.Fix, components), j.load.conditions(fem.Load, components)...)
	if j.manufactured {
		list = append(list, fem.Manufactured)
	} else if j.fix.given == nil {
		list = append(list, unitLoad, fem.Fix(fem.WholeBoundary, make([]float64, components)...))
		assumed = append(assumed, defaults+", since there is no --fix or --load")
	}
	for _, s := range j.pressure.given {
		list = append(list, fem.Pressure(s.group, s.values[0]))
	}
	for _, s := range j.material.given {
		if !j.elastic {
			list = append(list, fem.Conductivity(s.group, s.values[0]))
			continue
		}
		ratio := defaultPoissonRatio
		if len(s.values) == 2 {
			ratio = s.values[1]
		} else {
			assumed = append(assumed, fmt.Sprintf("a Poisson's ratio of %v for --material %s", defaultPoissonRatio, s.text))
		}
		list = append(list, fem.Material(s.group, s.values[0], ratio))
	}
	if j.elastic && j.material.given == nil {
		list = append(list, fem.Material(fem.AllCells, 1, defaultPoissonRatio))
		assumed = append(assumed, fmt.Sprintf("a Young's modulus of 1 and a Poisson's ratio of %v, since there is no --material", defaultPoissonRatio))
	}
	if j.keepApart {
		list = append(list, fem.KeepApart)
	}
	if j.plane == "strain" {
		list = append(list, fem.PlaneStrain)
	}
	return list, assumed
}

// meshOptions tell the library what the mesh is for.
func (j *femJob) meshOptions() (options []fem.Option) {
	if j.elastic {
		options = append(options, fem.ForElasticity)
	}
	if j.precond == "amg" {
		options = append(options, fem.ForAMG)
	}
	return options
}

func (j *femJob) run(ctx context.Context, t *runtime.Team) report {
	r := femReport{Problem: "poisson", Mesh: j.mesh, Ranks: t.Size(), Precond: string(j.precond), Out: j.out, Plot: j.plot}
	last := time.Now()
	lap := func() float64 {
		start := last
		last = time.Now()
		return last.Sub(start).Seconds()
	}
	m := collective.Must(fem.ReadMesh(t, j.mesh, j.meshOptions()...))
	r.MeshSeconds = lap()
	r.mesh, r.Dimension, r.Nodes, r.Cells = m.String(), m.Dim(), m.Nodes(), m.Cells()

	assemble := fem.Poisson
	if j.elastic {
		assemble, r.Problem = fem.Elasticity, "elasticity"
		if m.Dim() == 2 {
			r.Plane = j.plane
		}
	}
	conditions, assumed := j.conditions(m.Dim())
	system := collective.Must(assemble(ctx, m, conditions...))
	r.AssemblySeconds, r.Assumed, r.Unknowns = lap(), assumed, system.Unknowns()
	r.Fixed = system.Matrix().Shape()[0] - r.Unknowns
	for _, warning := range system.Warnings() {
		if t.Rank() == 0 {
			fmt.Fprintln(os.Stderr, "trine: warning:", warning)
		}
	}

	u, result := j.solve(ctx, system)
	r.SolveSeconds, r.Iterations, r.Residual = lap(), result.Iterations, result.Residual
	r.Backward, r.tolerance = result.BackwardError, float64(j.rtol)
	r.Seconds = r.AssemblySeconds + r.SolveSeconds

	r.measure(u, j)
	if j.out != "" {
		collective.Check(u.WriteVTU(j.out))
	}
	if j.plot != "" {
		collective.Check(u.WritePNG(j.plot))
	}
	r.OutputSeconds = lap()
	return r
}

// solve calls CG itself, since sparse.Solve would spend time on testing a symmetry that is certain.
func (j *femJob) solve(ctx context.Context, system *fem.System) (*fem.Solution, sparse.Result) {
	m := collective.Must(preconditioners[string(j.precond)](system.Matrix()))
	x := collective.Must(system.NewVector())
	result, err := sparse.CG(ctx, x, system.Matrix(), system.RHS(), sparse.Precondition(m), sparse.Tolerance(float64(j.rtol)), sparse.MaxIterations(int(j.limit)))
	if errors.Is(err, sparse.ErrNotConverged) && result.Stop != sparse.IllConditioned {
		err = fmt.Errorf("%w (see --rtol, --max-iterations and --precond)", err)
	}
	collective.Check(err)
	return collective.Must(system.Solution(x)), result
}

package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/costs/machine"
	"github.com/trine-hpc/trine/perfmodel"
	"github.com/trine-hpc/trine/runtime"
)

func calibrateCommand() *cobra.Command {
	var out, page string
	var quick bool
	cmd := &cobra.Command{
		Use:   "calibrate --out F.json",
		Short: "Measure this cluster, for predict and plan",
		Long: `Measure messages, collectives, copies and conjugate gradients, and save the fitted
profile. It takes under a minute.

Start as many ranks on each host as your jobs will, and on at least two hosts if
they will use several. One rank measures no messages.`,
		Example: "  trine calibrate -n 8 --out cluster.json --report cluster.html\n" +
			"  srun --nodes 2 --ntasks-per-node 64 trine calibrate --out cluster.json",
		Args:    cobra.NoArgs,
		PreRunE: func(cmd *cobra.Command, _ []string) error { return requireFileNames(cmd, "out", "report") },
	}
	cmd.Flags().StringVar(&out, "out", "", "save the profile in this `file`")
	cmd.Flags().StringVar(&page, "report", "", "also save a page with plots in this HTML `file`")
	cmd.Flags().BoolVar(&quick, "quick", false, "take about a second, over small sizes only; for tests")
	requireFlags(cmd, "out")
	files := func(f *fileList, _ []string) {
		f.writes("--out", out)
		f.writes("--report", page)
	}
	return onRanks(cmd, files, func(t *runtime.Team, _ []string) (report, error) {
		var effort perfmodel.Option
		if quick {
			effort = hidden.Of(perfmodel.Profile{}).Quick()
		}
		profile := runtime.Must(perfmodel.Calibrate(cmd.Context(), t, effort))
		var r report
		var err error
		if t.Rank() == 0 {
			r, err = saveCalibration(profile, out, page)
		}
		return r, t.Agree(err)
	})
}

func saveCalibration(profile *perfmodel.Profile, out, page string) (report, error) {
	err := profile.WriteJSON(out)
	if err == nil && page != "" {
		err = profile.WriteHTML(page)
	}
	if err != nil {
		return nil, err
	}
	saved, err := machine.Load(out)
	if err != nil {
		return nil, err
	}
	r := calibrationReport{saved.Setting, out, page, append([]string{}, profile.Warnings()...), profile.String()}
	for _, warning := range r.Warnings {
		fmt.Fprintln(os.Stderr, "trine: warning:", warning)
	}
	return r, nil
}

type calibrationReport struct {
	machine.Setting
	Out      string   `json:"out"`
	Report   string   `json:"report,omitempty"`
	Warnings []string `json:"warnings"`
	figures  string
}

func (r calibrationReport) String() string {
	if r.Report != "" {
		return fmt.Sprintf("%swrote %s and %s\n", r.figures, r.Out, r.Report)
	}
	return fmt.Sprintf("%swrote %s\n", r.figures, r.Out)
}

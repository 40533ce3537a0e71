package hosts

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/internal/native/program"
	"github.com/trine-hpc/trine/internal/testing/env"
)

// A login is a user's folder on the login node, with the command and examples/heat in it.
type login struct {
	*testing.T
	env.Folder
}

// shell returns what a command line prints, and its status.
func (l login) shell(line string) (string, int) {
	ctx, cancel := context.WithTimeout(l.Context(), 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", "-c", strings.ReplaceAll(line, "SRUN", "srun --quiet -N2 -n4 --mpi="+mpibuild.SlurmProtocol))
	cmd.Dir, cmd.WaitDelay = l.Dir, 10*time.Second
	output, _ := cmd.CombinedOutput() // the status says as much
	require.NoError(l, ctx.Err(), "%s\n%s", line, output)
	return string(output), cmd.ProcessState.ExitCode()
}

func (l login) must(line string) string {
	output, status := l.shell(line)
	require.Zero(l, status, "%s\n%s", line, output)
	return strings.TrimSpace(output)
}

func (l login) await(condition string) {
	l.must("timeout 100 sh -c 'until " + condition + "; do sleep 0.1; done' || { squeue; tail *.out; false; }")
}

// running is true once a rank of heat has loaded its Fortran, and so is in its time loop.
const running = `grep -qs trine-cache $(pgrep -x heat | sed "s|.*|/proc/&/maps|") /dev/null`

func TestSlurm(t *testing.T) {
	if os.Getenv("TRINE_TEST_SLURM") == "" {
		t.Skip("this needs the cluster that make test-slurm sets up")
	}
	var programs []string
	for _, source := range []string{"../../../cmd/trine", "../../../examples/heat"} {
		p, err := program.Prepare(t.Context(), []string{source})
		require.NoError(t, err)
		defer p.Remove()
		programs = append(programs, p.Path)
	}
	for name, run := range map[string]func(login){
		"srun": srun, "mpirun": mpirunInAnAllocation, "separate tasks": separateTasks, "a failing rank": failingRank, "scancel": scancel, "requeue": requeue,
	} {
		t.Run(name, func(t *testing.T) {
			l := login{t, env.Folder{T: t, Dir: t.TempDir()}}
			for _, path := range programs {
				require.NoError(t, os.Symlink(path, l.Path(filepath.Base(path))))
			}
			defer l.shell("scancel --me") // so that a failure holds up no other test
			run(l)
			l.await(`[ -z "$(squeue --noheader)$(pgrep -x heat)$(pgrep -x trine)" ]`)
		})
	}
}

func srun(l login) {
	assert.Equal(l, l.must("./heat -size 10"), l.must("SRUN ./heat -size 10"))
	assert.Contains(l, l.must("SRUN ./trine bench gesv --size 300"), "on 4 ranks")
}

func mpirunInAnAllocation(l login) {
	l.must(`sbatch --wait -N2 -n4 -o job.out --wrap './trine run -n "$SLURM_NTASKS" hostname && ./trine run -n "$SLURM_NTASKS" ./heat -size 10'`)
	assert.ElementsMatch(l, []string{"node1", "node1", "node2", "node2", l.must("./heat -size 10")}, strings.Split(l.must("cat job.out"), "\n"))
}

func separateTasks(l login) {
	output, status := l.shell("srun -N2 -n4 --mpi=none ./heat -size 10")
	assert.NotZero(l, status)
	assert.NotContains(l, output, "halved")
	if mpibuild.HasORTE() {
		assert.Contains(l, output, `direct launched using "srun"`) // its own refusal
		return
	}
	assert.Equal(l, 1, strings.Count(output, "trine: srun started 4 tasks, but each is alone"), output)
}

func failingRank(l login) {
	require.NoError(l, os.CopyFS(l.Path("testdata"), os.DirFS("testdata")))
	for routine, phrase := range map[string]string{"stops": "ended the process", "errs": "met an MPI error", "crashes": "crashed"} {
		output, status := l.shell("SRUN ./trine call testdata/faults.hpf " + routine + " --src testdata/faults.f90")
		assert.NotZero(l, status)
		assert.Contains(l, output, "trine: rank 3: "+routine+" "+phrase)
	}
}

// plate returns a size that takes seconds. MPICH's ranks spin, so on shared cores each step takes long.
func plate() string {
	if mpibuild.MPICH {
		return "-size 80"
	}
	return "-size 400"
}

// submit starts the manual's script.
func (l login) submit() (job string) {
	script := regexp.MustCompile("(?s)<!-- run by make test-slurm -->\n```sh\n(.*?)```").FindStringSubmatch(env.Checkout(l.T).Read("docs/clusters.md"))
	require.NotNil(l, script)
	l.Write("job.sh", strings.NewReplacer("pmix", mpibuild.SlurmProtocol, "-size 400", plate()).Replace(script[1]))
	job = l.must("sbatch --parsable -o job.out job.sh")
	l.await(running)
	return job
}

func scancel(l login) {
	job := l.submit()
	l.must("scancel " + job)
	l.await(`[ -z "$(squeue --noheader)" ]`)
	assert.NotContains(l, l.Read("job.out"), "halved")
}

func requeue(l login) {
	job := l.submit()
	l.must("scancel --signal=USR1 " + job) // as Slurm does near the limit
	l.await("grep -q halved job.out")
	assert.Regexp(l, `(?s)trine: saved step (\d+) in heat.ckpt: the job's time is up.*going on from step [1-9]`, l.Read("job.out"))
	assert.Contains(l, l.Read("job.out"), l.must("./heat "+plate()))
}

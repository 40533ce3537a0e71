#!/bin/sh
# Runs a command on the login node of a Slurm cluster, whose nodes are the hosts of hosts.sh. It needs root.
# Usage: slurm.sh COMMAND [ARG]...
set -eu
self=$(realpath "$0")
[ -n "${TRINE_TEST_HOSTS:-}" ] || exec "$(dirname "$self")/hosts.sh" "$self" "$@"

state=$TRINE_TEST_HOSTS/slurm
mkdir "$state"
mungekey --create --keyfile="$state/key"
munged --force --key-file="$state/key" --socket="$state/munge" --pid-file="$state/munge.pid" --log-file="$state/munge.log" --seed-file="$state/seed"

export SLURM_CONF="$state/slurm.conf" TRINE_TEST_SLURM="$state"
# A job that is queued again waits until its credential has expired.
cat >"$SLURM_CONF" <<END
ClusterName=trine
SlurmctldHost=login
SlurmUser=root
AuthInfo=socket=$state/munge,cred_expire=5
StateSaveLocation=$state/saved
SlurmdSpoolDir=$state/spool-%n
SlurmctldPidFile=$state/controller.pid
SlurmdPidFile=$state/%n.pid
SlurmctldLogFile=$state/controller.log
SlurmdLogFile=$state/%n.log
TmpFS=$state/tmp-%n
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
KillWait=5
NodeName=node[1-3] CPUs=2
PartitionName=all Nodes=ALL Default=YES
END
slurmctld
for n in 1 2 3; do
	mkdir "$state/tmp-node$n"
	"$TRINE_TEST_HOSTS/shell" node$n "SLURM_CONF=$SLURM_CONF slurmd"
done
# shellcheck disable=SC2016 # for the inner shell
if ! timeout 60 sh -c 'until [ "$(sinfo --noheader --states=idle --format=%D)" = 3 ]; do sleep 0.2; done'; then
	tail "$state"/*.log >&2
	exit 1
fi
# Launchers are to start their daemons through Slurm.
unset OMPI_MCA_plm_rsh_agent PRTE_MCA_plm_ssh_agent HYDRA_LAUNCHER HYDRA_LAUNCHER_EXEC
"$@"

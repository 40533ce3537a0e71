#!/bin/sh
# Runs a command on the login node of a pretend cluster, made of namespaces on this machine.
# The hosts node1 to node3 have their own names, addresses, processes and shared memory. They share
# the file system, and reach each other only over TCP. Nothing outlives the command.
# Usage: hosts.sh COMMAND [ARG]...
set -eu
self=$(realpath "$0")
state=/run/trine-hosts

case ${1:-} in
'')
	echo 'usage: hosts.sh COMMAND [ARG]...' >&2
	exit 2
	;;
--inside) shift ;;
*)
	[ "$(id -u)" = 0 ] && user= || user=--map-root-user
	exec unshare ${user:+"$user"} --net --uts --mount --pid --mount-proc --kill-child "$self" --inside "$@"
	;;
esac

PATH=$PATH:/usr/sbin:/sbin
mount -t tmpfs tmpfs /run
mkdir $state
hostname login
ip link set lo up
ip link add switch type bridge
ip address add 10.0.0.254/24 dev switch
ip link set switch up
printf '127.0.0.1 localhost\n10.0.0.254 login\n' >$state/names
for n in 1 2 3; do echo "10.0.0.$n node$n"; done >>$state/names
mount --bind $state/names /etc/hosts

# It stands in for ssh, and like it passes on no variables.
cat >$state/shell <<END
#!/bin/sh
while [ "\${1#-}" != "\$1" ]; do shift; done
host=\$1
shift
exec nsenter --target "\$(cat "$state/\$host")" --net --uts --ipc --mount --pid env -i HOME="\$HOME" PATH=/usr/bin:/usr/sbin sh -c "\$*"
END
chmod +x $state/shell

for n in 1 2 3; do
	# The host's first process gives its number as this one counts them, before it hides /proc.
	mkfifo $state/ready
	unshare --net --uts --ipc --mount --pid --fork sh -c "read -r pid _ </proc/self/stat
		hostname node$n && mount -t proc proc /proc && mount -t tmpfs tmpfs /dev/shm || pid=
		echo \$pid >$state/ready; sleep infinity & wait" </dev/null >/dev/null &
	timeout 30 cat $state/ready >$state/node$n
	rm $state/ready
	# Setting the link node$n down cuts that host off.
	ip link add node$n type veth peer name eth0 netns "$(cat $state/node$n)"
	ip link set node$n master switch up
	$state/shell node$n "ip link set lo up && ip address add 10.0.0.$n/24 dev eth0 && ip link set eth0 up"
	echo "node$n slots=2" >>$state/openmpi
	echo "node$n:2" >>$state/mpich
done

export TRINE_TEST_HOSTS=$state
export OMPI_MCA_plm_rsh_agent=$state/shell OMPI_MCA_plm_rsh_no_tree_spawn=1 HYDRA_LAUNCHER=ssh HYDRA_LAUNCHER_EXEC=$state/shell
export PRTE_MCA_plm_ssh_agent=$state/shell PRTE_MCA_plm_ssh_no_tree_spawn=1
# Open MPI 5 names a daemon's directory after its process, and the hosts share /tmp.
export PRTE_MCA_prte_remote_tmpdir_base=/dev/shm
# The hosts share this machine's cores.
export OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_hwloc_base_binding_policy=none PRTE_MCA_hwloc_default_binding_policy=none
export MPIR_CVAR_CH4_PROGRESS_THROTTLE=1 MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT=100 # MPICH 4.0 has no such setting
# Not exec: as the first process here, the shell has to collect the daemons that launchers leave.
"$@"

#!/usr/bin/env bash
# Runs a command beside a private one-node Slurm cluster. Needs root, slurm-wlm, munge and iproute2.
#
#   tests/with_slurm.sh COMMAND [ARGUMENT]...
#
# The cluster has its own network, with only a loopback interface, and its own process tree, so
# nothing outside can reach it and its daemons end with the command.
set -euo pipefail

if [[ ! -v TEXEL_TEST_CLUSTER ]]; then
    TEXEL_TEST_CLUSTER=$(mktemp -d)
    export TEXEL_TEST_CLUSTER
    trap 'rm -rf "$TEXEL_TEST_CLUSTER"' EXIT
    unshare --net --uts --pid --mount-proc --kill-child "$0" "$@"
    exit
fi

home=$TEXEL_TEST_CLUSTER
chmod 755 "$home"
hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo # with 127.0.0.1 alone, getaddrinfo finds no IPv4 at all

export SLURM_CONF=$home/slurm.conf
cat >"$SLURM_CONF" <<EOF
ClusterName=texel
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$home/munge.socket,cred_expire=5
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/spool
SlurmctldPidFile=$home/slurmctld.pid
SlurmdPidFile=$home/slurmd.pid
SlurmctldLogFile=$home/slurmctld.log
SlurmdLogFile=$home/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=16
PartitionName=all Nodes=localhost Default=YES State=UP
EOF

mkdir "$home/state" "$home/spool"
mungekey --create --keyfile "$home/munge.key"
munged --key-file "$home/munge.key" --socket "$home/munge.socket" --pid-file "$home/munged.pid" \
    --log-file "$home/munged.log" --seed-file "$home/munged.seed"
slurmctld
slurmd

until [[ $(sinfo --noheader --format=%T) == idle ]]; do
    if ((SECONDS > 60)); then
        tail "$home"/*.log >&2
        exit 1
    fi
    sleep 0.5
done
"$@"

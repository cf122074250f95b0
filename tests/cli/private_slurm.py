"""A Slurm of one node, on loopback only, with its own configuration, state, munge key and, if asked for, database."""

import contextlib
import getpass
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

from sweeps import wait_until

SEARCH_PATH = os.environ["PATH"] + ":/usr/sbin"
PROGRAMS = ["munged", "slurmctld", "slurmd", "sbatch", "scontrol", "squeue", "scancel", "sinfo"]
ACCOUNTING_PROGRAMS = ["mariadb-install-db", "mariadbd", "slurmdbd", "sacct", "sacctmgr", "sshare"]

CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket,cred_expire=5
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
MaxArraySize=3
NodeName=node NodeHostname={host} NodeAddr=127.0.0.1 CPUs=3 {node}
PartitionName=batch Nodes=node Default=YES State=UP
"""

# The node then has a feature, and two empty files for GPUs.
ACCOUNTING = """
GresTypes=gpu
PriorityType=priority/multifactor
PriorityWeightAge=1000
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePort={ports[2]}
AccountingStoragePass={folder}/munge.socket
AccountingStorageTRES=gres/gpu
AccountingStorageEnforce=associations,limits,qos
"""

DATABASE = """
AuthInfo=socket={folder}/munge.socket
CommunicationParameters=NoInAddrAny
DbdHost={host}
DbdAddr=127.0.0.1
DbdPort={ports[2]}
SlurmUser={user}
PidFile={folder}/slurmdbd.pid
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StoragePort={ports[3]}
StorageUser={user}
"""


def missing_programs(accounting=False):
    needed = PROGRAMS + ACCOUNTING_PROGRAMS if accounting else PROGRAMS
    return [name for name in needed if not shutil.which(name, path=SEARCH_PATH)]


def free_ports():
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(4)]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Slurm:
    def __init__(self, folder):
        self.env = {"SLURM_CONF": f"{folder}/slurm.conf", "PATH": SEARCH_PATH}

    def __call__(self, *command):
        environment = {**os.environ, **self.env}
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=False).stdout

    def states(self):
        return self("squeue", "--noheader", "--array", "--format=%T").split()

    def wait(self, seconds=120):
        wait_until(lambda: not self.states(), seconds, pause=0.2)


def start_accounting(slurm, start, values):
    """The cluster `test` gets the account `physics` under `science`, with the user who runs the tests."""
    folder, ports, user = values["folder"], values["ports"], values["user"]
    for device in ["gpu0", "gpu1"]:
        (folder / device).touch()
    (folder / "gres.conf").write_text(f"Name=gpu Type=a100 File={folder}/gpu[0-1]\n")
    (folder / "slurmdbd.conf").touch(0o600)
    (folder / "slurmdbd.conf").write_text(DATABASE.format(**values))
    database = ["--no-defaults", f"--datadir={folder}/database", f"--user={user}", "--innodb-flush-log-at-trx-commit=0"]
    slurm("mariadb-install-db", *database, "--skip-test-db", "--skip-name-resolve")
    address = ["--bind-address=127.0.0.1", f"--port={ports[3]}", f"--socket={folder}/database.socket"]
    start("mariadbd", *database, *address, "--skip-grant-tables", "--skip-name-resolve")
    wait_until((folder / "database.socket").exists)
    start("slurmdbd", "-D")
    wait_until(lambda: listens(ports[2]))
    for entity in ["cluster test", "account science", "account physics parent=science", f"user {user} account=physics"]:
        slurm("sacctmgr", "--immediate", "add", *entity.split())


@contextlib.contextmanager
def running_slurm(accounting=False):
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-")))
        folder.chmod(0o755)  # munged insists that its socket can be reached.
        slurm = Slurm(folder)

        def start(*command):
            log = stack.enter_context((folder / f"{command[0]}.log").open("w"))
            daemon = subprocess.Popen(command, env={**os.environ, **slurm.env}, stdout=log, stderr=log)
            stack.callback(daemon.wait)
            stack.callback(daemon.terminate)

        for name in ["state", "spool"]:
            (folder / name).mkdir()
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(128))
        host = socket.gethostname().split(".")[0]
        values = {"host": host, "ports": free_ports(), "user": getpass.getuser(), "folder": folder}
        node = "Gres=gpu:a100:2 Features=fast" if accounting else ""
        settings = (CONFIGURATION + ACCOUNTING * accounting).format(node=node, **values)
        (folder / "slurm.conf").write_text(settings)

        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ["key", "pid", "seed"]]
        start("munged", "--foreground", f"--socket={folder}/munge.socket", *files)
        wait_until((folder / "munge.socket").exists)
        if accounting:
            start_accounting(slurm, start, values)
        start("slurmctld", "-D")
        start("slurmd", "-D", "-N", "node")
        wait_until(lambda: slurm("sinfo", "--noheader", "--format=%T").strip() == "idle", pause=0.2)
        stack.callback(slurm.wait)
        stack.callback(slurm, "scancel", "--partition=batch")
        yield slurm

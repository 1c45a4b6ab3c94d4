"""Another account on the host can neither join, read nor abort a job."""
import contextlib
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import MPIRUN, PROGRAMS, quoted, run

# The cluster's network holds no sockets but ours, and it is root's, who can become anyone.
pytestmark = pytest.mark.cluster
STRANGER = {"user": 65534, "group": 65534, "extra_groups": [], "cwd": "/"}
PMIX = PROGRAMS / "pmix_client"


@contextlib.contextmanager
def waiting_job(*arguments):
    """A job that has printed a line and runs until its input ends. It must then succeed."""
    with subprocess.Popen([MPIRUN, "-n", "1", *arguments], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, text=True) as job:
        yield job, job.stdout.readline()
        job.stdin.close()
        assert job.wait(60) == 0


def listening_ports():
    sockets = run("ss", "-Hltunp").stdout.splitlines()
    return {line.split()[4] for line in sockets if not re.search("sshd|slurm", line)}


def talk(address, text, then="head -n 4 <&3", **who):
    host, port = address.split(":")
    script = f'exec 3<>/dev/tcp/{host}/{port} && echo in && printf "$0" >&3; {then}'
    return run("bash", "-c", script, text, **who).stdout


def test_pmi_port():
    with waiting_job("-pmi-port", "sh", "-c", "echo $PMI_PORT; cat") as (_, line):
        address = line.strip()
        attack = r"cmd=initack pmiid=0\ncmd=abort exitcode=3\n"
        assert talk(address, attack, **STRANGER) == "in\n"
        for _ in range(20):  # closed before anyone can ask whose they were
            talk(address, attack, then="", **STRANGER)
        assert "rank=0" in talk(address, r"cmd=initack pmiid=0\ncmd=finalize\n",
                                then="head -n 5 <&3")


def test_pmix_port():
    script = f"echo $(env | grep ^PMIX_); read go; exec {quoted(PMIX)} linger"
    with tempfile.TemporaryDirectory() as folder, waiting_job("sh", "-c", script) as (job, line):
        os.chmod(folder, 0o755)
        client = shutil.copy(PMIX, folder)
        variables = dict(word.split("=", 1) for word in line.split())
        # libpmix believes the user id that a client states, so the stranger states the job's.
        liar = Path(folder, "liar.so")
        run("cc", "-shared", "-xc", "-", "-o", liar,
            input="int geteuid(void) { return 0; } int getegid(void) { return 0; }")

        def attempt():
            return run(client, "abort", env={**variables, "LD_PRELOAD": liar}, **STRANGER)

        assert "PMIx_Init" in attempt().stderr
        print(file=job.stdin, flush=True)
        address = re.search("//(.*)", job.stdout.readline())[1]
        assert "PMIx_Init" in attempt().stderr
        # libpmix runs by now, and has no port of its own.
        assert listening_ports() == {address}
        assert "roster-pmix" not in run("ss", "-Hlxp").stdout


def test_files_are_private():
    with waiting_job(PMIX, "linger"):
        helper = int(run("pgrep", "roster-pmix").stdout)
        command = Path(f"/proc/{helper}/cmdline").read_text().split("\0")
        folders = [Path(command[1]), *Path("/dev/shm").iterdir()]
        assert len(folders) == 2
        for folder in folders:
            assert "Permission denied" in run("env", "LC_ALL=C", "ls", folder, **STRANGER).stderr

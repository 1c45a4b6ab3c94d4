"""Our library under srun, and mpirun inside an allocation, on the Slurm of tests/tools/slurm."""
import os
import shlex
import subprocess

import pytest

from harness import MPIRUN, quoted, run, wait_until
from worlds import check_world

pytestmark = [pytest.mark.cluster,
              pytest.mark.skipif("SLURM_CONF" not in os.environ, reason="Slurm is not running")]
TWO_BY_TWO = ["-N", 2, "--ntasks-per-node", 2]
SALLOC = ["salloc", "--quiet", *TWO_BY_TWO]


def succeed(*command):
    job = run(*command)
    assert job.returncode == 0, job.stderr
    return job.stdout


@pytest.mark.parametrize("distribution, hosts", [("block", [0, 0, 1, 1]), ("cyclic", [0, 1, 0, 1])])
def test_our_library_under_srun(build, distribution, hosts):
    check_world(succeed("srun", "--mpi=pmi2", *TWO_BY_TWO, "-m", distribution,
                        build("world", "roster")), hosts)


def test_abort_under_srun(build):
    assert run("srun", "--mpi=pmi2", *TWO_BY_TWO, build("world", "roster"), "abort").returncode != 0


def test_every_library_inside_salloc(build, library):
    check_world(succeed(*SALLOC, MPIRUN, build("world", library)), [0, 0, 1, 1])


def test_proxies_are_steps_of_the_allocation():
    ancestors = "p=$$; while [ $p -gt 1 ]; do ps -o comm= $p; p=$(ps -o ppid= $p); done"
    lines = succeed(*SALLOC, MPIRUN, "-ppn", 1, "-n", 2, "sh", "-c", ancestors).split()
    assert lines.count("slurmstepd") == 2
    assert "sshd" not in lines


@pytest.mark.parametrize("options", [[], ["-fanout", "1"]], ids=["flat", "tree"])
def test_inside_sbatch(tmp_path, options):
    command = shlex.join([str(MPIRUN), *options, "sh", "-c", "echo $PMI_RANK $(hostname)"])
    # Not --wait, which polls in steps of seconds.
    succeed("sbatch", "-N", 2, "-n", 5, "-o", tmp_path / "out", "--wrap", command + "; echo end $?")
    wait_until(lambda: (tmp_path / "out").exists() and "end" in (tmp_path / "out").read_text())
    assert sorted((tmp_path / "out").read_text().splitlines()) == [
        "0 node1", "1 node1", "2 node1", "3 node1", "4 node2", "end 0"]


def test_input_and_status_pass_through_srun():
    data = bytes(range(256)) * 4096
    job = run(*SALLOC, MPIRUN, "-n", 1, "sh", "-c", "cat; exit 3", input=data, text=False)
    assert (job.returncode, job.stdout) == (3, data)


@pytest.mark.parametrize("variable", ["SLURM_LABELIO=1", "SLURM_UNBUFFEREDIO=1", "SLURM_EXACT=1",
                                      "SLURM_STDINMODE=none", "SRUN_OUTPUT=none",
                                      "SLURM_DISTRIBUTION=arbitrary", "SRUN_CPUS_PER_TASK=4"])
def test_users_srun_defaults_reach_the_ranks_and_do_no_harm(variable):
    name, value = variable.split("=")
    job = run(*SALLOC, "env", variable, MPIRUN, "printenv", name)
    assert (job.returncode, job.stdout, job.stderr) == (0, f"{value}\n" * 4, "")


def test_host_outside_the_allocation_is_named():
    job = run("salloc", "--quiet", "-w", "node1", MPIRUN, "-hosts", "node2", "-n", 1, "true")
    assert job.returncode != 0
    assert "node2" in job.stderr


def test_cancelled_job_keeps_its_last_output_and_ends_in_order():
    # Slurm signals each process in turn, so sleep may end first; and mpirun may signal again.
    rank = ("trap 'trap \"\" TERM; echo saved; exit' TERM; echo $SLURM_JOB_ID; "
            "while :; do sleep 1 & wait; done")
    with subprocess.Popen([*map(str, SALLOC), "sh", "-c", '"$@"; :', "-", MPIRUN, "sh", "-c", rank],
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as job:
        succeed("scancel", [job.stdout.readline().strip() for _ in range(4)][0])
        assert job.stdout.read() == "saved\n" * 4
        assert "giving up" not in job.stderr.read()


def test_killed_mpirun_leaves_no_rank():
    script = f"{quoted(MPIRUN)} sleep 1234 & echo $!; read end"
    with subprocess.Popen([*map(str, SALLOC), "sh", "-c", script], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as allocation:
        launcher = int(allocation.stdout.readline())
        wait_until(lambda: run("pgrep", "-cxf", "sleep 1234").stdout == "4\n")
        os.kill(launcher, 9)
        wait_until(lambda: run("pgrep", "-x", "sleep|srun").stdout == "")

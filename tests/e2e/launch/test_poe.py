"""IBM POE's command, variables and flags."""

import pytest

from harness import BUILD, MPIRUN, mpirun, quoted, run
from jobs import by_rank, shell


def poe(*arguments, **options):
    return run(BUILD / "bin/poe", *arguments, **options)


@pytest.mark.cluster
def test_flags_after_the_program(tmp_path):
    (tmp_path / "host.list").write_text("node2\nnode1\nnode2\n")
    job = poe(
        *shell("echo $MP_CHILD/$MP_PROCS $(hostname) $0 $(cat)"),
        "argument",
        "-procs",
        3,
        "-hostfile",
        tmp_path / "host.list",
        "-labelio",
        "yes",
        "-stdoutmode",
        "ordered",
        input="input",
    )
    assert job.stdout.splitlines() == [
        "[0] 0/3 node2 argument input",
        "[1] 1/3 node1 argument input",
        "[2] 2/3 node2 argument input",
    ], job.stderr


def test_the_partition_is_one_number_per_job():
    first, second = (poe("printenv", "MP_PARTITION", "-procs", 2).stdout.split() for _ in range(2))
    assert first[0].isdigit() and first[0] == first[1] != second[0]


@pytest.mark.parametrize("launch", [poe, mpirun])
@pytest.mark.parametrize("as_flags", [False, True])
@pytest.mark.parametrize(
    "settings, expected",
    [
        ({"STDINMODE": "1", "STDOUTMODE": "ordered"}, "0:\n1:in\n"),
        ({"STDINMODE": "all", "STDOUTMODE": "1"}, "1:in\n"),
        (
            {"STDINMODE": "none", "STDOUTMODE": "0", "LABELIO": "yes", "PULSE": "0", "RESD": "no"},
            "[0] 0:\n",
        ),
    ],
)
def test_variables_and_their_flags(launch, as_flags, settings, expected):
    settings = {"PROCS": "2", **settings}
    flags = [word for name, value in settings.items() for word in ("-" + name.lower(), value)]
    variables = {"MP_" + name: value for name, value in settings.items()}
    job = launch(
        *(flags if as_flags else []),
        *shell("echo $PMI_RANK:$(cat)"),
        input="in",
        env={} if as_flags else variables,
    )
    assert (job.stdout, job.stderr) == (expected, "")


@pytest.mark.parametrize("launch", [poe, mpirun])
def test_a_command_per_task(launch, tmp_path):
    (tmp_path / "commands").write_text("echo first\necho second task\n")
    job = launch(
        env={
            "MP_PGMMODEL": "mpmd",
            "MP_CMDFILE": str(tmp_path / "commands"),
            "MP_PROCS": "2",
            "MP_STDOUTMODE": "ordered",
        }
    )
    assert job.stdout == "first\nsecond task\n", job.stderr


@pytest.mark.parametrize(
    "level, has_warning, has_steps", [("0", False, False), ("1", True, False), ("6", True, True)]
)
def test_info_levels(level, has_warning, has_steps):
    job = mpirun(
        "-n", 2, "-bind-to", "user:0", *by_rank("true", "exit 1"), env={"MP_INFOLEVEL": level}
    )
    assert "exited with status 1" in job.stderr
    assert ("warning" in job.stderr, "is up" in job.stderr) == (has_warning, has_steps)


def test_an_mpirun_inside_a_task_has_its_own_size():
    assert poe(*shell(f"{quoted(MPIRUN)} echo inner"), "-procs", 2).stdout == "inner\n" * 2

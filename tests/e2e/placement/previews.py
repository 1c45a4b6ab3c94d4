"""What the placement tests share: previews, and ranks that report the kernel's view of them."""
import json
import shlex
from pathlib import Path

from harness import mpirun, output_of

DATA = Path(__file__).parent / "data"
TWO_SOCKETS = "package:2 [numa] core:4 pu:1"

# Prints the rank, its CPU mask, and the memory policy of its stack.
REPORTER = ["sh", "-c", 'while read -r key value; do [ "$key" != Cpus_allowed_list: ] || c=$value; '
            'done </proc/self/status; read -r _ m _ </proc/self/numa_maps; '
            'echo "$PMI_RANK $c ${m:-default}"']


def words(options):
    return shlex.split(options) if isinstance(options, str) else options


def plan(options, topology=None, **keywords):
    assumed = ["--topology", topology] if topology else []
    return json.loads(output_of("--explain=json", *assumed, *words(options), **keywords))


def hosts(options, **keywords):
    return " ".join(rank["host"] for rank in plan(options, **keywords)["ranks"])


def cpus(options, topology=TWO_SOCKETS, **keywords):
    return [rank["cpus"] for rank in plan(options, topology, **keywords)["ranks"]]


def table(options, topology=TWO_SOCKETS, **keywords):
    assumed = ["--topology", topology] if topology else []
    return output_of("--explain", *assumed, *words(options), **keywords)


def refusal(options, **keywords):
    """The message of a command that must be refused, with its caret lines if it has them."""
    job = mpirun(*words(options), **keywords)
    assert 0 < job.returncode and job.stdout == "", job
    assert len(job.stderr.splitlines()) in (1, 3), job.stderr
    return job.stderr


def numbers(ranges):
    spans = [[int(end) for end in span.split("-")] for span in ranges.split(",")]
    return [number for span in spans for number in range(span[0], span[-1] + 1)]


def launched(options, **keywords):
    """Each rank's CPUs and memory policy, as the kernel has them."""
    output = output_of(*words(options), *REPORTER, **keywords)
    lines = sorted((line.split() for line in output.splitlines()), key=lambda line: int(line[0]))
    assert [int(line[0]) for line in lines] == list(range(len(lines)))
    masks = []
    for _, mask, memory in lines:
        policy, _, nodes = memory.partition(":")
        masks.append((numbers(mask), policy, numbers(nodes) if nodes else []))
    return masks


def promised(preview, inherited):
    """The same as the preview has it, for a launcher whose own CPUs are `inherited`."""
    return [(rank["cpus"] or inherited,
             rank.get("membind", "default").replace("firsttouch", "default"),
             rank.get("memory_nodes", [])) for rank in preview["ranks"]]

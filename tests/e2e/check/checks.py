"""Runs `mpirun --check`, and reads its table."""
import re

from harness import MPIRUN, run


class Check:
    def __init__(self, *arguments, before=(), program=MPIRUN, **options):
        done = run(*before, program, "--check", *arguments, **options)
        self.status, self.text, self.errors = done.returncode, done.stdout, done.stderr
        assert self.text, self.errors
        titles, *rows = [re.split("  +", line) for line in self.text.split("\n\n")[0].splitlines()]
        self.rows = {row[0]: dict(zip(titles[1:], row[1:], strict=True)) for row in rows}
        # By (column, hosts): the cause with its detail, and the remedy.
        self.failures, self.warnings = (
            {(column, hosts): (cause, remedy) for column, hosts, cause, remedy in re.findall(
                rf"^{lead} (\S+) on (\S+): (.*?)\n  remedy: ([^\n]+)", self.text, re.M | re.S)}
            for lead in ("FAIL", "warning:"))

    def expect(self, failures):
        """Exactly these failed, each with these words in its cause and in its remedy."""
        assert set(self.failures) == set(failures), self.text
        for place, words in failures.items():
            for word, text in zip(words, self.failures[place]):
                assert word in text, self.text
        assert self.status == (1 if failures else 0)
        return self

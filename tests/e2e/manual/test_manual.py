"""The manual keeps in step with the program."""
import json
import re
import shlex

import pytest

from harness import BUILD, SOURCE, output_of, run

PAGES = sorted(BUILD.glob("share/man/man?/*"))


def words_of(page):
    return set(re.findall(r"[\w-]+", re.sub(".\b", "", run("mandoc", page).stdout)))


def test_every_setting_and_option_is_in_its_page():
    settings = json.loads(output_of("--settings=json"))["settings"]
    listed = words_of(BUILD / "share/man/man7/roster-settings.7")
    assert {setting["name"] for setting in settings} <= listed

    plain = output_of("--help=all").split("Programs and actions:")[1].split("Placement:")[0]
    options = set(re.findall(r"(?m)(?:^  |, )(-[\w-]+)", plain))
    assert options and options <= words_of(BUILD / "share/man/man1/mpirun.1")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_mandoc_finds_no_fault(page):
    findings = run("mandoc", "-Tlint", "-Wwarning", page).stdout.splitlines()
    # scdoc writes a paragraph macro after every heading.
    assert [line for line in findings if "skipping paragraph macro" not in line] == []


def test_the_readme_shows_a_real_preview():
    example = (SOURCE / "README.md").read_text().split("```console\n$ mpirun ")[1].split("```")[0]
    command, preview = example.replace("\\\n", "").split("\n", 1)
    assert output_of(*shlex.split(command)) == preview


def test_every_link_leads_somewhere():
    for page in SOURCE / "README.md", *SOURCE.glob("docs/*.md"):
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"

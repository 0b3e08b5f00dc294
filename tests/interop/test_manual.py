"""What holds for every page: its links lead somewhere, its definitions pass `check`, and its commands exist."""

import json
import re

import pytest
import yaml
from production.rig.installation import binary
from production.rig.process import ROOT, attempt

from .rig.page import Page, all_pages

each_page = pytest.mark.parametrize("page", all_pages(), ids=lambda it: it.name)

SUPPORT = Page("docs/definitions.md").block("support:")
# The definitions that a page takes from elsewhere.
BUILDS_ON = {
    "docs/gateways.md": SUPPORT,
    "docs/planners.md": SUPPORT,
    "docs/versions.md": (ROOT / "examples/versions/shop.yaml").read_text(),
}
# A YAML block is known by its first key. These are parts of a definition, with where each belongs.
PARTS = {"accept": ("agents", "support")}
# The tests of their guides run the cases, the OpenAPI file and the parts of what is imported from it.
RUN_ELSEWHERE = {"definitions", "app", "openapi", "headers", "render"}
# The chart's values, and Patroni's.
NOT_OURS = {"api", "encryption", "synchronous_mode"}


@each_page
def test_its_links_lead_to_files_and_headings(page):
    def resolves(link):
        name, _, anchor = link.partition("#")
        path = page.path.parent / name if name else page.path
        return path.exists() and (not anchor or anchor in Page(path).anchors())

    assert [link for link in page.links() if not resolves(link)] == []


def test_the_index_leads_to_every_guide_and_example():
    linked = {link.partition("#")[0] for link in Page("README.md").links()}
    pages = [it.name for it in all_pages() if it.name.startswith(("docs", "examples"))]
    assert [name for name in pages if name not in linked] == []


@each_page
def test_its_definitions_pass_the_check_without_a_warning(page, tmp_path):
    earlier = yaml.safe_load(BUILDS_ON.get(page.name, "{}"))
    for text in page.blocks("yaml"):
        block = yaml.safe_load(text)
        first = next(iter(block))
        if first in RUN_ELSEWHERE | NOT_OURS:
            continue
        if first in PARTS:
            section, name = PARTS[first]
            block = {section: {name: earlier[section][name] | block}}
            text = json.dumps(block)
        # A block may use what the page has defined before it, or define that again.
        for section, definitions in block.items():
            for name in definitions:
                earlier.get(section, {}).pop(name, None)
        files = tmp_path / "block.yaml", tmp_path / "earlier.json"
        files[0].write_text(text)
        files[1].write_text(json.dumps(earlier))
        checked = attempt(binary(), "check", *files)
        assert checked.returncode == 0, text + checked.stdout + checked.stderr
        assert "warning" not in checked.stderr, text + checked.stderr
        for section, definitions in block.items():
            earlier.setdefault(section, {}).update(definitions)


@each_page
def test_its_commands_and_their_flags_exist(page):
    commands = json.loads((ROOT / "tests/snapshots/commands.json").read_text())
    code = page.blocks("sh") + page.blocks("console")
    code += re.findall(r"`([^`]+)`", page.prose)
    lines = "\n".join(code).replace("\\\n", "")
    start = r"(?:^|[$&;(] ?|do |=\S+ )leasehold"
    for line in re.findall(rf"{start} ([^\n#|&;)]+)", lines, re.MULTILINE):
        command, words = "leasehold", line.split(" -- ")[0].split()
        while words and f"{command} {words[0]}" in commands:
            command += f" {words.pop(0)}"
        has_subcommands = any(it.startswith(f"{command} ") for it in commands)
        assert not (has_subcommands and words and words[0].isalpha()), line
        flags = {it.partition("=")[0] for it in words if it.startswith("--")}
        assert flags <= set(commands[command]), line

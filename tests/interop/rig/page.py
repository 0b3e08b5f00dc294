"""Reads a Markdown page of the manual."""

import re

from production.rig.process import ROOT

FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)
PATTERNS = ("*.md", "docs/*.md", "examples/*/README.md", "sdk/*/README.md")


class Page:
    def __init__(self, name):
        """`name` is its path in the repository."""
        self.name, self.path = str(name), ROOT / name
        self.text = self.path.read_text()
        self.prose = FENCE.sub("", self.text)

    def blocks(self, language=None):
        found = FENCE.findall(self.text)
        return [code for its, code in found if language in (None, its)]

    def block(self, holding):
        """The first block of code with this text in it."""
        found = [it for it in self.blocks() if holding in it]
        assert found, f"{self.name} has no block with {holding!r}"
        return found[0]

    def links(self):
        """The targets of its links and images, except those on the web."""
        targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", self.prose))
        return [it for it in targets if not re.match(r"\w+:", it)]

    def anchors(self):
        """Those that GitHub gives its headings."""
        headings = re.findall(r"^#+ (.+)", self.prose.lower(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", it).replace(" ", "-") for it in headings}


def all_pages():
    paths = sorted(path for it in PATTERNS for path in ROOT.glob(it))
    return [Page(path.relative_to(ROOT)) for path in paths]

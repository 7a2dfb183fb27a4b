"""What the docs say that can be checked by reading. Other tests run their commands."""

import re

import pytest
from conftest import ROOT, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchors(page):
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)$", page.read_text(), re.M)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (path, anchor)


def test_every_metric_is_listed():
    listed = re.findall(r"`(\w+)`", (ROOT / "docs/reports.md").read_text().partition("| About")[2])
    declared = re.findall(r"optional uint32 (\w+)",
                          (ROOT / "proto/lanewise/v1/metrics.proto").read_text())
    assert sorted(listed) == sorted(declared)


def test_every_command_is_mentioned():
    commands = re.findall(r"^  ([a-z]+)  ", run("--help").stdout, re.M)
    text = "".join(page.read_text() for page in PAGES)
    assert "analyze" in commands
    assert [name for name in commands if not re.search(rf"(lanewise |`){name}\b", text)] == []

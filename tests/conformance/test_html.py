"""The HTML report, driven in headless Chromium."""

import html
import json
import os
import re
import subprocess

from thalovant_conformance.judging.verdict import Gap

HOSTILE = '</script><img src=x onerror="document.title=\'run\'"> " & <!--'
DRIVER = """<!doctype html><iframe src="report.html" width="1200" height="800"></iframe><pre></pre>
<script>onload = () => {
  const page = frames[0].document, one = (selector) => page.querySelector(selector), seen = {};
  const rows = (id, value) => {
    one("#filters").reset();
    one(id)[value === true ? "checked" : "value"] = value;
    one(id).dispatchEvent(new Event("input", { bubbles: true }));
    return visible();
  };
  const visible = () => [...page.querySelectorAll("#matrix tbody tr")]
    .filter((row) => row.offsetHeight).map((row) => row.dataset.id);
  const open = (selector) => {
    one(selector).click();
    const text = one("dialog").open ? one("dialog").innerText : "";
    one("dialog").close();
    return text;
  };
  seen.count = one("#shown").textContent;
  seen.cells = [...page.querySelectorAll("[data-id='A-1/1/bravo'] td")].map((c) => c.innerText);
  seen.clause = open("[data-id='A-1/1/bravo'] button");
  seen.mixed = open("#mixed button");
  seen.search = rows("#search", "ONERROR bravo");
  seen.red = rows("#status", "fail error gap-closed");
  seen.differ = rows("#differ", true);
  seen.should = rows("#level", "SHOULD");
  one("a[data-spec='B-1']").click();
  seen.spec = visible();
  seen.injected = page.images.length;
  seen.title = page.title;
  seen.fetched = frames[0].performance.getEntriesByType("resource").length;
  document.querySelector("pre").textContent = JSON.stringify(seen);
};</script>"""


def test_the_page_filters_opens_cells_and_keeps_text_as_text(project, chromium, tmp_path):
    gap = Gap("ovos-core", f"reason {HOSTILE}", ("A-1/1/bravo",))
    one = project.report({"alfa": "passed", "bravo": ("failed", f"seen {HOSTILE}")}, [gap])
    outcomes = {"alfa": "passed", "bravo": "passed", "echo": "error"}
    two = project.report(outcomes, name=f"two {HOSTILE}", to="two.json")
    cell = {
        "skill": HOSTILE,
        "core": "b",
        "checks": {"stop": {"status": "fail", "reason": HOSTILE}},
    }
    grid = project.write("grid.json", json.dumps({"schema": 1, "complete": True, "mixed": [cell]}))
    assert project.cli("report", one, two, grid, "--html", project.root / "report.html").code == 0

    dom = subprocess.run(
        [*chromium, "--dump-dom", project.write("driver.html", DRIVER).as_uri()],
        env=os.environ | {"HOME": str(tmp_path)},
        capture_output=True,
        encoding="utf-8",
        timeout=240,
        check=True,
    ).stdout

    seen = json.loads(html.unescape(re.search("<pre>(.*?)</pre>", dom, re.DOTALL)[1]))
    for text in (
        "It does bravo.",
        f"reason {HOSTILE}",
        f"trace of seen {HOSTILE}",
        "thalovant-conformance run --clause A-1/1/bravo",
    ):
        assert text in seen["clause"]
    assert seen["mixed"].count(HOSTILE) == 2
    assert (seen["count"], seen["cells"]) == ("18 of 18 clauses", ["△ xfail", "✓ green"])
    assert (seen["search"], seen["red"]) == (["A-1/1/bravo"], ["A-1/1/echo"])
    assert seen["differ"] == ["A-1/1/bravo", "A-1/1/echo"]
    assert (seen["should"], seen["spec"]) == (["A-1/3/advised"], ["B-1/1/one", "B-1/1/two"])
    assert (seen["injected"], seen["fetched"], seen["title"]) == (0, 0, "OVOS conformance")


def test_the_mixed_grid_makes_a_page_by_itself(project):
    cell = {"skill": "a", "core": "b", "checks": {"stop": {"status": "green", "reason": None}}}
    grid = project.write("grid.json", json.dumps({"schema": 1, "complete": True, "mixed": [cell]}))

    project.cli("report", grid, "--html", project.root / "report.html")

    assert "✓ green</button>" in (project.root / "report.html").read_text(encoding="utf-8")

"""The HTML report, driven in headless Chromium."""

import json
import shlex
from pathlib import Path

import pytest

from thalovant_conformance.judging import catalogue
from thalovant_conformance.judging.labels import Labels
from thalovant_conformance.judging.verdict import Gap
from thalovant_conformance.report import files, page

STORED = Path(__file__).with_name("stored")
HOSTILE = '</script><img src=x onerror="document.title=\'run\'"> " & <!--'
PLACED = Labels("user", "It keeps talking.", ("ovos_core/stop.py::match",), model_labelled=True)
CONTRAST = """(() => {
  const canvas = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
  const light = (colours) => {
    for (const colour of colours) { canvas.fillStyle = colour; canvas.fillRect(0, 0, 1, 1); }
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((v) => v / 255)
      .map((v) => (v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const under = (one) =>
    one ? [...under(one.parentElement), getComputedStyle(one).backgroundColor] : ["#fff"];
  return [...document.querySelectorAll("body :not(svg, svg *)")]
    .filter((one) => one.checkVisibility())
    .filter((one) => [...one.childNodes].some((node) => node.nodeType === 3 && node.data.trim()))
    .map((one) => {
      const [back, ink] = [light(under(one)), light([...under(one), getComputedStyle(one).color])];
      return [Math.max(back / ink, ink / back), one.textContent];
    });
})()"""


class Page:
    """What a reader does with it. Clauses go by their slugs."""

    def __init__(self, browser, project):
        self.browser, self._project = browser, project
        self.path = project.root / "report.html"

    def open(self, *runs, width=1200, address=""):
        assert self._project.cli("report", *runs, "--html", self.path).err == ""
        self.browser.open(self.path, width, address)

    def of(self, selector, script):
        return self.browser.value(f"document.querySelector({json.dumps(selector)}){script}")

    def texts(self, selector):
        return [" ".join(text.split()) for text in self.browser.texts(selector)]

    def click(self, selector):
        self.of(selector, ".click()")

    def choose(self, **values):
        for control, value in values.items():
            self.of(f"#{control}", f".value = {json.dumps(value)}")
            self.of(f"#{control}", ".dispatchEvent(new Event('input', { bubbles: true }))")
        return self.rows

    def back(self):
        self.browser.value(
            "new Promise((done) => { addEventListener('popstate', () => done()); history.back() })"
        )

    @property
    def rows(self):
        return [name.rpartition("/")[2] for name in self.texts("#matrix tbody code")]

    @property
    def dialog(self):
        return self.of("dialog[open]", "?.innerText") or ""

    @property
    def address(self):
        return self.browser.value("location.hash")


def row(slug):
    return f"#matrix [data-id='A-1/1/{slug}']"


def edited(path, change):
    document = json.loads(path.read_text())
    change(document)
    path.write_text(json.dumps(document))
    return path


def grid(project, skill="new", **checks):
    checks = {name: {"status": s, "reason": reason} for name, (s, reason) in checks.items()}
    cells = [{"skill": skill, "core": "old", "checks": checks}]
    return project.write("grid.json", json.dumps({"schema": 1, "complete": True, "mixed": cells}))


@pytest.fixture
def reader(browser, project):
    return Page(browser, project)


@pytest.fixture
def stacks(project):
    """`bravo` and `charlie` hold on old and not on new, but old skips charlie's failing case."""
    new = project.report(
        {
            "alfa": "passed",
            "bravo": ("failed", "no pong"),
            "charlie[adapt]": "passed",
            "charlie[m2v]": "failed",
            "delta": "passed",
            "echo[adapt]": "failed",
            "echo[m2v]": "skipped",
        },
        [
            Gap("ovos-core", "Sends no pong.", ("A-1/1/bravo",), labels=PLACED),
            Gap("ovos-core-extras", "Unlike ovos-core.", ("A-1/1/charlie", "A-1/1/echo")),
            Gap("ovos-core", "Its case is skipped here.", ("A-1/1/echo",), ("m2v",)),
        ],
        name="new",
        ledgers=["gaps/new.toml"],
    )
    old = project.report(
        {
            "alfa": "passed",
            "bravo": "passed",
            "charlie[adapt]": "passed",
            "charlie[m2v]": "skipped",
            "delta": "failed",
            "echo[adapt]": "skipped",
        },
        [Gap("ovos-core", "Forgets.", ("A-1/1/delta",))],
        name="old",
    )
    edited(new, lambda run: run["stack"].update(packages={"ovos-core": "3.0"}))
    edited(old, lambda run: run["stack"].update(packages={"ovos-core": "2.0"}))
    return new, old


@pytest.fixture
def everything(project, stacks):
    """Good, red, partial and mixed-version runs, with long words in them."""
    long = "long" * 40
    outcomes = {"alfa": ("failed", long), "bravo": "error", "delta": "passed"}
    red = project.report(outcomes, [Gap("ovos-core", "Was.", ("A-1/1/delta",))], name="red")
    partial = project.report({"alfa": "passed", "bravo": "not-run"}, name=long[:60], to="part.json")
    checks = {f"check-{n}": ("xfail", long) for n in range(7)}
    broken = edited(red, lambda run: run.update(problems=[long]))
    return *stacks, broken, partial, grid(project, stop=("fail", "Goes on."), **checks)


def test_each_card_has_a_verdict(reader, project, everything):
    broken = project.report({"alfa": "passed"}, name="broken")
    edited(broken, lambda run: run.update(problems=["the install is broken"]))
    engine = project.report({"alfa": "passed"}, name="trial", engine="adapt")
    skipped = project.report({"alfa": "skipped"}, name="void")
    gap = Gap("ovos-core", "Was.", ("A-1/1/alfa",))
    fixed = project.report({"alfa": "passed"}, [gap], name="fixed")
    idle = project.report({"alfa": "skipped"}, name="idle")
    gated = [edited(path, lambda run: run["mode"].update(gate=True)) for path in (fixed, idle)]

    reader.open(*everything, broken, engine, skipped, *gated)

    assert dict(zip(reader.texts(".cards h2"), reader.texts(".verdict"), strict=True)) == {
        "new": "PASS only known gaps fail",
        "old": "PASS only known gaps fail",
        "red": "FAIL 3 red clauses",
        "broken": "FAIL a broken run",
        "long" * 15: "PARTIAL nothing fails; some clauses did not run",
        "trial (engine adapt)": "PARTIAL nothing fails; one engine only",
        "void": "PARTIAL no MUST clause was judged",
        "fixed": "PASS by the gate; 1 red clause",
        "idle": "FAIL by the gate; tests that should have run were skipped",
    }
    reader.click(".verdict a[href*='stack=red']")
    assert reader.rows == ["alfa", "bravo", "delta"]


def test_the_weakest_specs_are_told_from_the_absent_ones_and_sort_first(reader, project):
    specs = {
        "ABSENT": ["xfail", "skip-guarded", "skip-guarded"],
        "FAIR": ["green", "green", "xfail", "skip-guarded"],
        "NEW": ["untested"],
        "SOUND": ["green"],
        "WEAK": ["green", "xfail", "fail", "xfail"],
    }
    clauses = {
        f"{spec}/1/{status}{n}": {"level": "MUST", "status": status}
        for spec, statuses in specs.items()
        for n, status in enumerate(statuses)
    }
    run = edited(project.report({}), lambda run: run.update(specs={}, clauses=clauses))

    reader.open(run)

    assert reader.texts(".weakest li") == ["WEAK 1 of 4 hold", "FAIR 2 of 3 hold"]
    assert reader.texts(".absent") == ["ABSENT"]
    reader.click("[data-sort='one']")
    assert reader.texts(".share") == [
        *("25% of 4 judged", "66% of 3 judged", "100% of 1 judged", "mostly absent", "not judged")
    ]
    reader.click("[data-sort='one']")
    reader.browser.reload()
    assert reader.texts("#summary tbody th > a") == ["SOUND", "FAIR", "WEAK", "ABSENT", "NEW"]
    reader.click("[data-sort='']")
    assert reader.texts("#summary tbody th > a") == list(specs)
    reader.click(".weakest a")
    assert reader.rows == ["xfail1", "fail2", "xfail3"]


def test_every_colour_is_in_a_legend_and_each_status_has_one_wording(reader, everything):
    reader.open(*everything)

    def looks(selector):
        found = f"[...document.querySelectorAll('{selector}')]"
        return reader.browser.value(f"{found}.map((one) => getComputedStyle(one).background)")

    assert sorted(looks(".key i")) == sorted(set(looks(":is(article, td) .bar i")))
    assert set(looks("td .pill")) <= set(looks("footer .pill"))
    assert set(reader.texts("td .pill")) <= set(reader.texts("footer .pill"))
    assert reader.texts(f"{row('bravo')} .xfail") == ["△ known gap"]
    assert "△ known gap (xfail)" in reader.texts(".key li")
    assert "△ known gap xfail" in reader.texts("footer dt")
    assert reader.of("#status [value=xfail]", ".textContent") == "known gap (xfail)"


def test_the_address_holds_the_view_through_reload_and_back(reader, stacks):
    reader.open(*stacks)
    everything = reader.rows
    reader.choose(status="xfail", stack="new")
    for typed in ("p", "po", "pong"):
        reader.choose(search=typed)
    reader.click(f"{row('bravo')} button")

    assert reader.address == "#status=xfail&stack=new&search=pong&clause=A-1/1/bravo&on=new"
    reader.browser.reload()
    assert "known gap (xfail) on new" in reader.dialog
    assert (reader.rows, reader.of("#search", ".value")) == (["bravo"], "pong")
    reader.back()
    assert (reader.dialog, reader.rows) == ("", ["bravo"])
    reader.back()
    assert reader.rows == ["bravo", "charlie", "echo"]
    reader.click("#clear")
    assert (reader.rows, reader.address) == (everything, "")


def test_a_link_opens_its_clause_on_its_stack_and_escape_closes_it(reader, stacks):
    reader.open(*stacks, address="#clause=A-1/1/delta&on=old")

    assert "Forgets." in reader.dialog
    reader.click("dialog .stacks a")
    assert "holds (green) on new" in reader.dialog
    reader.browser.press("Escape")
    assert (reader.dialog, reader.address) == ("", "")


def test_a_link_to_what_the_page_lacks_says_so(reader, stacks):
    reader.open(*stacks, address="#stack=gone&spec=B-1&clause=constructor")

    assert reader.texts("#notice") == [
        "The link names what this page does not have: gone, constructor"
    ]
    assert (reader.rows, reader.dialog) == (["one", "two"], "")


def test_a_clause_opens_by_its_id_and_links_to_its_spec_at_the_commit_of_the_run(
    browser, project, reader
):
    stop = catalogue.load().specs["STOP-1"]
    run = edited(
        project.report({}),
        lambda run: run.update(
            specs={"STOP-1": {"title": "Stop", "commit": "c0ffee"}},
            clauses={"STOP-1/4.1/declines": {"level": "MUST", "status": "untested"}},
        ),
    )
    reader.path.write_text(page.html(files.read_matrix([run]), catalogue.load()), "utf-8")
    browser.open(reader.path)

    reader.click("#matrix code")

    url = f"https://github.com/OpenVoiceOS/architecture/blob/c0ffee/{stop.path}"
    assert "Read STOP-1" in reader.dialog
    assert reader.of("dialog a", ".href") == reader.of("#summary small a", ".href") == url


def test_the_component_filter_is_exact_and_respects_the_stack(reader, stacks):
    reader.open(*stacks)

    assert reader.choose(component="ovos-core") == ["bravo", "delta"]
    assert reader.choose(stack="new") == ["bravo"]
    assert reader.texts(f"{row('bravo')} .blamed") == ["At fault: ovos-core"]
    assert reader.choose(component="", search="forgets") == []
    assert reader.choose(search="", impact="user") == ["bravo"]
    reader.click(f"{row('bravo')} a")
    for text in ("a user would notice: It keeps talking.", PLACED.where[0], "model-labelled"):
        assert text in reader.dialog


def test_a_comparison_sets_apart_what_only_a_skipped_case_makes_differ(reader, stacks):
    reader.open(*stacks)

    assert reader.texts(f"{row('charlie')} td") == ["△ known gap", "✓ holds1 of 2 ran"]
    assert reader.texts(f"{row('alfa')} td") == ["✓ holds", "✓ holds"]
    assert reader.choose(holds="old", fails="new") == ["bravo"]
    assert reader.texts("#untried + span") == ["also the 1 whose failing case did not run on old"]
    reader.click("#untried")
    assert reader.rows == ["bravo", "charlie"]
    assert reader.choose(holds="new", fails="old") == ["delta"]
    reader.click("#clear")
    reader.click("#differ")
    assert reader.rows == ["bravo", "charlie", "delta", "echo"]


def test_each_filter_works_by_itself(reader, stacks):
    reader.open(*stacks)

    assert reader.texts("#shown") == ["18 of 18 clauses"]
    assert reader.choose(stack="old") == ["alfa", "bravo", "charlie", "delta"]
    assert reader.texts("#shown") == ["4 of 18 clauses: those judged on old"]
    assert reader.texts("#matrix thead th") == ["Clause", "old"]
    assert reader.choose(status="skip-guarded") == ["echo"]
    assert reader.choose(stack="", status="", level="SHOULD") == ["advised"]
    assert reader.choose(level="", search="TEST_charlie[m2v]") == ["charlie"]
    reader.click("#summary a[href='#spec=B-1']")
    assert reader.rows == ["one", "two"]


def test_the_command_names_its_stack_and_is_copied_by_keyboard(reader, stacks):
    browser = reader.browser
    reader.open(*stacks, address="#search=bravo")
    reader.of("#clear", ".focus()")

    for text in ("△ known gap", "Copy"):
        browser.tab_to(text)
        browser.press("Enter")

    assert "It needs the stack new, with ovos-core 3.0." in reader.dialog
    browser.call("Browser.grantPermissions", permissions=["clipboardReadWrite"])
    assert shlex.split(browser.value("navigator.clipboard.readText()")) == [
        *("thalovant-conformance", "run", "--clause", "A-1/1/bravo", "--show-gaps"),
        *("--stack", "new"),
    ]
    browser.call("Browser.resetPermissions")


def test_with_no_clipboard_the_command_is_selected(reader, stacks):
    reader.open(*stacks, address="#clause=A-1/1/alfa&on=old")
    reader.browser.value("delete Navigator.prototype.clipboard")

    reader.click(".command button")

    selected = reader.browser.value("`${getSelection()}`")
    assert selected.strip() == "thalovant-conformance run --clause A-1/1/alfa"


@pytest.mark.parametrize("width", [390, 800, 1300])
def test_nothing_scrolls_sideways_and_the_header_stays(reader, everything, width):
    reader.open(*everything, width=width)
    beyond = f"""[...document.querySelectorAll("main *, dialog[open] *")]
      .filter((one) => one.getBoundingClientRect().right > {width}
        || one.scrollWidth > one.clientWidth + 1 && one.clientWidth)
      .map((one) => one.outerHTML.slice(0, 80))"""

    assert reader.browser.value(beyond) == []
    assert reader.of("html", ".scrollWidth") <= width
    reader.of(row("delta"), ".scrollIntoView()")
    assert reader.of("#matrix", ".getBoundingClientRect().top") < -100
    assert reader.of("#matrix thead", ".getBoundingClientRect().top") == 0
    left = ".getBoundingClientRect().left"
    assert reader.of("#matrix thead th:last-child", left) == reader.of(
        f"{row('delta')} td:last-child", left
    )
    reader.click(f"{row('alfa')} .fail")
    assert "longlong" in reader.dialog
    assert reader.browser.value(beyond) == []


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_has_a_contrast_of_four_and_a_half(reader, everything, scheme):
    features = [{"name": "prefers-color-scheme", "value": scheme}]
    reader.browser.call("Emulation.setEmulatedMedia", features=features)
    reader.open(*everything, address="#clause=A-1/1/bravo&on=new")

    ratios = reader.browser.value(CONTRAST)

    assert "✓ holds" in [text for _, text in ratios]
    assert [(ratio, text) for ratio, text in ratios if ratio < 4.5] == []


def test_a_card_has_the_date_and_version_of_its_run(reader, project):
    stamp = {"started": "2026-09-01T23:30:00-02:00", "harness": "7.1"}

    reader.open(edited(project.report({"alfa": "passed"}), lambda run: run.update(stamp)))

    assert reader.texts(".run") == ["Run on 2026-09-02 01:30 UTC, by version 7.1"]


def test_a_stored_report_of_another_catalogue_stands_beside_a_new_one(reader, stacks):
    reader.open(STORED / "run-1.json", stacks[0])

    assert reader.texts(".run")[1] == "The report has no date"
    assert reader.texts(f"{row('bravo')} td") == ["△ known gap", "not in its catalogue"]
    assert reader.choose(holds="new", fails="mine") == []
    reader.click("#untried")
    assert reader.rows == ["alfa"]
    reader.click("#clear")
    reader.click("#differ")
    assert reader.rows == ["alfa"]
    reader.click(f"{row('bravo')} a")
    assert "known gap (xfail) on new" in reader.dialog


@pytest.mark.parametrize("name", ["run-1.json", "run-1-ways.json"])
def test_a_stored_report_makes_a_page(reader, name):
    reader.open(STORED / name, address="#clause=A-1/1/alfa&component=ovos-core")

    assert (reader.texts(".verdict"), reader.rows) == (["PASS only known gaps fail"], ["alfa"])
    for text in ("Sends no pong.", "--gaps ledger-", "with ovos-core 2.1.1", "1 ping"):
        assert text in reader.dialog


def test_the_mixed_grid_makes_a_page_by_itself_and_its_cells_have_addresses(reader, project):
    reader.open(grid(project, boot=("green", None), stop=("fail", "Goes on.")))

    assert reader.texts("#mixed button") == ["✓ holds", "✗ fails"]
    reader.click("#mixed .fail")
    reader.browser.reload()
    assert "stop: skill of new, core of old" in reader.dialog
    assert "Goes on." in reader.dialog


def test_text_stays_text_and_nothing_is_fetched(reader, project):
    gap = Gap(HOSTILE, f"reason {HOSTILE}", ("A-1/1/bravo",), labels=Labels("user", HOSTILE))
    outcomes = {"alfa": "passed", "bravo": ("failed", f"seen {HOSTILE}")}
    run = project.report(outcomes, [gap], name=f"é+ {HOSTILE}", to="run.json")
    reader.open(run, grid(project, HOSTILE, stop=("fail", HOSTILE)))

    reader.click(".weakest a")
    reader.choose(component=HOSTILE)
    reader.click(f"{row('bravo')} button")
    reader.browser.reload()

    assert (reader.rows, reader.texts("#notice")) == (["bravo"], [])
    for text in ("It does bravo.", f"reason {HOSTILE}", f"trace of seen {HOSTILE}"):
        assert text in reader.dialog
    reader.click("#close")
    reader.click("#mixed button")
    assert reader.dialog.count(HOSTILE) == 2
    fetched = "performance.getEntriesByType('resource').length"
    seen = reader.browser.value(f"[document.images.length, {fetched}, document.title]")
    assert seen == [0, 0, "OVOS conformance"]

"""`jvmjit-tool report`, and its page in a browser."""

import json
import re
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import pytest
from jvm import Jvm, Outcome
from playwright.sync_api import Locator, Page, expect, sync_playwright
from tool import COMMAND, tool

from jvmjit.tools.report.event_log import read_log

MARKUP = "</script><img src=x onerror=alert(1)>"
HOSTILE_CLASS = "<img src=x onerror=alert(2)>"
PLACEHOLDER = "P" * len(HOSTILE_CLASS)
SOURCE = f"""public class Shop {{
    static Object kept;

    static long total(int[] prices, int[] order) {{
        long sum = 0;
        for (int i = 0; i < order.length; i++) {{
            sum += {PLACEHOLDER}.tax(prices[order[i]], i | 1); // {MARKUP} é
        }}
        kept = new int[] {{(int) sum}};
        return sum;
    }}

    static void work() {{
        int[] prices = new int[500], order = new int[500];
        java.util.Arrays.fill(prices, 1 << 30);
        for (int i = 0; i < 3000; i++) total(prices, order);
        for (long end = System.nanoTime() + 1_000_000_000; System.nanoTime() < end; )
            for (int i = 0; i < 100; i++) total(prices, order);
    }}

    public static void main(String[] args) throws Exception {{
        if (args[0].equals("throw")) throw new IllegalStateException("no stock");
        Thread thread = new Thread(args[0]) {{
            public void run() {{ work(); }}
        }};
        thread.start();
        thread.join();
        System.gc();
        System.out.println("sold");
        System.exit(3);
    }}
}}

class {PLACEHOLDER} {{
    static int tax(int price, int rate) {{
        return price / rate / rate % rate;
    }}
}}
"""


class Report(NamedTuple):
    outcome: Outcome
    path: Path


@pytest.fixture(scope="module")
def command(jvmjit: Jvm) -> Jvm:
    return Jvm([*COMMAND, "report"], jvmjit.cache)


@pytest.fixture(scope="module")
def classes(compile_java: Callable[..., Path]) -> Path:
    folder = compile_java({"Shop": SOURCE.replace("\n", "\r\n")})
    for path in list(folder.iterdir()):
        data = path.read_bytes().replace(PLACEHOLDER.encode(), HOSTILE_CLASS.encode())
        path.unlink()
        path.with_name(path.name.replace(PLACEHOLDER, HOSTILE_CLASS)).write_bytes(data)
    return folder


@pytest.fixture(scope="module")
def report(command: Jvm, classes: Path) -> Report:
    path = classes.parent / "le résumé.html"
    options = "-o", path, "--top=4", "--method=Shop.total", "--method=Shop.absent"
    return Report(command.run(*options, "--", "-Xbatch", "-cp", classes, "Shop", MARKUP), path)


@pytest.fixture(scope="module")
def browser_page() -> Iterator[Page]:
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])
        yield browser.new_page(viewport={"width": 1600, "height": 1000})
        browser.close()


@pytest.fixture
def page(browser_page: Page, report: Report) -> Iterator[Page]:
    """Whatever a test does, the page must not fail, run the program's text, or fetch anything."""
    mishaps: list[object] = []

    def note(event: object) -> None:
        mishaps.append(event)

    browser_page.goto(report.path.as_uri())
    kinds = "pageerror", "console", "dialog", "request"
    for kind in kinds:
        browser_page.on(kind, note)
    browser_page.wait_for_selector("#code[data-listing]")
    yield browser_page
    for kind in kinds:
        browser_page.remove_listener(kind, note)
    assert not mishaps and not browser_page.locator("img").count()


def rows(page: Page, pane: str, selector: str = ".row") -> Locator:
    return page.locator(f'[data-pane="{pane}"] {selector}')


def test_the_program_keeps_its_output_and_status(report: Report) -> None:
    status, stdout, stderr = report.outcome
    assert (status, stdout) == (3, "sold\n"), stderr
    assert "no compiled code of Shop.absent ran" in stderr
    assert str(report.path) in stderr and "Traceback" not in stderr


def test_time_in_an_inlined_method_is_its_own(report: Report) -> None:
    assert re.search(f"optimized +{re.escape(HOSTILE_CLASS)}.tax", report.outcome.stderr)


def test_the_programs_text_stays_text(page: Page, report: Report) -> None:
    assert "<img" not in report.path.read_text()
    expect(page.locator("header code")).to_contain_text(MARKUP)
    expect(page.locator("#thread")).to_contain_text(MARKUP)
    expect(page.locator("#hot")).to_contain_text(f"{HOSTILE_CLASS}.tax")
    expect(rows(page, "Source").filter(has_text=f"// {MARKUP} é").first).to_be_attached()


def test_lines_are_linked_in_both_directions(page: Page) -> None:
    rows(page, "Source").filter(has_text="price / rate").click()
    for pane, word in {
        "Bytecode": "idiv",
        "SSA": "div",
        "LLVM IR": "div",
        "Assembly": "div",
    }.items():
        expect(rows(page, pane, ".linked").filter(has_text=word).first).to_be_attached()
    expect(page.locator("#graph .linked").first).to_be_attached()
    rows(page, "Source").filter(has_text="kept = new").first.click()
    expect(rows(page, "Assembly", ".linked").filter(has_text="div")).to_have_count(0)
    rows(page, "Bytecode").filter(has_text="invokestatic").filter(has_text="tax").first.click()
    rows(page, "Assembly", ".linked").filter(has_text="div").first.click()
    expect(rows(page, "Source", ".linked").filter(has_text="price / rate")).to_have_count(1)
    expect(rows(page, "Source", ".linked").filter(has_text="sum +=")).to_have_count(1)


def test_the_compiler_gives_its_reasons(page: Page) -> None:
    expect(page.locator("#inlining")).to_contain_text(f"{HOSTILE_CLASS}.tax inlined: ")
    for words in "not vectorised: ", "range check kept: ", "int[] escapes: ":
        expect(page.locator("#remarks")).to_contain_text(words)
    page.locator("#remarks .entry", has_text="escapes").first.click()
    expect(rows(page, "Source", ".linked").filter(has_text="kept = new")).to_have_count(1)
    page.get_by_label("Raw LLVM IR").check()
    expect(rows(page, "Raw LLVM IR").first).to_be_visible()


def test_a_span_and_a_thread_narrow_the_profile(page: Page) -> None:
    everything = page.locator("#sample-count").inner_text()
    box = page.locator("#timeline").bounding_box()
    assert box
    page.mouse.move(box["x"] + 130, box["y"] + 20)
    page.mouse.down()
    page.mouse.move(box["x"] + 140, box["y"] + 20)
    page.mouse.up()
    expect(page.locator("#hot")).not_to_contain_text(".tax")
    page.get_by_text("Whole run").click()
    expect(page.locator("#sample-count")).to_have_text(everything)
    page.locator("#thread").select_option(
        page.locator("#thread option", has_text=MARKUP).get_attribute("value")
    )
    expect(page.locator("#hot")).not_to_contain_text("Shop.main")
    page.locator("#flames").click(position={"x": 5, "y": 27})
    expect(page.locator("#method-name")).to_have_text("Shop$1.run")
    page.locator("#flames").hover(position={"x": 5, "y": 45})
    expect(page.locator("#tip")).to_contain_text("Shop.work()V")


def test_searching_and_the_list_of_events(page: Page) -> None:
    page.locator("#search").fill("shop.TOTAL")
    expect(page.locator("#hot tr")).to_have_count(1)
    expect(page.locator("#events")).to_contain_text("Shop.total (optimized)")
    page.locator("#search").fill("full:")
    expect(page.locator("#events")).to_contain_text("collections")


def test_a_program_that_fails_gets_a_report(command: Jvm, classes: Path, tmp_path: Path) -> None:
    outcome = command.run("--top=0", "--", "-cp", classes, "Shop", "throw", cwd=tmp_path)
    assert outcome.status == 1 and "IllegalStateException: no stock" in outcome.stderr
    assert "<dd>1</dd><dt>exit status" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "name the program after --"),
        ("-o /no/such/page.html -- Main", "cannot write /no/such/page.html"),
        ("--method nothing -- Main", "'nothing' is not a method"),
        ("--top -1 -- Main", "--top takes"),
        ("-- -Xnonsense Main", "the program did not start"),
    ],
)
def test_bad_input(words: str, message: str, tmp_path: Path) -> None:
    page = tmp_path / "page.html"
    assert message in tool("report", "-o", page, *words.split(), status=1).stderr
    assert not page.exists()


def test_a_long_log_that_was_cut_off_is_thinned(tmp_path: Path) -> None:
    lines = []
    for number in range(1, 60_001):
        common = {"time": number / 1000, "thread": 1}
        lines.append({"event": "frame", **common, "id": number + 1, "caller": 1})
        lines.append({"event": "sample", **common, "frame": number + 1})
    root = {"event": "frame", "time": 0, "id": 1}
    path = tmp_path / "log"
    path.write_text("\n".join(map(json.dumps, [root, *lines])) + '\n{"event": "sam')
    log = read_log(path)
    samples = log.events["sample"]
    assert (log.counts["sample"], len(samples), len(log.frames)) == (60_000, 30_000, 30_001)
    assert samples[0]["time"] < 0.01 and samples[-1]["time"] > 59.99
    assert [frame["id"] for frame in log.stack(samples[0])] == [samples[0]["frame"], 1]

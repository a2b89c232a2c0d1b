"""The page in Chromium."""

import itertools
import shutil
from datetime import UTC, timedelta

import pytest
from playwright.sync_api import expect, sync_playwright

from support.reports import MARKUP, NOW, OWNERS

pytestmark = pytest.mark.slow

CONTRAST = """elements => {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
  const luminance = (colors) => {
    for (const color of colors) { canvas.fillStyle = color; canvas.fillRect(0, 0, 1, 1); }
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((c) => ((c / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  return elements.map((element) => {
    const behind = [];
    for (let each = element; each; each = each.parentElement) behind.unshift(getComputedStyle(each).backgroundColor);
    const pair = [luminance(behind), luminance([getComputedStyle(element).color])];
    return Math.max(...pair) / Math.min(...pair);
  });
}"""


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "These tests need `chromium` on the PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


def _written(project):
    project.prata("report")
    return project.root / "report.html"


@pytest.fixture(scope="module")
def small_file(loaded):
    return _written(loaded)


@pytest.fixture(scope="module")
def large_file(large):
    return _written(large)


@pytest.fixture
def visit(browser):
    """Every visit also shows that the page asks for no other file, and that its policy refuses none of its parts."""
    troubles = []

    def open_page(file, width=1280, at=NOW, **options):
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True, **options)
        page.clock.set_fixed_time(at.replace(tzinfo=UTC))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda found: troubles.append(str(found)))
        page.on("request", lambda request: request.url == file.as_uri() or troubles.append(request.url))
        page.goto(file.as_uri())
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert troubles == []


def shown(page):
    return page.locator(".table:visible > summary .name b").all_text_contents()


def body(page, name):
    return page.locator(f'[id="{name}"]')


def test_markup_is_shown_as_text(visit, small_file):
    page = visit(small_file)
    page.get_by_role("button", name="Open all").click()
    expect(body(page, "fin.pedidos").locator(".description")).to_have_text(f"Emissão {MARKUP}")
    assert page.locator("img").count() == 0


def test_the_policy_stops_a_script_that_is_not_the_pages_own(browser, small_file, tmp_path):
    changed = tmp_path / "changed.html"
    intruder = b"<script>document.title = 'ran'</script></main>"
    changed.write_bytes(small_file.read_bytes().replace(b"</main>", intruder))
    with browser.new_page(offline=True) as page:
        page.goto(changed.as_uri())
        assert page.title().endswith("need attention")


def test_it_works_without_javascript(visit, small_file):
    page = visit(small_file, java_script_enabled=False)
    expect(page.locator("#search")).to_be_hidden()
    page.locator("#attention a", has_text="main.resumo").click()
    expect(body(page, "main.resumo")).to_be_visible()
    page.get_by_label("Owner", exact=True).select_option(label="Auditoria")
    assert shown(page) == ["fin.clientes"]
    page.get_by_label("Owner", exact=True).select_option(label="All owners")
    page.get_by_role("radio", name="Healthy").check()
    assert shown(page) == ["fin.pedidos"]


def test_it_works_with_a_keyboard(visit, small_file):
    page = visit(small_file)
    page.keyboard.press("/")
    page.keyboard.type("EMISSAO valor")
    assert shown(page) == ["fin.pedidos"]
    for key in ("Enter", "Tab", "ArrowRight"):
        page.keyboard.press(key)
    expect(page.get_by_text("No table matches.")).to_be_visible()
    for key in ("ArrowLeft", "Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(body(page, "fin.pedidos")).to_be_visible()


def test_a_link_reaches_a_table_that_a_filter_hides(visit, small_file):
    page = visit(small_file)
    for _ in range(2):
        page.get_by_role("radio", name="Healthy").check()
        page.locator("#attention a", has_text="main.resumo").click()
        expect(body(page, "main.resumo")).to_be_in_viewport()


@pytest.mark.parametrize("width", [320, 390, 800, 1130])
def test_nothing_spills_out_of_the_screen(visit, small_file, width):
    page = visit(small_file, width)
    page.get_by_role("button", name="Open all").click()
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator(".heads").is_visible() == (width > 1120)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_has_enough_contrast(visit, small_file, scheme):
    page = visit(small_file, color_scheme=scheme)
    page.get_by_role("button", name="Open all").click()
    texts = page.locator("h1, a, b, small, code, label, td, th, .badge, .quiet, .totals span")
    assert min(texts.evaluate_all(CONTRAST)) >= 4.5


def test_print_unfolds_what_needs_attention(visit, small_file):
    page = visit(small_file)
    page.emulate_media(media="print")
    unfolded = page.locator(".body").evaluate_all("all => all.filter(e => e.checkVisibility()).map(e => e.id)")
    assert unfolded == ["fin.clientes", "main.resumo"]
    expect(page.locator("#filters")).to_be_hidden()


def test_an_old_page_says_so(visit, small_file):
    expect(visit(small_file, at=NOW + timedelta(hours=23)).locator("#old")).to_be_hidden()
    expect(visit(small_file, at=NOW + timedelta(hours=25)).locator("#old")).to_be_visible()


def test_no_verdict_is_told_by_colour_alone(visit, large_file):
    looks = (
        visit(large_file)
        .locator("summary .badge")
        .evaluate_all("all => all.map(badge => [badge.textContent, badge.querySelector('svg').innerHTML])")
    )
    labels, shapes = map(set, zip(*looks, strict=True))
    assert labels == {"Incidents", "Not current", "Unwatched", "Healthy", "Bronze only"}
    assert len(shapes) == len(labels)


def test_a_table_is_found_among_two_hundred_with_a_year_of_history(visit, large_file):
    assert large_file.stat().st_size < 6_000_000
    page = visit(large_file)
    page.locator('#filters [value="incidents"]').check()
    page.locator("#filters select").select_option(label="Team 3")
    assert set(shown(page)) == {f"big.t{n}" for n in range(200) if n % 10 == 3 and n % OWNERS == 3}
    page.locator("#search").fill("t143")
    expect(page.locator("#shown")).to_have_text("1 of 204")
    page.locator(".table:visible > summary").click()
    plots = body(page, "big.t143").locator(".plot")
    expect(plots).to_have_count(4)
    for plot in plots.all():
        labels = [label.bounding_box() for label in plot.locator("text:not(.y)").all()]
        assert all(left["x"] + left["width"] < right["x"] for left, right in itertools.pairwise(labels))

import io

import openpyxl
import pytest
from playwright.sync_api import expect

from pipeline.config import load_site
from tests.pipeline.lined_traffic import LinedTraffic, upright
from tests.pipeline.web.page.conftest import MARKUP, PICTURE, downloaded, drag, open_tab, type_in


def across(camera, start, last=0.9):
    """From the left of the frame, at a tenth of it a second."""
    return camera, (start, 0.1), (start + 10 * (last - 0.1), last)


def test_movements_and_stays_account_for_every_vehicle(store, url, page):
    traffic = LinedTraffic(store, {"west": {MARKUP: upright(0.3)}, "east": {"out": upright(0.5)}})
    for start in (0, 100):
        traffic.journey(across("west", start), across("east", start + 60), jpeg=PICTURE)
    inside = traffic.journey(across("west", 1000), kind="bus", jpeg=PICTURE)

    page.goto(f"{url}#/movements")
    expect(page.locator(".matrix tr")).to_have_text(["From ╲ tooutAllNever out", f"{MARKUP}221", "All22", "Never in0"])
    expect(page.locator("td[data-title=Median]")).to_have_text(["62.0 s"])
    expect(page.locator(".about")).to_have_text([f"{MARKUP}3 vehicles3 right", "out2 vehicles2 right"])
    name, content = downloaded(page, page.get_by_role("button", name="Report"))
    summary = [row[:2] for row in openpyxl.load_workbook(io.BytesIO(content))["Summary"].values]
    assert (name, ("Movements counted", 2) in summary) == ("survey_2026-03-02_0800_to_0900.xlsx", True)

    open_tab(page, "Stays")
    page.get_by_label("Entry").select_option(MARKUP)
    page.get_by_label("Exit").select_option("out:right")
    expect(page.locator("td[data-title=State]")).to_have_text(["Inside", "Left", "Left"])
    expect(page.locator(".about").first).to_contain_text("1 vehicle at the end")
    type_in(page, "max_stay", "10m")
    page.select_option("[name=only]", "open")
    expect(page.locator("td[data-title=State]")).to_have_text(["Overdue"])
    name, content = downloaded(page, page.get_by_role("link", name="CSV").last)
    assert (name, content.count(b"\n")) == ("stays_2026-03-02_0800_to_0900.csv", 2)
    page.locator("tbody a").click()
    expect(page.locator(".journey h2")).to_have_text(f"Vehicle {inside}")


def test_lines_are_drawn_counted_at_once_and_copied_as_yaml_that_loads(store, url, new_page, tmp_path):
    traffic = LinedTraffic(store, {"west": {}})
    for start, last in ((0, 0.9), (20, 0.9), (40, 0.6)):
        traffic.journey(across("west", start, last))
    page = new_page(url, permissions=["clipboard-read", "clipboard-write"])
    page.goto(f"{url}#/movements")
    page.get_by_role("link", name="Draw them").click()
    expect(page.locator(".tracks polyline")).to_have_count(3)

    board = page.locator(".board")
    for name, x in (("No", 0.3), ('Café: "out" #2', 0.5)):
        drag(page, board, (x, 0.2), (x, 0.8))
        page.keyboard.type(f"{name}\n")
    expect(page.locator("output")).to_have_text(["3 0 left, 3 right"] * 2)
    for y in (0.2, 0.8):
        drag(page, board, (0.5, y), (0.75, y))
    expect(page.locator(".matrix tbody tr").first).to_have_text("No221")

    page.get_by_role("button", name="Region").click()
    size = board.bounding_box()
    for x, y in ((0.1, 0.1), (0.9, 0.1), (0.1, 0.9), (0.9, 0.9)):  # the last belongs between the second and third
        board.click(position={"x": x * size["width"], "y": y * size["height"]})
    page.reload()
    page.get_by_role("button", name="Copy").click()
    expect(page.locator("#toast")).to_have_text("Copied.")

    (tmp_path / "a.mp4").touch()
    copied = page.evaluate("navigator.clipboard.readText()")
    (tmp_path / "cams.yaml").write_text(f"cameras:\n  - id: west\n    source: a.mp4\n{copied}")
    (camera,) = load_site(tmp_path / "cams.yaml").cameras
    assert list(camera.lines) == ["No", 'Café: "out" #2']
    assert sum(camera.lines['Café: "out" #2'], ()) == pytest.approx((0.75, 0.2, 0.75, 0.8), abs=0.005)
    assert sum(camera.region, ()) == pytest.approx((0.1, 0.1, 0.9, 0.1, 0.9, 0.9, 0.1, 0.9), abs=0.005)

import numpy as np
import pytest

import visemic
from synthetic_video import filmed, write_video
from visemic.footage import contact_sheet
from visemic.formats.points import read_corrections, write_points
from visemic.mouth.pictures import as_points

NAME = '=b, "<script>'
UPPER, LOWER = 25, 35
"""The middles of the inner lips, which touch in the first frame."""


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    """In frame 6 the face is half the size, in the top left corner. `blank` has no face."""
    folder = tmp_path_factory.mktemp("studio")
    pictures, lips = filmed(0, syllables=2)
    write_video(folder / "a.mp4", pictures)
    write_points(folder / "a.csv", lips)
    small, pictures[6] = pictures[6, ::2, ::2].copy(), 128
    pictures[6, :80, :96] = small
    write_video(video := folder / f"{NAME}.mp4", pictures[:8])
    write_video(folder / "blank.mp4", np.full_like(pictures[:2], 128))
    visemic.track(folder / "a.mp4", folder, labels=folder / "a.csv")
    return folder, [video, folder / "blank.mp4"], as_points(lips.values)


class Sheet:
    def __init__(self, studio, folder):
        self.studio, self.folder, self.rounds = studio, folder, 0

    def open(self, page, corrections=()):
        """Track again, and open the new sheet."""
        home, videos, _ = self.studio
        self.page, self.rounds = page, self.rounds + 1
        output, tracker = self.folder / f"round{self.rounds}", home / "tracker.npz"
        self.clips = visemic.track(videos, output, tracker=tracker, corrections=corrections)
        page.goto((output / "review.html").as_uri())

    def tile(self, frame, name=NAME):
        tile = self.page.locator("section figure", has_text=f"{name} {frame / 30:.2f} s")
        tile.evaluate("tile => tile.scrollIntoView({block: 'center'})")
        return tile

    def save(self):
        with self.page.expect_download() as download:
            self.page.click("#save")
        download.value.save_as(path := self.folder / f"corrections{self.rounds}.csv")
        return path

    def saved(self, name=f"'{NAME}"):
        return as_points(read_corrections(self.save())[name].values)


@pytest.fixture
def sheet(studio, tmp_path):
    return Sheet(studio, tmp_path)


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag(page, start, right, down):
    """Use a finger on a touch screen, or else the mouse."""
    places = [(start[0] + right * share, start[1] + down * share) for share in (0, 0.5, 1)]
    if page.evaluate("navigator.maxTouchPoints"):
        session = page.context.new_cdp_session(page)
        for kind, (x, y) in zip(["touchStart", "touchMove", "touchMove"], places, strict=True):
            session.send(
                "Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]}
            )
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    else:
        page.mouse.move(*places[0])
        page.mouse.down()
        page.mouse.move(*places[2], steps=2)
        page.mouse.up()


def test_a_slip_of_the_mouse_changes_no_verdict(sheet, page):
    sheet.open(page)
    sheet.tile(1).locator("select").select_option("no mouth")
    for frame, pixels, verdict in [
        (1, 1, "hidden"),
        (1, 30, "hidden"),
        (2, 1, ""),
        (2, 9, "right"),
    ]:
        drag(page, middle(sheet.tile(frame).locator("svg")), pixels, 0)
        assert sheet.tile(frame).locator("select").input_value() == verdict


def test_a_swipe_scrolls(sheet, phone):
    sheet.open(phone)
    sheet.tile(1).locator("select").select_option("no mouth")
    for frame in (1, 2):
        start = middle(sheet.tile(frame).locator("svg"))
        before = phone.evaluate("scrollY")
        drag(phone, start, 0, 80)
        phone.wait_for_function(f"scrollY < {before}")
    assert np.isnan(sheet.saved()).all(axis=1).tolist() == [True]
    assert phone.evaluate("document.documentElement.scrollWidth") == 390


def test_work_outlasts_a_reload_and_back(sheet, screen):
    sheet.open(screen)
    sheet.tile(1).locator("select").select_option("no mouth")
    for key in ["a", "ArrowDown"]:
        sheet.tile(2).locator("svg").press(key)
    before = sheet.saved()
    screen.reload()
    screen.goto("about:blank")
    screen.go_back()
    menus = [sheet.tile(frame).locator("select").input_value() for frame in range(3)]
    assert menus == ["", "hidden", "right"]
    np.testing.assert_array_equal(sheet.saved(), before)


def test_unsaved_work_outlasts_tracking_again_even_if_its_frame_is_not_shown(
    sheet, page, monkeypatch
):
    sheet.open(page)
    sheet.tile(1).locator("select").select_option("no mouth")
    sheet.tile(2).locator("select").select_option("as drawn")
    before = sheet.saved()
    for group in "doubtful", "others":
        monkeypatch.setitem(contact_sheet.MOST_SHOWN, group, 1)
    sheet.open(page)
    assert page.locator("section figure").count() <= 2
    page.reload()
    np.testing.assert_array_equal(sheet.saved(), before)


def test_without_storage_it_says_so_and_asks_before_leaving(sheet, page):
    page.add_init_script("Storage.prototype.setItem = () => { throw new Error('full') }")
    sheet.open(page)
    sheet.tile(1).locator("select").select_option("as drawn")
    assert "save before you leave" in page.inner_text("#status")
    assert not page.evaluate("dispatchEvent(new Event('beforeunload', {cancelable: true}))")


def test_each_saved_file_holds_every_round(sheet, screen, monkeypatch):
    sheet.open(screen)
    sheet.tile(1).locator("select").select_option("no mouth")
    sheet.tile(0, "blank").locator("select").select_option("no mouth")
    sheet.open(screen, sheet.save())
    assert screen.locator("#corrected figure").count() == 2
    for tile in sheet.tile(1), sheet.tile(0, "blank"):
        assert tile.locator("select").input_value() == "hidden"
        assert not tile.locator("polygon").first.is_visible()
    sheet.tile(2).locator("select").select_option("as drawn")
    monkeypatch.setitem(contact_sheet.MOST_SHOWN, "corrected", 1)
    sheet.open(screen, sheet.save())
    assert screen.inner_text("#earlier").endswith("3, of which 1 are shown")
    sheet.tile(3).locator("select").select_option("as drawn")
    found = read_corrections(sheet.save())
    assert found[f"'{NAME}"].tracked.tolist() == [False, True, True]
    assert found["blank"].tracked.tolist() == [False]


def test_a_mouth_that_moved_and_shrank_can_be_reached(sheet, screen):
    sheet.open(screen)
    true = sheet.studio[2][6] / 2
    sheet.tile(6).locator(".edit").click()
    screen.click("#whole")
    picture = screen.locator("dialog image").first
    assert picture.get_attribute("href").startswith("data:image/jpeg")
    box = picture.bounding_box()
    place = complex(box["x"], box["y"]) + true.mean() * box["width"] / 192
    screen.mouse.click(place.real, place.imag)
    screen.locator("#smaller").evaluate("button => { for (let i = 0; i < 7; i++) button.click() }")
    view = screen.locator("dialog svg").bounding_box()
    lips = screen.locator("dialog polygon").first.bounding_box()
    assert view["x"] < lips["x"] and view["width"] > lips["width"] > view["width"] / 3
    screen.click("#close")
    assert abs(sheet.saved()[0] - true).mean() < 2


def test_the_lips_of_a_closed_mouth_part_in_the_direction_of_the_drag(sheet, screen):
    sheet.open(screen)
    before = as_points(sheet.clips[NAME].lips.values)[0]
    assert abs(before[UPPER] - before[LOWER]) < 0.3
    for down, point in [(-40, UPPER), (40, LOWER)]:
        sheet.tile(0).locator(".edit").click()
        drag(screen, middle(screen.locator("dialog circle").nth(UPPER)), 0, down)
        screen.keyboard.press("Escape")
        moved = (sheet.saved()[0] - before).imag * np.sign(down)
        assert moved.argmax() == point and 0 < moved[point - 1] < moved[point]
        assert abs(moved[[*range(20), UPPER + LOWER - point]]).max() < 0.01
        screen.click("header .undo")
        assert screen.is_disabled("#save")


def test_the_keyboard_moves_points_and_undoes(sheet, page):
    sheet.open(page)
    before, picture = as_points(sheet.clips[NAME].lips.values)[2], sheet.tile(2).locator("svg")
    for key in ["ArrowLeft", "n", "n", "Shift+ArrowDown", "ArrowRight", "Control+z"]:
        picture.press(key)
    moved = sheet.saved()[0] - before
    assert np.flatnonzero(abs(moved) > 0.01).tolist() == [1] and moved[1].imag > 0.3
    page.keyboard.press("Control+Shift+Z")
    assert (sheet.saved()[0] - before)[1].real > 0.3

import io
import json
import re
from unittest.mock import patch

import numpy as np
import pytest
import soundfile

from visemic.errors import VisemicError
from visemic.mouth.motion import Animation, Motion
from visemic.mouth.phones import Phone
from visemic.present.player import player_page, sound_uri
from visemic.talker.demo.synthetic import speak

PHONES = [Phone(name, i / 2, (i + 1) / 2) for i, name in enumerate(["sil", "p", "aa", "f", "uw"])]
HOSTILE = '</script><img src=x onerror="document.title=1"> $data'

# Scrubs to each phone and counts the canvas's dark and white pixels, then plays and pauses.
PROBE = """<script>
const seen = {}, slider = document.getElementById("scrub"), play = document.getElementById("play");
for (const time of [0.75, 1.25, 1.75, 2.25]) {
  slider.value = time;
  slider.dispatchEvent(new Event("input"));
  const pen = document.querySelector("canvas").getContext("2d");
  const pixels = pen.getImageData(0, 0, 1200, 800).data;
  let dark = 0, white = 0;
  for (let i = 0; i < pixels.length; i += 4) {
    dark += pixels[i] < 50;
    white += pixels[i] > 150 && pixels[i + 1] > 0.9 * pixels[i];
  }
  seen[document.querySelector(".now").textContent] = { dark, white };
}
seen.button = [0, 1].map(() => (play.click(), play.textContent));
seen.images = document.images.length;
seen.title = document.title;
</script>"""


def test_users_text_stays_text_and_nothing_is_fetched():
    animation = Animation("a", speak(PHONES), [Phone(HOSTILE, 0, 1)])
    page = player_page(HOSTILE, {HOSTILE: animation}, HOSTILE)
    assert "<img" not in page and page.count("</script>") == 2 and "http" not in page
    data = json.loads(re.search(r'application/json">(.*?)</script>', page)[1])
    assert data["phones"] == [[HOSTILE, 0, 1]]


def test_channels_cannot_be_drawn():
    with pytest.raises(VisemicError, match="no lip contours"):
        player_page("a", {"": Animation("a", Motion(("jaw",), np.zeros(1), np.zeros((1, 1))))})


def test_the_mouth_in_a_browser(page, tmp_path):
    path = tmp_path / "page.html"
    path.write_text(player_page(HOSTILE, {"": Animation("a", speak(PHONES), PHONES)}) + PROBE)
    page.goto(f"{path.as_uri()}#t=0")
    seen = page.evaluate("seen")
    assert seen["p"]["dark"] == 0 and seen["aa"]["dark"] > 2 * seen["uw"]["dark"] > 2000
    assert seen["f"]["white"] > 1000 > max(seen["p"]["white"], seen["uw"]["white"])
    assert seen["button"] == ["Pause", "Play"]
    assert (seen["images"], seen["title"]) == (0, HOSTILE)


def test_a_ctrl_c_while_the_sound_is_packed_is_not_lost(tmp_path):
    """soundfile would swallow it, in the callbacks through which it writes to memory."""

    class Interrupted(io.BytesIO):
        def write(self, data):
            raise KeyboardInterrupt

    soundfile.write(tmp_path / "a.wav", np.zeros(100), 8000)
    with patch("io.BytesIO", Interrupted), pytest.raises(KeyboardInterrupt):
        sound_uri(tmp_path / "a.wav")

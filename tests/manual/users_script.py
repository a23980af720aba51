"""A user's script, which strict mypy checks with the package. It is not run."""

from pathlib import Path
from typing import assert_type

import numpy as np
from numpy.typing import NDArray

import visemic


class Notices(visemic.Reporter):
    def notice(self, text: str) -> None:
        print(text)


def make_corpus(takes: list[Path]) -> None:
    clips = visemic.track(takes, "corpus", labels="labelled", audio=True, reporter=Notices())
    assert_type(clips["take1"].lips, visemic.Motion)
    assert_type(visemic.import_points("take2.csv", Path("corpus"))["take2"], visemic.Motion)
    assert_type(visemic.align("corpus")["take1"].phones, list[visemic.Phone])
    assert_type(visemic.check("corpus").cleaned.findings[0].name, str)


def train_and_score() -> visemic.Talker:
    try:
        talker = visemic.train("corpus", "anna", method="triseme", threshold=20)
    except visemic.VisemicError as error:
        assert_type(error.line, int | None)
        raise
    found = visemic.evaluate([talker, "ben"], "corpus", list_file="test.txt")
    assert_type(found.scores["anna"]["rmse_px"].value, float | None)
    return talker


def animate() -> None:
    talker = visemic.load()
    talker.animate([("m", 0.2, 0.3), visemic.Phone("aa", 0.3, 0.6)])
    animation = talker.animate(Path("speech.wav"), text="What is said", fps=60)
    assert_type(animation, visemic.Animation)
    assert_type(animation.motion.values, NDArray[np.float64])
    visemic.save(animation, "speech.csv", "arkit")
    visemic.save(animation, "speech.csv", fps="60")  # type: ignore[arg-type]
    assert_type(visemic.mlpg(np.zeros((9, 2)), [1, 1], [[1], [-0.5, 0, 0.5]]), NDArray[np.float64])

import numpy as np
import pytest

import visemic
from visemic.formats.points import read_points
from visemic.mouth.contours import mouth_of
from visemic.talker.demo.synthetic import LAYOUT
from visemic.talker.method import METHODS

CHANNELS = ("EyeBlinkLeft", "JawOpen", "MouthPucker", "TongueOut", "HeadYaw")
QUICK = {
    "tmdn": {"hidden": 20, "iterations": 10, "warm_up": 5},
    "deep": {"hidden": 16, "steps": 120, "audio_networks": 1, "phone_networks": 0},
}


def weights(points, times):
    lips = mouth_of(points).at(times).values
    return np.clip([LAYOUT.opening(lips) / 15 - 0.1, (40 - LAYOUT.width(lips)) / 15], 0, 1)


@pytest.mark.parametrize("method", METHODS)
def test_uneven_takes_with_blinks_and_nods_train(corpus, synthetic_corpus, tmp_path, method):
    random = np.random.default_rng(0)
    for path in (corpus / "points").iterdir():
        points = read_points(path)
        times = points.times + random.uniform(0, 0.015, len(points.times))
        blink, nod = random.random(len(times)) < 0.03, np.sin(5 * times + random.uniform(0, 7))
        table = np.column_stack([1000 * times, blink, *weights(points, times), 0 * times, nod])
        header = ",".join(["timestamp_ms", *CHANNELS])
        np.savetxt(tmp_path / path.name, table, delimiter=",", header=header, comments="")
        path.unlink()  # importing would keep it
    visemic.import_points(sorted(tmp_path.glob("*.csv")), corpus)
    talker = visemic.train(corpus, tmp_path / "t", method=method, **QUICK.get(method, {}))
    faults = (talker.folder / "cleaning.txt").read_text()
    assert "held at 0" in faults and "shifted" not in faults and "left out" not in faults

    source = "phones/s003.lab" if method == "triseme" else "audio/s003.wav"
    made = talker.animate(corpus / source).motion
    assert made.columns == CHANNELS and not made.values[:, [0, 3, 4]].any()
    assert made.values.min() >= 0 and made.values.max() <= 1
    true = weights(read_points(synthetic_corpus / "points/s003.csv"), made.times)
    assert np.corrcoef(made.values[:, 1], true[0])[0, 1] > 0.7

from functools import cache

import numpy as np
import pytest

from visemic._kernels.voices import TextSearch
from visemic.arrays import starts_of
from visemic.formats.sphinx import model_folder
from visemic.talker.voices import features


@pytest.mark.parametrize("seed", range(20))
def test_the_score_is_the_best_of_every_path(seed):
    random = np.random.default_rng(seed)
    words, frames, skip = seed % 4, [0, 1, 9, 14, 150][seed % 5], 0.5
    edges = random.uniform(0.5, 2, words + 1).tolist()
    counts = [1 + random.integers(1, 3) for _ in range(words)] + [1]
    chains, places = starts_of(random.integers(1, 4, sum(counts))), starts_of(counts)
    columns = random.integers(0, 6, (chains[-1], 1, 2))
    moves = -random.random((chains[-1], 1, 2)).astype("f")
    scores = random.normal(0, 1.5, (frames, 6)).astype("f")

    @cache
    def at_place(place, frame):
        done = 0 if (place, frame) == (words, frames) else -np.inf
        entered = [
            in_state(chains[c], chains[c + 1], place + (c > places[place]), frame)
            for c in range(places[place], places[place + 1])
        ]
        return max(done, *entered)

    @cache
    def in_gap(place, frame):
        waited = in_gap(place, frame + 1) if frame < frames else -np.inf
        skipped = in_gap(place + 1, frame) - skip if place < words else -np.inf
        return max(at_place(place, frame) - edges[place], waited, skipped)

    def arrived(place, frame):
        return max(at_place(place, frame), in_gap(place, frame) - edges[place])

    @cache
    def in_state(state, stop, place, frame):
        if frame == frames:
            return -np.inf
        (stay, leave), later = moves[state, 0].tolist(), frame + 1
        on = arrived(place, later) if state + 1 == stop else in_state(state + 1, stop, place, later)
        score = float(scores[frame, columns[state, 0]].max())
        return score + max(stay + in_state(state, stop, place, later), leave + on)

    search = TextSearch(columns, moves, chains.tolist(), places.tolist(), edges, skip, 9, 9)
    for block in np.array_split(scores, 3):
        search.advance(block)
    starts, _, totals = search.finish().reshape(-1, 3).T
    best = [arrived(0, frame) for frame in range(frames, -1, -1)][-1]
    assert totals[-1] == pytest.approx(best)
    assert (starts[0], starts[-1], sorted(starts)) == (0, frames, list(starts))


def test_the_cepstra_are_pocketsphinxs(tmp_path):
    decoder = pytest.importorskip("pocketsphinx").Decoder(
        hmm=str(model_folder() / "en-us"), lm=None, dict=None, mfclogdir=str(tmp_path), ds=100
    )
    loudness = 30 + 3000 * np.sin(np.arange(170_000) / 1500).clip(0)
    samples = (loudness * np.random.default_rng(0).normal(size=len(loudness))).astype(np.int16)
    decoder.set_align_text("<sil>")
    decoder.start_utt()
    decoder.process_raw(samples.tobytes(), full_utt=True)
    decoder.end_utt()
    logged = np.fromfile(next(tmp_path.iterdir()), ">f4", offset=4).reshape(-1, 13)
    found = features.cepstra(samples.astype("f"), 1)
    np.testing.assert_allclose(found[:1050], logged[:1050], atol=0.01)

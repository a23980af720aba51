"""N-best lists, lattices and n-grams against enumeration."""

import math
from itertools import product

import numpy as np
import pytest

from networks import sentences
from synthetic_models import random_models
from visemic.arrays import indices
from visemic.formats.dictionary import Dictionary
from visemic.formats.slf import read_lattice
from visemic.formats.slf_writer import Heading, format_lattice
from visemic.hmm.decoding import Alternatives, Decoder, DecoderSettings, Failure, Scales, word_spans
from visemic.hmm.network import Network, word_loop
from visemic.hmm.ngram import Grams, Ngram

SHAPES = [("strict", 2), ("skip", 3), ("ergodic", 2), ("strict", 1), ("tee", 1)]
WORDS = Dictionary("X 0.7 a e\nX 0.3 b\nY c d\nZ d e\nW b a")
SCALES = Scales(1.5, 2, -0.5)


def decoded(seed, network, length, alternatives, **levels):
    rng = np.random.default_rng(seed)
    models = random_models(rng, SHAPES, (2,))
    frames = rng.normal(size=(length, 2)).astype(np.float32)
    plain = Decoder(models, WORDS, DecoderSettings(SCALES))
    decoder = Decoder(models, WORDS, DecoderSettings(SCALES, alternatives=alternatives))
    return plain, frames, *decoder.paths([decoder.network(network)], [frames], **levels)


def loop_lattice(seed):
    wanted = Alternatives(3, lattice=True)
    return decoded(seed, word_loop(list(WORDS)), 7, wanted, models=False)[-1][0].lattice


def every_path(lattice, node=0):
    if node == len(lattice.words) - 1:
        return [[]]
    arcs = np.flatnonzero(lattice.sources == node)
    return [[arc, *rest] for arc in arcs for rest in every_path(lattice, lattice.targets[arc])]


def said(lattice, path):
    return tuple(lattice.names[word] for word in lattice.words[lattice.targets[path]] if word >= 0)


@pytest.mark.parametrize("seed", range(4))
def test_the_n_best_list_is_every_sentence_in_order(seed):
    """With two words in a sentence, the word before is the whole history, so nothing is lost."""
    arcs = [(0, a, -a / 3) for a in (1, 2, 3)] + [(a, 7, 0) for a in (4, 5, 6)]
    arcs += [(a, b, -a / b) for a in (1, 2, 3) for b in (4, 5, 6)]
    network = Network.of([None, *"XYZYZW", None], arcs)
    plain, frames, paths, _ = decoded(seed, network, 9, Alternatives(4, 20), models=bool(seed % 2))
    expected = {}
    for sentence, grammar in sentences(network).items():
        (best,) = plain.decode([plain.sentence(sentence.split())], [frames])
        if not isinstance(best, Failure):
            expected[sentence] = best.score + SCALES.grammar * grammar
    found = {" ".join(w.word for w in ws): sum(w.score for w in ws) for ws in word_spans(paths)}
    assert list(found) == sorted(expected, key=expected.get, reverse=True)
    assert found == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_the_best_path_is_the_decoders(seed):
    """The utterance is long enough for dead paths to be collected."""
    network, wanted = word_loop(list(WORDS)), Alternatives(3, lattice=True)
    plain, frames, paths, found = decoded(seed, network, 700, wanted, states=True)
    (best,) = plain.decode([plain.network(network)], [frames], states=True)
    spans = [
        [(s.state, s.start, s.end) for w in words for m in w.models for s in m.states]
        for words in (best.words, word_spans(paths)[0])
    ]
    assert spans[0] == spans[1]
    lattice = found[0].lattice
    (path,) = lattice.best_paths(lattice.scores(SCALES))
    assert said(lattice, path) == tuple(word.word for word in best.words)
    assert lattice.scores(SCALES)[path].sum() == pytest.approx(best.score, abs=1e-2)


@pytest.mark.parametrize("seed", range(3))
def test_paths_are_counted_ranked_and_pruned(seed):
    lattice = loop_lattice(seed)
    scores = lattice.scores(SCALES)
    paths = sorted(every_path(lattice), key=lambda path: -scores[path].sum())
    assert lattice.path_count() == len(paths) > 10
    ranked = list(dict.fromkeys(said(lattice, path) for path in paths))
    assert [said(lattice, path) for path in lattice.best_paths(scores, 8)] == ranked[:8]
    near = {arc for p in paths if scores[p].sum() >= scores[paths[0]].sum() - 4 for arc in p}
    assert lattice.pruned(scores, 4).acoustic.tolist() == lattice.acoustic[sorted(near)].tolist()
    assert lattice.pruned(scores, 1e9, 1e-9).path_count() == 1


@pytest.mark.parametrize("seed", range(3))
def test_rescoring_gives_each_sentence_its_ngram_probability(seed):
    rng, vocabulary = np.random.default_rng(seed), [*WORDS, "<s>"]
    tables = [
        {
            gram: (-rng.random(), -rng.random() * (order < 4) * rng.integers(2))
            for gram in product(range(5), repeat=order)
            if order == 1 or rng.random() < 0.3
        }
        for order in (1, 2, 3, 4)
    ]
    grams = {gram: values for table in tables for gram, values in table.items()}

    def probability(gram):
        if gram in grams:
            return grams[gram][0] * math.log(10)
        return grams.get(gram[:-1], (0, 0))[1] * math.log(10) + probability(gram[1:])

    lattice = loop_lattice(seed)
    orders = [Grams(indices(list(t)), *np.array(list(t.values())).T) for t in tables]
    rescored = Ngram(vocabulary, orders).rescored(lattice)
    assert rescored.path_count() == lattice.path_count()
    for path in every_path(rescored):
        words = (4, *map(vocabulary.index, said(rescored, path)))
        total = sum(probability(words[: end + 1][-4:]) for end in range(1, len(words)))
        assert rescored.language[path].sum() == pytest.approx(total)


@pytest.mark.parametrize("letters", ["tvalr", "Atvalr"])
def test_a_lattice_is_read_back(tmp_path, letters):
    lattice, heading = loop_lattice(0), Heading("u.mfc", "net", "dict")
    (tmp_path / "u.lat").write_bytes(b"".join(format_lattice(lattice, heading, letters)))
    again, same = read_lattice(tmp_path / "u.lat")
    assert same == heading and again.network().words == lattice.network().words
    for found, expected in zip(again[2:-1], lattice[2:-1], strict=True):
        assert found == pytest.approx(expected, abs=0.006)

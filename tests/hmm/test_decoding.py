from difflib import SequenceMatcher
from itertools import product

import numpy as np
import pytest

from networks import sentences
from synthetic_models import column, one_state_models, random_models, sample, state_scores
from visemic.errors import VisemicError
from visemic.formats.dictionary import Dictionary
from visemic.hmm.decoding import (
    Beams,
    Decoder,
    DecoderSettings,
    Failure,
    Scales,
    with_stream_weights,
)
from visemic.hmm.lexicon import ContextRules
from visemic.hmm.network import Network, word_loop

SHAPES = [("strict", 2), ("skip", 3), ("ergodic", 2), ("strict", 1), ("tee", 1)]
WORDS = Dictionary("X 0.7 a e\nX 0.3 b\nY c d\nZ d e\nPAUSE e\nNOTHING")


def logs(models, model):
    with np.errstate(divide="ignore"):
        return np.log(models.transition_matrix(model).astype(float))


def enumerated(models, sequence, emissions):
    """Return the best score over every path through a sequence of models, tried one by one."""

    def best(place, state, frame):
        if place == len(sequence):
            return 0 if frame == emissions.shape[1] else -np.inf
        row, states = logs(models, sequence[place])[state], models.model_states[sequence[place]]
        scores = [row[-1] + best(place + 1, 0, frame)] if row[-1] > -np.inf else []
        for to in np.flatnonzero(row[:-1] > -np.inf) if frame < emissions.shape[1] else []:
            scores += [row[to] + emissions[states[to - 1], frame] + best(place, to, frame + 1)]
        return max(scores, default=-np.inf)

    return best(0, 0, 0)


def emissions_of(models, frames):
    return np.array([state_scores(models, s, frames) for s in range(len(models.state_weights))])


def oracle(models, network, frames, scales, physical):
    emissions, scores = emissions_of(models, frames), [-np.inf]
    for sentence, grammar in sentences(network, longest=8).items():
        for ways in product(*(WORDS[word] for word in sentence.split())):
            sequence = physical([phone for way in ways for phone in way.phones])
            fixed = scales.grammar * grammar + scales.penalty * len(ways)
            fixed += scales.pronunciation * sum(np.log(way.probability) for way in ways)
            scores += [fixed + enumerated(models, sequence, emissions)]
    return max(scores)


def random_network(rng):
    words = [None, *rng.choice([*WORDS, None], 4), None]
    pairs = [(a, b) for b in range(6) for a in range(b) if b == a + 1 or rng.random() < 0.4]
    return Network.of(words, [(a, b, -rng.random()) for a, b in pairs])


def one(decoder, graph, frames):
    (best,) = decoder.decode([graph], [frames], states=True)
    return best


def check_against_oracle(models, rng, rules, physical):
    network, scales = random_network(rng), Scales(*rng.uniform(0.5, 2, 3))
    frames = rng.normal(size=(rng.integers(0, 6), models.vector_size)).astype(np.float32)
    decoder = Decoder(models, WORDS, DecoderSettings(scales, contexts=rules))
    best = one(decoder, decoder.network(network), frames)
    expected = oracle(models, network, frames, scales, physical)
    assert (-np.inf if isinstance(best, Failure) else best.score) == pytest.approx(
        expected, abs=1e-3
    )
    if not isinstance(best, Failure):
        phones = [phone for word in best.words for phone in word.spoken.phones]
        assert [span.model for word in best.words for span in word.models] == physical(phones)


@pytest.mark.parametrize("seed", range(12))
def test_the_best_of_all_paths_is_found(seed, instruction_set):
    rng = np.random.default_rng(seed)
    models = random_models(rng, SHAPES, (2, 1), mixtures=2, weights=[0.5, 2], full=seed % 2)
    check_against_oracle(models, rng, ContextRules(), lambda p: [models.logical[x] for x in p])


def in_context(phones):
    """Name each phone after its neighbours, looking past the pause e."""
    names = []
    for i, phone in enumerate(phones):
        left = [f"{p}-" for p in phones[:i] if p != "e"][-1:]
        right = [f"+{p}" for p in phones[i + 1 :] if p != "e"][:1]
        names += [phone if phone == "e" else "".join([*left, phone, *right])]
    return names


def triphone_models(rng):
    models = random_models(rng, SHAPES)
    for left, phone, right in product(
        ["", "a-", "b-", "c-", "d-"], "abcd", ["", "+a", "+b", "+c", "+d"]
    ):
        models.logical[left + phone + right] = int(rng.integers(4))
    return models


@pytest.mark.parametrize("seed", range(25))
def test_contexts_cross_words(seed):
    rng = np.random.default_rng(seed)
    models, rules = triphone_models(rng), ContextRules(force=True, cross_word=True)
    check_against_oracle(models, rng, rules, lambda p: [models.logical[x] for x in in_context(p)])


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        (ContextRules(), "a b e c d"),
        (ContextRules(force=True), "a+b a-b e c d"),
        (ContextRules(force=True, pauses_end_words=False), "a+b a-b+c e b-c d"),
        (ContextRules(force=True, cross_word=True), "a+b a-b+c e b-c+d c-d"),
        (ContextRules(force=True, cross_word=True, left_only=True), "a a-b e b-c c-d"),
        (ContextRules(force=True, cross_word=True, right_only=True), "a+b b+c e c+d d"),
    ],
)
def test_context_rules(rules, expected):
    rng = np.random.default_rng(0)
    models = triphone_models(rng)
    for name in list(models.logical):
        (models.logical[name],) = models.add_models(models.model_states.take([3]), [3]).tolist()
    decoder = Decoder(models, Dictionary("P a b e c\nQ d"), DecoderSettings(contexts=rules))
    best = one(decoder, decoder.sentence(["P", "Q"]), np.zeros((9, 2), np.float32))
    found = [span.model for word in best.words for span in word.models]
    assert found == [models.logical[name] for name in expected.split()]


@pytest.fixture
def speech():
    """Well separated models, a long transcription, and frames drawn from it."""
    rng = np.random.default_rng(1)
    models = random_models(rng, [("strict", 3), ("strict", 2), ("skip", 3)], (12, 3))
    words = rng.choice(list("abc"), 300).tolist()
    return models, words, sample(models, [models.logical[word] for word in words], rng)


def test_a_long_paths_parts_add_up(speech):
    models, words, frames = speech
    decoder = Decoder(models)
    best = one(decoder, decoder.sentence(words), frames)
    assert [word.word for word in best.words] == words
    states = best.frame_states(models)
    total = emissions_of(models, frames)[states, np.arange(len(frames))].sum()
    for (span,) in (word.models for word in best.words):
        path = [0, *(s.state + 1 for s in span.states for _ in range(s.start, s.end)), -1]
        total += logs(models, span.model)[path[:-1], path[1:]].sum()
    assert best.score == pytest.approx(total, rel=1e-6)
    assert sum(word.score for word in best.words) == pytest.approx(best.score)
    (plain,) = decoder.decode([decoder.sentence(words)], [frames])
    assert [word[2:5] for word in plain.words] == [word[2:5] for word in best.words]


@pytest.mark.parametrize("beams", [Beams(60), Beams(most_models=8), Beams(60, word_width=50)])
def test_wide_enough_beams_only_save_work(speech, beams):
    models, words, frames = speech
    decoders = Decoder(models), Decoder(models, None, DecoderSettings(beams=beams))
    full, pruned = (one(decoder, decoder.sentence(words), frames) for decoder in decoders)
    assert pruned.words == full.words
    assert pruned.active_models < full.active_models / 5


def test_a_loop_recognises_the_transcription_on_any_number_of_threads(speech, monkeypatch):
    models, words, frames = speech
    results = []
    for threads in "13":
        monkeypatch.setenv("VISEMIC_THREADS", threads)
        decoder = Decoder(models)
        graph = decoder.network(word_loop(list("abc")))
        results += [decoder.decode([graph] * 4, [frames, frames[:70], frames[64:], frames[:9]])]
    assert results[0] == results[1]
    heard, aligned = results[0][0], one(decoder, decoder.sentence(words), frames)
    assert sum(word.score for word in heard.words) == pytest.approx(heard.score)
    assert heard.score >= aligned.score + len(words) * np.log(1 / 3)
    assert SequenceMatcher(None, [word.word for word in heard.words], words, False).ratio() > 0.95


def test_the_beam_is_widened_until_there_is_a_path(speech):
    models, _, frames = speech
    settings = DecoderSettings(beams=Beams(1, 1, 3))
    decoder = Decoder(models, None, settings)
    best = one(decoder, decoder.sentence(list("ab" * 10)), frames[:50])
    assert (len(best.words), best.finished) == (20, True)
    assert best.beam == 0 or best.beam > 3
    decoder = Decoder(models, None, settings._replace(partial=True))
    best = one(decoder, decoder.sentence(list("ab" * 10)), frames[:50])
    assert (best.finished, best.beam, len(best.words) < 20) == (False, 3, True)


def test_a_failure_says_how_many_frames_are_needed(speech):
    models, _, frames = speech
    decoder = Decoder(models, None, DecoderSettings(beams=Beams(5)))
    assert (
        str(one(decoder, decoder.sentence(list("abc")), frames[:5]))
        == "it needs 6 frames and has 5"
    )


@pytest.mark.parametrize(("weights", "columns"), [((1, 0), slice(12)), ((0, 1), slice(12, 15))])
def test_a_stream_of_no_weight_need_not_be_there(speech, weights, columns):
    models, words, frames = speech
    decoder = Decoder(with_stream_weights(models, weights))
    whole, part = decoder.decode([decoder.sentence(words)] * 2, [frames, frames[:, columns]])
    assert whole == part
    with pytest.raises(VisemicError, match="width of 15 or"):
        one(decoder, decoder.sentence(words), frames[:, :5])


def test_everything_missing_is_named():
    models = random_models(np.random.default_rng(0), SHAPES)
    decoder = Decoder(models, Dictionary("GOOD a\nBAD A zz"))
    with pytest.raises(VisemicError, match=r"GOD \(nearest: GOOD\), Q"):
        decoder.sentence(["GOD", "Q"])
    with pytest.raises(VisemicError, match=r"A \(nearest: a\) in the word BAD .*line 2\), zz in"):
        decoder.sentence(["GOOD", "BAD"])


def test_a_loop_that_takes_no_time_is_refused():
    decoder = Decoder(random_models(np.random.default_rng(0), SHAPES), WORDS)
    with pytest.raises(VisemicError, match="loop through PAUSE"):
        decoder.network(word_loop(["X", "PAUSE"]))


@pytest.mark.parametrize("kind", ["strict", "skip", "ergodic"])
@pytest.mark.parametrize("states", [5, 8, 19])
def test_a_model_wider_than_a_vector_equals_the_textbook_recursion(instruction_set, kind, states):
    rng = np.random.default_rng(states)
    models = random_models(rng, [(kind, states)])
    frames, arcs = sample(models, [0], rng), logs(models, 0)
    outputs = emissions_of(models, frames).T
    scores, sources = arcs[0, 1:-1] + outputs[0], []
    for output in outputs[1:]:
        ways = scores[:, None] + arcs[1:-1, 1:-1]
        scores = ways.max(axis=0) + output
        sources.append(ways.argmax(axis=0))
    path = [(scores + arcs[1:-1, -1]).argmax()]
    for source in sources[::-1]:
        path.append(source[path[-1]])
    decoder = Decoder(models)
    best = one(decoder, decoder.sentence(["a"]), frames)
    assert best.score == pytest.approx((scores + arcs[1:-1, -1]).max(), rel=1e-6)
    assert best.frame_states(models).tolist() == path[::-1]


@pytest.mark.parametrize(
    ("beams", "heard"),
    [
        (Beams(word_width=10), "LATE"),
        (Beams(word_width=8), "EARLY"),
        (Beams(width=11), "LATE"),
        (Beams(width=8), "EARLY"),
        (Beams(most_models=6), "LATE"),
        (Beams(most_models=5), "EARLY"),
    ],
)
def test_each_limit_drops_what_falls_that_far_behind(beams, heard):
    """The word that leads to the best path ends 9 behind its rival."""
    models = one_state_models(0, 3, 20, 30, 99, tee=[4])
    words = Dictionary("EARLY a e\nLATE b e\nC c\nD d")
    arcs = [(0, 1, 0), (0, 2, 0), (1, 3, 0), (2, 4, 0), (3, 5, 0), (4, 5, 0)]
    arcs += [(0, 6, 0), (6, 5, 0)]  # a seventh model, far behind
    decoder = Decoder(models, words, DecoderSettings(beams=beams))
    graph = decoder.network(Network.of([None, "EARLY", "LATE", "C", "D", None, "C"], arcs))
    assert one(decoder, graph, column(0, 30)).words[0].word == heard


def test_a_long_words_last_model_sees_the_phone_before_it():
    models, rules = triphone_models(np.random.default_rng(0)), ContextRules(True, True, True)
    (models.logical["c-d+a"],) = models.add_models(models.model_states.take([3]), [3]).tolist()
    decoder = Decoder(models, Dictionary("P a b c d\nQ a"), DecoderSettings(contexts=rules))
    best = one(decoder, decoder.sentence(["P", "Q"]), np.zeros((20, 2), np.float32))
    found = [span.model for word in best.words for span in word.models]
    assert found == [models.logical[name] for name in in_context("abcda")]


def test_a_network_may_allow_just_one_pronunciation():
    decoder = Decoder(one_state_models(0, 10), Dictionary("X a\nX b"))
    network = Network.of([None, "X"], [(0, 1, 0)])
    assert one(decoder, decoder.network(network._replace(variants=[0, 2])), column(0)).words[
        0
    ].spoken.phones == ("b",)
    with pytest.raises(VisemicError, match="pronunciation 3 of X"):
        decoder.network(network._replace(variants=[0, 3]))

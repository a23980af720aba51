"""TB against a direct reading of its rules."""

from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np
import pytest

from context_models import (
    edit,
    macro_of,
    mixture,
    named_models,
    state_of,
    triphones,
    write_statistics,
)
from visemic.arrays import Ragged
from visemic.errors import VisemicError
from visemic.formats.mmf_writer import format_mmf
from visemic.formats.trees import read_trees
from visemic.hmm.editing.tree_clustering import TreeRules
from visemic.hmm.editing.variances import set_floor

PHONES = "abcdefghi"


def random_questions(seed, count=70):
    rng = np.random.default_rng(seed)
    return {
        f"q{n}": [form.format(phone) for phone in rng.choice([*PHONES], rng.integers(1, 8), False)]
        for n, form in enumerate(rng.choice(["{}-*", "*+{}"], count))
    }


def script(questions, *commands):
    lines = [f"QS {name} {{{','.join(patterns)}}}" for name, patterns in questions.items()]
    return "\n".join(["LS stats", *lines, *commands, "ST trees"])


class BruteForce:
    def __init__(self, models, frames, streams, weights, floor=0.0):
        self.frames = {name: counts[0] for name, counts in frames.items()}
        self.pdfs = [{name: mixture(models, name, stream=s) for name in frames} for s in streams]
        self.weights, self.floor = weights, floor

    def occupancy(self, names):
        return sum(self.frames[name] for name in names)

    def pooled(self, names, k):
        """Yield each component's occupancy, mean and variance."""
        weights, means, variances = zip(*(self.pdfs[k][name] for name in names), strict=True)
        for m in range(len(weights[0])):
            counts = np.array([self.frames[n] * w[m] for n, w in zip(names, weights, strict=True)])
            mu, v = (np.array([row[m] for row in rows]) for rows in (means, variances))
            mean = counts @ mu / counts.sum()
            spread = counts @ (v + (mu - mean) ** 2) / counts.sum()
            yield counts.sum(), mean, np.maximum(spread, self.floor)

    def score(self, names):
        return sum(
            weight
            * count
            * (np.log(count / self.occupancy(names)) - (1 + np.log(2 * np.pi * v)).sum() / 2)
            for k, weight in enumerate(self.weights)
            for count, _, v in self.pooled(names, k)
        )

    def best_split(self, names, questions, least):
        """Return the gain, the question, both sides, and the other questions as they lost."""
        best, gains, losers = (-np.inf, None, None, None), {}, []
        for question, patterns in questions:
            yes = [name for name in names if any(fnmatchcase(name, p) for p in patterns)]
            no = [name for name in names if name not in yes]
            division = frozenset([tuple(yes), tuple(no)])
            if yes and no and min(map(self.occupancy, (yes, no))) >= least:
                if division not in gains:
                    gains[division] = self.score(yes) + self.score(no) - self.score(names)
                loser = question
                if gains[division] > best[0]:
                    loser, best = best[1], (gains[division], question, yes, no)
                losers += [loser] * bool(loser)
        return *best, losers

    def grow(self, questions, threshold, least=0, merge=False, hts=False):
        """Return the questions in order of splitting, and each leaf's names, from leaf 1."""
        order = list(questions.items())[:: -1 if hts else 1]
        leaves, asked = [list(self.frames)], []
        splits = [self.best_split(leaves[0], order, least)]
        while splits[at := int(np.argmax([split[0] for split in splits]))][0] > threshold:
            _, question, yes, no, losers = splits.pop(at)
            if hts:
                order = [(name, questions[name]) for name in reversed(losers)]
            del leaves[at]
            at, children = (0, [no, yes]) if hts else (at, [yes, no])
            leaves[at:at] = children
            splits[at:at] = [self.best_split(child, order, least) for child in children]
            asked.append(question)
        for at, leaf in enumerate(leaves if merge else []):
            losses = [
                self.score(leaf) + self.score(o) - self.score(leaf + o) for o in leaves[at + 1 :]
            ]
            if losses and min(losses) < threshold:
                leaf += leaves.pop(at + 1 + int(np.argmin(losses)))
        return asked, leaves[::-1]


def check(models, oracle, asked, leaves, streams):
    (tree,) = read_trees("trees").trees
    assert len(asked) > 3
    assert tree.questions == asked
    for number, names in enumerate(leaves, 1):
        for k, stream in enumerate(streams):
            states = [state_of(models, name) for name in names]
            if tree.streams:
                found = {
                    macro_of(models, "p", pdf) for pdf in models.state_pdfs[states, stream - 1]
                }
                assert found == {tree.leaf_macro(f"x{number}", stream)}
            else:
                assert {macro_of(models, "s", state) for state in states} == {f"x{number}"}
            tied = zip(*mixture(models, names[0], stream=stream), strict=True)
            for got, (count, mean, variance) in zip(tied, oracle.pooled(names, k), strict=True):
                expected = [count / oracle.occupancy(names), *mean, *variance]
                assert np.hstack(got) == pytest.approx(expected, rel=1e-5, abs=1e-6)


@pytest.mark.parametrize(("width", "least", "threshold"), [(1, 0, 14), (11, 90, 60), (37, 0, 330)])
def test_htk_trees(instruction_set, width, least, threshold):
    models, questions = (
        named_models(triphones(PHONES, "x"), width, widths=(width,)),
        random_questions(width),
    )
    oracle = BruteForce(models, write_statistics(models), [1], [1])
    edit(models, script(questions, f"RO {least}", f"TB {threshold} x {{*.state[2]}}"))
    check(models, oracle, *oracle.grow(questions, threshold, least, merge=True), [1])


def test_hts_trees_weigh_streams_and_floor_their_scores(instruction_set):
    models = named_models(triphones(PHONES, "x"), widths=(3, 2), weights=[0.5, 2.0])
    oracle = BruteForce(models, write_statistics(models), [1, 2], [0.5, 2.0], floor=1.5)
    questions, rules = random_questions(1, 20), TreeRules(least_variance=1.5)
    edit(models, script(questions, "TB 50 x {*.state[2]}"), follows_hts=True, trees=rules)
    check(models, oracle, *oracle.grow(questions, 50, merge=True, hts=True), [1, 2])


def test_mdl_on_multi_space_streams(instruction_set):
    models = named_models(triphones(PHONES, "x"), widths=(2, 1, 1), mixtures=2)
    models.multi_space[1:] = 1
    nothing = Ragged.from_rows([[]], np.float32)
    rng = np.random.default_rng(0)
    for pdf in models.state_pdfs[:, 1:].ravel():
        empty = models.add_gaussians(models.means.extend(nothing), models.variances.extend(nothing))
        models.pdf_gaussians[pdf][1] = empty[0]
        models.pdf_weights[pdf][:] = rng.dirichlet([1, 1])
    oracle = BruteForce(models, write_statistics(models), [2, 3], [1, 1])
    questions, rules = random_questions(2, 20), TreeRules(mdl_factor=0.6, least_occupancy=50)
    edit(models, script(questions, "TB 999 x {*.state[2].stream[2-3]}"), trees=rules)
    threshold = 0.6 * 6 / 2 * np.log(oracle.occupancy(oracle.frames))
    check(models, oracle, *oracle.grow(questions, threshold, 50, hts=True), [2, 3])


def test_threads_change_nothing(monkeypatch):
    results = set()
    for threads in "1", "3":
        monkeypatch.setenv("VISEMIC_THREADS", threads)
        models = named_models(triphones(PHONES, "xy"), states=2)
        write_statistics(models)
        commands = [f"TB 9 {p}{s}_ {{*-{p}+*.state[{s}]}}" for p in "xy" for s in (2, 3)]
        edit(models, script(random_questions(0), *commands))
        results.add((format_mmf(models), Path("trees").read_text()))
    assert len(results) == 1


def test_a_large_offset_changes_no_split():
    asked = []
    for offset in 0, 4096:
        models = named_models(triphones(PHONES, "x"))
        models.means.values[:] = (models.means.values * 64).round() / 64 + offset
        write_statistics(models)
        edit(models, script(random_questions(0), "TB 5 x {*.state[2]}"))
        asked.append(Path("trees").read_text())
    assert asked[0] == asked[1]


def test_equal_states_are_never_split_by_rounding():
    models = named_models(triphones(PHONES, "x"))
    models.means.values[:], models.variances.values[:] = 0.3, 0.7
    write_statistics(models)
    edit(models, script(random_questions(0), "TB 0 x {*.state[2]}"))
    assert read_trees("trees").trees[0].leaves == ["x1"]


def test_of_equal_gains_the_earlier_leaf_is_split_first():
    models = named_models(["a-x+a", "a-x+b", "b-x+a", "b-x+c"], widths=(1,))
    states = [state_of(models, name) for name in models.logical]
    models.means.assign(models.pdf_gaussians.take(states).values, [0, 2, 64, 66])
    models.variances.values[:] = 1
    Path("stats").write_text("".join(f'1 "{name}" 1 8\n' for name in models.logical))
    edit(models, script({"left": ["a-*"], "c": ["*+c"], "b": ["*+b"]}, "TB 1 x {*.state[2]}"))
    assert read_trees("trees").trees[0].questions == ["left", "b", "c"]


def test_leaves_are_floored_and_states_without_frames_survive():
    models = named_models(["a-x+a", "b-x+a", "a-y+a"])
    set_floor(models, 0, [9, 0.001])
    unseen = mixture(models, "a-y+a")
    Path("stats").write_text('1 "a-x+a" 1 5\n2 "b-x+a" 1 5\n')
    edit(models, "LS stats TB 1 x {*-x+*.state[2]} TB 1 y {*-y+*.state[2]}")
    assert mixture(models, "a-x+a")[2][0][0] == 9
    assert np.array_equal(mixture(models, "a-y+a")[1:], unseen[1:])


def test_a_second_tree_on_the_same_states_sees_the_first():
    models = named_models(triphones("ab", "x"))
    write_statistics(models)
    edit(models, script({"a": ["a-*"]}, "TB 1e9 x {*.state[2]}", "TB 0 y {*.state[2]}"))
    assert [tree.leaves for tree in read_trees("trees").trees] == [["x1"], ["y1"]]


@pytest.mark.parametrize(
    ("options", "items", "cause"),
    [
        ({"mixtures": 2}, "*.state[2]", "single Gaussians"),
        ({"full": True}, "*.state[2]", "diagonal"),
        ({"states": 2}, "*.state[2-3]", "more than one number"),
        ({"states": 2, "widths": (1, 1)}, "*.state[2-3].stream[1]", "more than one number"),
        ({"widths": (1, 1)}, "a.state[2].stream[1],b.state[2].stream[2]", "same streams"),
    ],
)
def test_what_cannot_be_clustered(options, items, cause):
    models = named_models("ab", **options)
    write_statistics(models)
    with pytest.raises(VisemicError, match=f"line 2.*{cause}") as raised:
        edit(models, f"LS stats\nTB 1 x {{{items}}}")
    assert raised.value.number == 2663

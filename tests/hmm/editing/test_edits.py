"""The commands that change parameters and their sharing."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from context_models import edit, macro_of, mixture, named_models, state_of, write_statistics
from visemic._kernels.mmf import halve_components
from visemic.errors import VisemicError
from visemic.formats.mmf import read_mmf
from visemic.formats.mmf_writer import format_floors, format_mmf
from visemic.hmm.model_set import NONE


def reloaded(models):
    Path("saved").write_bytes(format_mmf(models))
    return read_mmf("saved")


def test_transitions_are_rescaled_once_even_when_shared():
    models = edit(named_models("ab", states=2), "TI T {*.transP}")
    old = models.transition_matrix(1)[1].copy()
    edit(models, "AT 2 4 0.2 {*.transP}")
    assert_allclose(models.transition_matrix(2)[1], [0, *(0.8 * old[1:3]), 0.2], rtol=1e-6)
    edit(models, "RT 2 4 {a.transP}")
    assert_allclose(models.transition_matrix(2)[1], old, rtol=1e-6)


def test_what_ti_keeps():
    models = named_models("abc", states=3)
    before = {(name, s): mixture(models, name, s) for name in "abc" for s in (2, 3, 4)}
    edit(
        models,
        "TI s {*.state[2]} TI u {*.state[3].mix[1].mean} TI v {*.state[3].mix[1].cov}"
        "TI m {a.state[4].mix[1],(c,b).state[4].mix[1]}",
    )
    broadest = max("abc", key=lambda name: before[name, 2][2][0].prod())
    models = reloaded(models)
    for name in "abc":
        assert_allclose(mixture(models, name)[1], before[broadest, 2][1], rtol=1e-6)
        _, mean, variance = mixture(models, name, 3)
        assert_allclose(mean, np.mean([before[n, 3][1] for n in "abc"], axis=0), rtol=1e-5)
        assert_allclose(variance, np.max([before[n, 3][2] for n in "abc"], axis=0), rtol=1e-6)
        assert_allclose(mixture(models, name, 4)[1], before["c", 4][1], rtol=1e-6)


def test_tying_again_leaves_the_first_macro_alone():
    models = edit(named_models("abc"), "TI x {(a,b).state[2].mix[1].mean}")
    first = mixture(models, "a")[1]
    edit(models, "TI y {(b,c).state[2].mix[1].mean}")
    assert_allclose(mixture(models, "a")[1], first)
    assert not np.allclose(mixture(models, "b")[1], first)


def test_a_run_of_ties_is_the_same_as_one_at_a_time():
    rng = np.random.default_rng(0)
    parts = rng.choice(["state[2]", "state[2]", "state[3]", "transP", "state[2].mix[1].mean"], 40)
    commands = [
        f"TI t{number} {{({','.join(rng.choice([*'abcdefgh'], 2))}).{part}}}"
        for number, part in enumerate(parts)
    ]
    together, apart = (
        edit(named_models("abcdefgh", states=2), between.join(commands))
        for between in ("\n", "\nTR 0\n")
    )
    assert format_mmf(together) == format_mmf(apart)


def test_a_name_that_is_tied_twice_is_located():
    with pytest.raises(VisemicError, match=r"line 2.*already"):
        edit(named_models("abc"), "TI x {a.state[2]}\nTI x {b.state[2]}\nTI y {c.state[2]}")


def test_untying_copies_deeply_and_frees_the_name():
    models = edit(
        named_models("ab"), "TI v {*.state[2].mix[1].cov} TI s {*.state[2]} UT {a.state[2]}"
    )
    assert_allclose(mixture(models, "a")[1:], mixture(models, "b")[1:])
    assert format_mmf(models).count(b'~v "v"') == 2
    edit(models, "UT {*.state[2]} MM s {b.state[2]} TI s {a.state[2]}")
    assert [macro_of(models, "s", state_of(models, name)) for name in "ab"] == ["s", "s1"]


def test_idle_macros_last_for_one_run():
    models = edit(named_models("ab"), "TI x {*.state[2]} TI y {*.state[2]}")
    assert list(models.macros["s"]) == ["x", "y"]
    assert list(edit(models, "").macros["s"]) == ["y"]


def test_mix_up_splits_each_component_before_any_twice():
    models = edit(named_models("a"), "MU 2 {a.state[2].mix}")
    models.pdf_weights[models.state_pdfs[state_of(models, "a"), 0]][:] = [0.1, 0.9]
    _, means, variances = mixture(models, "a")
    weights, new, _ = mixture(edit(models, "MU +2 {a.state[2].mix} MU 3 {a.state[2].mix}"), "a")
    shift = 0.2 * np.sqrt(variances[0])
    assert_allclose(weights, [0.05, 0.45, 0.45, 0.05], rtol=1e-6)
    assert_allclose(
        new, [means[0] + shift, means[1] + shift, means[1] - shift, means[0] - shift], 1e-5
    )


def test_halving_components_agrees_with_a_plain_loop():
    random = np.random.default_rng(0)
    weights = random.integers(0, 4, (200, 9)) / 8  # with ties, and dead slots anywhere
    weights[:, 4] += 0.125
    penalties = np.where(weights > 0, random.choice([0.0, 5000.0], weights.shape), np.inf)
    gaussians = np.arange(weights.size, dtype=np.int32).reshape(weights.shape)
    wanted, expected = random.integers(1, 10, len(weights)), []
    for *columns, count in zip(gaussians, weights, penalties, wanted, strict=True):
        slots = [(*slot, 0, False) for slot in zip(*columns, strict=True)]
        dead = [n for n, slot in enumerate(slots) if not slot[1]]
        for new in dead[: max(count - len(slots) + len(dead), 0)]:
            old = np.argmax([weight - penalty for _, weight, penalty, _, _ in slots])
            gaussian, weight, penalty, step, _ = slots[old]
            slots[old] = gaussian, weight / 2, penalty + 1, step + 1, True
            slots[new] = gaussian, weight / 2, penalty + 1, step - 1, True
        expected.append(slots)
    steps, halved = halve_components(gaussians, weights, penalties, wanted)
    assert_allclose(np.dstack([gaussians, weights, penalties, steps, halved]), expected)


def test_mix_up_refills_dead_slots():
    models = named_models("a", mixtures=3)
    pdf = models.state_pdfs[state_of(models, "a"), 0]
    models.pdf_weights[pdf][:], models.pdf_gaussians[pdf][0] = [0, 0.2, 0.8], NONE
    assert_allclose(mixture(edit(models, "MU 3 {a.state[2].mix}"), "a")[0], [0.4, 0.2, 0.4])


@pytest.mark.parametrize(("hts", "sizes"), [(False, [2, 1]), (True, [2, 2])])
def test_mix_without_a_stream(hts, sizes):
    models = edit(named_models("a", widths=(1, 1)), "MU 2 {a.state[2].mix}", follows_hts=hts)
    assert [len(mixture(models, "a", stream=stream)[0]) for stream in (1, 2)] == sizes


def moments(models, name):
    weights, means, variances = mixture(models, name)
    return weights @ means, weights @ (np.square(means) + variances)


def test_mix_down_keeps_the_moments_and_merges_the_nearest():
    models = edit(named_models("ab", mixtures=3), "MU 4 {a.state[2].mix}")
    before = {name: moments(models, name) for name in "ab"}
    weights = mixture(models, "b")[0]
    assert_allclose(mixture(edit(models, "MD 3 {*.state[2].mix}"), "a")[0], weights, rtol=1e-6)
    edit(models, "MD 1 {*.state[2].mix}")
    for name in "ab":
        assert_allclose(moments(models, name), before[name], rtol=1e-5)


def test_mix_down_at_once_is_the_same_as_step_by_step():
    at_once, by_steps = (
        edit(named_models("abc", mixtures=9), " ".join(f"MD {n} {{*.state[2].mix}}" for n in sizes))
        for sizes in ([3], range(8, 2, -1))
    )
    for name in "abc":
        assert_allclose(mixture(at_once, name)[1], mixture(by_steps, name)[1], atol=1e-5)


def test_components_follow_a_power_of_occupancy():
    models = named_models("ab", mixtures=3)
    Path("stats").write_text('1 "a" 1 100\n2 "b" 1 1600\n')
    edit(models, "LS stats PS 5 0.5")
    assert [len(mixture(models, name)[0]) for name in "ab"] == [2, 8]


def test_joined_mixtures_share_one_floored_pool():
    models = reloaded(edit(named_models("abc"), "JO 5 15000 TI pool {*.state[2].mix}"))
    assert sorted(models.macros["m"]) == [f"pool{n}" for n in range(1, 6)]
    for name in "abc":
        weights, means, _ = mixture(models, name)
        assert_allclose(means, mixture(models, "a")[1])
        assert weights.sum() == pytest.approx(1)
        assert weights.min() > 0.1


def test_floors_from_a_file_and_from_the_average():
    models = named_models("ab", widths=(1, 2))
    frames = write_statistics(models)
    old = [mixture(models, name, stream=2)[2][0] for name in "ab"]
    edit(models, "LS stats FA 0.9")
    floor = 0.9 * np.average(old, axis=0, weights=[frames[name][0] for name in "ab"])
    assert_allclose(mixture(models, "a", stream=2)[2][0], np.maximum(old[0], floor), rtol=1e-6)
    Path("floors").write_text(format_floors([[5], [6, 7]]))
    edit(models, "FC FV floors DV")
    assert_allclose(mixture(models, "b", stream=2)[2][0], [6, 7], rtol=1e-6)


def test_full_and_diagonal_keep_their_ties():
    models = edit(named_models("ab"), "TI c {*.state[2].mix[1].cov}")
    variance = mixture(models, "a")[2][0]
    models = reloaded(edit(models, "FC"))
    assert_allclose(
        models.inverses[models.macros["i"]["c"].row], np.diag(1 / variance).ravel(), 1e-6
    )
    models = reloaded(edit(models, "DV"))
    assert_allclose(models.variances[models.macros["v"]["c"].row], variance, rtol=1e-6)


def test_streams_split_and_change_width():
    models = named_models("ab", widths=(3,))
    Path("floors").write_text(format_floors([[0.1, 0.2, 0.3]]))
    _, (mean,), (variance,) = mixture(models, "a")
    edit(models, "FV floors MM s {*.state[2]} SU 2 1 2 MM u {a.state[2].mix[1].mean} SW 1 2 SW 2 1")
    models = reloaded(models)
    assert_allclose(mixture(models, "a")[1:], [[[mean[0], 0]], [[variance[0], 1]]], rtol=1e-6)
    assert_allclose(mixture(models, "a", stream=2)[1], [[mean[1]]], rtol=1e-6)
    assert_allclose([*models.variance_floor(0), *models.variance_floor(1)], [0.1, 0, 0.2])
    assert (len(models.macros["s"]), len(models.macros["u"])) == (2, 1)


def test_a_standard_split_sets_energy_apart():
    models = named_models("a", widths=(6,))
    (mean,) = mixture(models, "a")[1]
    edit(models, "SK MFCC_E_D SS 3")
    assert_allclose(mixture(models, "a", stream=3)[1][0], mean[[2, 5]])


def test_splitting_a_full_covariance_keeps_its_blocks():
    models = named_models("a", widths=(3,), full=True)
    covariance = np.linalg.inv(models.inverses[1].reshape(3, 3))
    models = reloaded(edit(models, "SU 2 2 1"))
    assert_allclose(np.linalg.inv(models.inverses[0].reshape(2, 2)), covariance[:2, :2], rtol=1e-4)


def test_joining_takes_streams_with_their_macros():
    other = edit(named_models("ab", 1, widths=(1, 2)), "TI p {*.state[2].stream[2]}")
    Path("other").write_bytes(format_mmf(other))
    models = edit(named_models("ba", widths=(1, 2)), "TI p {*.state[2].stream[2]}")
    own = mixture(models, "a")
    models = reloaded(edit(models, "JM other {*.state[2].stream[2]}"))
    assert_allclose(mixture(models, "b", stream=2)[1], mixture(other, "b", stream=2)[1], rtol=1e-6)
    assert_allclose(mixture(models, "a")[1], own[1], rtol=1e-6)
    assert list(models.macros["p"]) == ["p"]


@pytest.mark.parametrize(
    ("script", "number", "cause"),
    [
        ("AT 2 9 0.1 {a.transP}", 2651, "no transition from 2 to 9"),
        ("RT 1 2 {a.transP}", 2632, "no other transition"),
        ("TI x {a.state[2]} TI x {b.state[2]}", 7036, "already a ~s macro"),
        ("TI x {a.state[2].stream[1-2].mix[1].mean}", 2630, "differ in size"),
        ("TI x {a.state[2].stream[1-2]}", 2630, "several streams"),
        ("TI x {*.state[2]} DM s x", 2632, "in use"),
        ("DM h a DM h b", 2632, "only model"),
        ("DM h c", 2635, "no ~h macro c"),
        ("TB 1 x {*.state[2]}", 2655, "needs statistics"),
        ("SU 2 1 1", 2641, "add up to 2, not 3"),
        ("SU 2 2 1", 2641, "single ordinary stream"),
        ("SW 3 1", 2651, "no ordinary stream 3"),
        ("JO 10 20000", 2634, "cannot sum to 1"),
        ("CT .", 2662, "no trees"),
        ("QS q {a} QS q {b}", 2661, "other patterns"),
    ],
)
def test_impossible_edits(script, number, cause):
    with pytest.raises(VisemicError, match=f"edit.hed, line 2.*{cause}") as raised:
        edit(named_models("ab", widths=(1, 2)), f"\n{script}")
    assert raised.value.number == number

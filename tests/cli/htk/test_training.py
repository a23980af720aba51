"""HCompV, HInit, HRest, HERest and HSMMAlign on a small synthetic corpus."""

import re
from pathlib import Path

import numpy as np
import pytest

from synthetic_models import random_models, sample
from visemic.formats.files import write_file
from visemic.formats.mmf import read_mmf
from visemic.formats.mmf_writer import format_mmf
from visemic.formats.parameters import encode_parameters, read_parameters
from visemic.signal.features import Features
from visemic.signal.kinds import Kind

PERIOD = 100000
PROTO = """~o <VecSize> 3 <USER> <BeginHMM> <NumStates> 4
<State> 2 <Mean> 3 0 0 0 <Variance> 3 1 1 1 <State> 3 <Mean> 3 0 0 0 <Variance> 3 1 1 1
<TransP> 4 0 1 0 0  0 .5 .5 0  0 0 .5 .5  0 0 0 0 <EndHMM>"""
HEREST = ["HERest", "-H", "start.mmf", "-M", "out"]


def write_frames(path, frames):
    write_file(path, encode_parameters(Features(frames.astype("f"), PERIOD, Kind.parse("USER"))))


@pytest.fixture
def truth(cli):
    """Write twelve utterances, with timed labels, and return the models that they came from."""
    rng = np.random.default_rng(0)
    models = random_models(rng, [("strict", 2)] * 3 + [("tee", 1)], (3,))
    models.means.values *= 6
    Path("start.mmf").write_bytes(format_mmf(models))
    Path("list").write_text("a\nb\nc\nd\n")
    Path("plain").write_text("a\nb\nc\n")
    Path("proto").write_text(PROTO)
    Path("out").mkdir()
    for number in range(12):
        order = rng.permutation(3)
        parts = [sample(models, [model], rng, stay=8) for model in order]
        times = np.cumsum([0, *map(len, parts)]) * PERIOD
        lines = [f"{times[i]} {times[i + 1]} {'abc'[model]}\n" for i, model in enumerate(order)]
        Path(f"{number}.lab").write_text("".join(lines))
        write_frames(f"{number}.fea", np.concatenate(parts))
    Path("all.scp").write_text("".join(f"{number}.fea\n" for number in range(12)))
    return models


def assert_fails(result, number, *phrases):
    assert result.status != 0
    assert f"ERROR [+{number}]" in result.err
    assert all(phrase in result.err for phrase in phrases), result.err
    assert not list(Path("out").iterdir())


def test_hcompv_measures_the_data(cli, truth):
    assert cli("HCompV", "-m", "-f", 0.1, "-S", "all.scp", "-M", "out", "proto").out == ""
    frames = np.concatenate([read_parameters(f"{n}.fea").frames for n in range(12)]).astype(float)
    model = read_mmf("out/proto")
    np.testing.assert_allclose(model.means[1], frames.mean(axis=0), rtol=1e-5)
    np.testing.assert_allclose(model.variances[1], frames.var(axis=0), rtol=1e-5)
    floor = Path("out/vFloors").read_text().split()[-3:]
    np.testing.assert_allclose(np.array(floor, float), 0.1 * frames.var(axis=0), rtol=1e-5)


def test_hcompv_names_a_constant_dimension(cli, truth):
    write_frames("flat.fea", np.c_[np.arange(9), np.full(9, 0.1), np.arange(9) ** 2])
    assert_fails(cli("HCompV", "-M", "out", "proto", "flat.fea"), 2021, "[2] never vary")
    assert cli("HCompV", "-v", 0.5, "-M", "out", "proto", "flat.fea").status == 0
    assert read_mmf("out/proto").variances[0][1] == 0.5


def test_hinit_and_hrest_recover_a_model(cli, truth):
    common = ["-l", "b", "-S", "all.scp", "-M", "out"]
    assert cli("HInit", *common, "-o", "b", "proto").status == 0
    traced = cli("HRest", "-T", 1, *common, "-g", "out/dur", "out/b").out
    history = np.array(re.findall(r"iter \d+ = +(\S+)", traced), float)
    assert len(history) > 1 and (np.diff(history) > -1e-4).all()
    np.testing.assert_allclose(read_mmf("out/b").means[0], truth.means[2], atol=0.3)
    assert 4 < read_mmf("out/dur").means[0][0] < 12


@pytest.mark.parametrize(("tool", "number"), [("HInit", 2121), ("HRest", 2221)])
def test_a_label_that_never_occurs(cli, truth, tool, number):
    assert_fails(cli(tool, "-l", "z", "-S", "all.scp", "-M", "out", "proto"), number, "labelled z")


def test_herest_is_quiet_until_traced(cli, truth):
    result = cli(*HEREST, "-S", "all.scp", "plain")
    assert (result.status, result.out, result.err) == (0, "", "")
    traced = cli(*HEREST, "-T", 1, "-S", "all.scp", "plain").out
    assert re.search(r"average log prob per frame = -\d\.\d+e\+00\n", traced)


def run_shards(cli, *arguments):
    Path("sums").mkdir()
    for shard in (1, 2, 3):
        files = [f"{number}.fea" for number in range(shard - 1, 12, 3)]
        assert cli("HERest", "-p", shard, "-M", "sums", *arguments, *files).status == 0
    return sorted(Path("sums").iterdir())


def test_merged_shards_give_the_same_models(cli, truth):
    cli(*HEREST, "-s", "stats", "-S", "all.scp", "plain")
    expected = Path("out/start.mmf").read_text(), Path("stats").read_text()
    shards = run_shards(cli, "-s", "sums/stats", "-H", "start.mmf", "plain")
    assert [path.name for path in shards] == ["HER1.acc", "HER2.acc", "HER3.acc"]
    assert cli(*HEREST, "-p", 0, "-s", "stats", "plain", *shards).status == 0
    assert (Path("out/start.mmf").read_text(), Path("stats").read_text()) == expected


def test_merged_hsmm_shards_give_the_same_models(cli, truth):
    cli(*HEREST, "-g", "dur.mmf", "-S", "all.scp", "plain")
    hsmm = ["-H", "start.mmf", "-N", "dur.mmf", "-u", "tmvwdmv", "plain", "plain"]
    cli("HERest", "-M", "out", "-R", "out", "-S", "all.scp", *hsmm)
    expected = {path: path.read_text() for path in Path("out").iterdir()}
    shards = run_shards(cli, *hsmm)
    assert cli("HERest", "-p", 0, "-M", "out", "-R", "out", *hsmm, *shards).status == 0
    assert len(expected) == 2 and {path: path.read_text() for path in expected} == expected
    assert "missing" in cli("HERest", "-p", 0, "-M", "out", "-R", "out", *hsmm, *shards[1:]).err


def test_bad_accumulators_are_refused(cli, truth):
    first, second, _ = run_shards(cli, "-H", "start.mmf", "plain")
    merge = [*HEREST, "-p", 0, "plain"]
    Path("copy.acc").write_bytes(first.read_bytes())
    assert_fails(cli(*merge, first, "copy.acc"), 7150, "copy.acc", "already read")
    second.write_bytes(second.read_bytes()[:-8])
    assert_fails(cli(*merge, first, second), 7150, "HER2.acc", "cut short")
    assert_fails(cli(*merge, "0.fea"), 7150, "0.fea", "not one of")
    truth.means[0][0] += 1
    Path("start.mmf").write_bytes(format_mmf(truth))
    assert_fails(cli(*merge, first), 7150, "other models")


def test_every_label_without_a_model_is_listed(cli, truth):
    Path("3.lab").write_text("a\n\nB\nc\n")
    Path("7.lab").write_text("a\nzh\n")
    result = cli(*HEREST, "-S", "all.scp", "plain")
    assert_fails(result, 7321, "3.lab, line 3, at 'B'", "B (nearest: b), zh")


@pytest.mark.parametrize("labels", ["d a", "a d", "a d d b"])
def test_misplaced_tee_models(cli, truth, labels):
    Path("0.lab").write_text(labels.replace(" ", "\n"))
    assert_fails(cli(*HEREST, "-S", "all.scp", "list"), 7332, "0.lab", "at 'd'")


def test_files_that_cannot_be_aligned_are_named(cli, truth):
    write_frames("0.fea", np.zeros((5, 3)))
    Path("1.lab").write_text("")
    assert_fails(cli(*HEREST, "plain", "0.fea", "1.fea"), 7324, "0.fea", "1.fea")
    result = cli(*HEREST, "-S", "all.scp", "plain")
    assert result.status == 0
    assert "0.fea (6 frames needed, 5 present)" in result.err
    assert "1.fea (it has no labels)" in result.err


def test_a_late_failure_leaves_the_input_models_whole(cli, truth):
    before = Path("start.mmf").read_bytes()
    Path("11.fea").write_bytes(Path("11.fea").read_bytes()[:-9])
    assert "11.fea" in cli("HERest", "-H", "start.mmf", "-S", "all.scp", "plain").err
    result = cli("HERest", "-H", "start.mmf", "-s", "absent/stats", "plain", "0.fea")
    assert result.status != 0 and "absent/stats" in result.err
    assert Path("start.mmf").read_bytes() == before
    assert not list(Path().glob(".*"))


@pytest.mark.parametrize(
    ("flags", "number", "phrase"),
    [
        (["-u", "x"], 2320, "unknown letter"),
        (["-r", "-u", "a"], 2301, "-r with"),
        (["-t", 1, 2], 2319, "one number or three"),
        (["-v", -1], 5022, "-v"),
        (["-R", "out"], 2319, "duration models"),
    ],
)
def test_bad_flags(cli, truth, flags, number, phrase):
    assert_fails(cli(*HEREST, *flags, "-S", "all.scp", "plain"), number, phrase)


def test_hsmmalign_finds_the_boundaries(cli, truth):
    cli(*HEREST, "-g", "dur.mmf", "-S", "all.scp", "plain")
    models = ["-H", "start.mmf", "-N", "dur.mmf", "-m", "out", "plain", "plain"]
    assert cli("HSMMAlign", "-t", 6, "-S", "all.scp", *models).status == 0
    for number in range(12):
        assert Path(f"out/{number}.lab").read_text() == Path(f"{number}.lab").read_text()


def test_an_hsmm_trellis_that_does_not_fit_is_pruned(cli, truth):
    """20,000 frames of 2,400 states are three times the limit."""
    rng = np.random.default_rng(1)
    order = np.tile([0, 1, 2], 400)
    parts = [sample(truth, [model], rng, stay=8) for model in order]
    write_frames("long.fea", np.concatenate(parts))
    Path("long.lab").write_text("".join(f"{'abc'[model]}\n" for model in order))
    cli(*HEREST, "-g", "dur.mmf", "-S", "all.scp", "plain")
    models = ["-H", "start.mmf", "-N", "dur.mmf", "plain", "plain"]
    result = cli("HSMMAlign", "-m", "out", *models, "long.fea")
    assert "long.fea is long, so it was searched with a beam of 8000" in result.err
    ends = np.loadtxt("out/long.lab", usecols=1) / PERIOD
    assert np.mean(ends == np.cumsum([len(part) for part in parts])) > 0.95


def test_a_segment_with_no_path_does_not_take_its_neighbours_with_it(cli, truth):
    Path("rigid").write_text(PROTO.replace("0 .5 .5 0  0 0 .5 .5", "0 0 1 0  0 0 0 1"))
    for number, length in enumerate([2, 2, 3, 2]):
        write_frames(f"{number}.fea", np.random.default_rng(number).normal(size=(length, 3)))
    files = [f"{number}.fea" for number in range(4)]
    assert "using 3 examples" in cli("HRest", "-T", 1, "-i", 1, "-M", "out", "rigid", *files).out


def test_hsmmalign_labels_each_state(cli, truth):
    cli(*HEREST, "-g", "dur.mmf", "-S", "all.scp", "plain")
    models = ["-H", "start.mmf", "-N", "dur.mmf", "-m", "out", "plain", "plain"]
    assert cli("HSMMAlign", "-f", "-S", "all.scp", *models).status == 0
    rows = [line.split() for line in Path("out/5.lab").read_text().splitlines()]
    for first, second, given in zip(
        rows[::2], rows[1::2], Path("5.lab").read_text().splitlines(), strict=True
    ):
        start, end, name = given.split()
        assert first == [start, second[0], f"{name}[2]", name]
        assert second[1:] == [end, f"{name}[3]"]

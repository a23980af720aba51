import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synthetic_models import random_models
from visemic.arrays import Ragged
from visemic.errors import UnsupportedError, VisemicError
from visemic.formats.mmf import read_mmf
from visemic.formats.mmf_writer import MmfWriter, Style, format_floors, format_mmf
from visemic.hmm.model_set import NONE, Macro

ONE = """~o <VecSize> 2 <user>
~h "a"
<BeginHMM> <NumStates> 3
<State> 2
<Mean> 2
 1 -2.5
<Variance> 2
 .5 4.
<TransP> 3
 0 1 0
 0 0.75 0.25
 0 0 0
<EndHMM>
"""

SHARED = """~o <HMMSETID> lips <STREAMINFO> 2 2 1
<VECSIZE> 3 <USER_A_D>~v varFloor1 <VARIANCE> 2 0 1
~w w <SWEIGHTS> 2 1 0.5
~u u <MEAN> 1 3
~v v <VARIANCE> 1 2
~i i <INVCOVAR> 2 2 0.5 3
~t t <TRANSP> 4 0 1 0 0 0 .5 .5 0 0 0 .5 .5 0 0 0 0
~m m ~u u ~v v
~s s <NUMMIXES> 3 1 ~w w
<STREAM> 1 <MIXTURE> 3 0.25 <MEAN> 2 1 2 ~i i <MIXTURE> 1 0.75 <MEAN> 2 3 4 <VARIANCE> 2 5 6
<STREAM> 2 ~m m
~h a <BEGINHMM> <NUMSTATES> 4 <STATE> 3 ~s s <STATE> 2 ~s s ~t t <ENDHMM>
"""

MULTI_SPACE = """~o <STREAMINFO> 2 1 1 <MSDINFO> 2 0 1 <VECSIZE> 2 <USER>
~p p <STREAM> 2 <NUMMIXES> 2
<MIXTURE> 1 1 <MEAN> 1 5 <VARIANCE> 1 1 <MIXTURE> 2 0 <MEAN> 0 <VARIANCE> 0
~h a <BEGINHMM> <NUMSTATES> 3 <STATE> 2 <SWEIGHTS> 2 1 1
<STREAM> 1 <MEAN> 1 0 <VARIANCE> 1 1 <STREAM> 2 ~p p
<TRANSP> 3 0 1 0 0 .5 .5 0 0 0 <ENDHMM>
"""


@pytest.fixture
def read(tmp_path):
    def call(*contents):
        paths = [tmp_path / f"file{i}.mmf" for i in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_mmf(*paths)

    return call


def test_text_has_the_layout_that_scripts_cut_by_line(read):
    assert format_mmf(read(ONE)).decode().split("\n") == [
        "~o",
        "<STREAMINFO> 1 2",
        "<VECSIZE> 2<NULLD><USER><DIAGC>",
        '~h "a"',
        "<BEGINHMM>",
        "<NUMSTATES> 3",
        "<STATE> 2",
        "<MEAN> 2",
        " 1.000000e+00 -2.500000e+00",
        "<VARIANCE> 2",
        " 5.000000e-01 4.000000e+00",
        f"<GCONST> {np.log((2 * np.pi) ** 2 * 2):e}",
        "<TRANSP> 3",
        " 0.000000e+00 1.000000e+00 0.000000e+00",
        " 0.000000e+00 7.500000e-01 2.500000e-01",
        " 0.000000e+00 0.000000e+00 0.000000e+00",
        "<ENDHMM>",
        "",
    ]


def test_binary_codes_of_each_dialect(read):
    models = read(ONE)
    mean = struct.pack(">Hff", 2, 1, -2.5)
    htk = b'~o\n:\5\0\1\0\2:\6\0\2:\7<USER><DIAGC>~h "a":\0:\4\0\3:\17\0\2:\24'
    assert format_mmf(models, binary=True).startswith(htk + mean)
    models.hts_dialect = True
    hts = b'~o\n:\5\0\1\0\2:\6\0\2:\10<USER><DIAGC>~h "a":\0:\4\0\3:\20\0\2:\25'
    assert format_mmf(models, binary=True).startswith(hts + mean)


def test_macros_become_shared_rows(read):
    models = read(SHARED)
    assert (models.kind, models.set_id, models.hts_dialect) == ("USER_D_A", "lips", False)
    state = models.macros["s"]["s"].row
    assert models.model_states[0].tolist() == [state, state]
    assert models.stream_weights[models.state_weights[state]].tolist() == [1, 0.5]
    first, second = models.state_pdfs[state]
    diagonal, dead, full = models.pdf_gaussians[first]
    assert (dead, models.pdf_weights[first].tolist()) == (NONE, [0.75, 0, 0.25])
    assert models.variances[models.gaussian_variances[diagonal]].tolist() == [5, 6]
    assert models.inverses[models.gaussian_inverses[full]].tolist() == [2, 0.5, 0.5, 3]
    assert models.pdf_gaussians[second].tolist() == [models.macros["m"]["m"].row]
    assert models.variance_floor(0).tolist() == [0, 1]


def test_dead_components_are_left_out_and_the_others_keep_their_numbers(read):
    text = format_mmf(read(SHARED)).decode()
    assert "<NUMMIXES> 3 1\n" in text
    assert [line[:11] for line in text.split("\n") if "MIXTURE" in line] == [
        "<MIXTURE> 1",
        "<MIXTURE> 3",
    ]


def test_a_faint_component_is_dead_and_rows_are_made_to_sum_to_one(read):
    assert format_mmf(read(SHARED.replace("0.25", "9e-6").replace("0.75", "1"))).count(b"<MIX") == 1
    assert format_mmf(read(ONE.replace("0.75 0.25", "0.753 0.251"))) == format_mmf(read(ONE))


def test_hts_keeps_empty_spaces_and_omits_weights_of_one(read):
    text = format_mmf(read(MULTI_SPACE)).decode()
    assert (
        '<MSDINFO> 2 0 1\n<VECSIZE> 2<NULLD><USER><DIAGC>\n~p "p"\n<STREAM> 2\n<NUMMIXES> 2\n'
        in text
    )
    assert "<MIXTURE> 2 0.000000e+00\n<MEAN> 0\n<VARIANCE> 0\n<GCONST> 0.000000e+00\n" in text
    assert "SWEIGHTS" not in text


def test_an_unused_pdf_gets_a_stream_that_it_fits(read):
    models = read("~o <STREAMINFO> 2 2 1 <USER> ~p p <STREAM> 2 <MEAN> 1 0 <VARIANCE> 1 1")
    assert b'~p "p"\n<STREAM> 2\n' in format_mmf(models)


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("hts", [False, True])
@pytest.mark.parametrize("source", [ONE, SHARED, MULTI_SPACE])
def test_round_trip(read, source, hts, binary):
    models = read(source)
    models.hts_dialect |= hts
    again = read(format_mmf(models, binary=binary))
    assert again.hts_dialect == models.hts_dialect or (source is ONE and not binary)
    again.hts_dialect = models.hts_dialect
    assert format_mmf(again) == format_mmf(models)


@pytest.mark.parametrize("binary", [False, True])
def test_a_large_set_is_the_same_on_any_number_of_threads(read, monkeypatch, binary):
    models = random_models(np.random.default_rng(0), [("skip", 3)], (20, 5), mixtures=2)
    models.add_models(models.model_states.take([0] * 1000), [0] * 1000)
    models.macros["h"] = {f"m{row}": Macro(row) for row in range(1001)}
    files = []
    for threads in "15":
        monkeypatch.setenv("VISEMIC_THREADS", threads)
        files += [format_mmf(read(format_mmf(models, binary=binary)), binary=binary)]
    assert files[0] == files[1]
    assert len(files[0]) > 1 << 20
    assert np.allclose(read(files[0]).means.values, np.tile(models.means.values, 1001), 1e-6, 0)


def test_numbers_are_printed_and_parsed_as_c_does(read):
    values = np.random.default_rng(0).integers(0, 2**32, 30000, np.uint32).view(np.float32)
    edges = [0, -0.0, 1e-45, 9.9999995, 1.0000005, 0.5**8 * 257, 12345675, 12345665, 3.4028235e38]
    values = np.float32([*edges, *10.0 ** np.arange(-44, 39), *values[np.isfinite(values)]])
    models = read(ONE)
    models.macros["u"]["u"] = Macro(models.means.extend(Ragged.from_rows([values], np.float32))[0])
    text = format_mmf(models)
    printed = text.decode().split("\n")[5].split()
    assert printed == [f"{value:e}" for value in values.tolist()]
    for spelling in (text, text.replace(b" ", b"\t")):
        assert (read(spelling).means[0] == np.array(printed, float).astype(np.float32)).all()


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text.lower().replace("<", "\n\n<").rstrip(),
        lambda text: text.replace(" 1 -2.5", "+1E0 -25e-1"),
        lambda text: text.replace("-2.5", "-25000000000000000000000e-22"),
        lambda text: text.replace(" 1 -2.5", " 1.000000e+000 -2.500000e+000"),
        lambda text: text.replace("4.\n", "4. <GCONST> 99\n"),
        lambda text: '~h "a" <BEGINHMM> <VECSIZE> 2 <USER>' + text.split("<BeginHMM>")[1],
    ],
)
def test_other_spellings_mean_the_same(read, change):
    assert format_mmf(read(change(ONE))) == format_mmf(read(ONE))


def test_a_prototype_takes_its_files_name(read):
    assert list(read(ONE.replace('~h "a"', "")).logical) == ["file0"]


@pytest.mark.parametrize("name", ['a"b', "a b\\", "é", "\udcff", "x^a-b+c@1/A:2", "<s>"])
def test_names_survive(read, name):
    models = read(ONE)
    models.macros["h"] = {name: Macro(0)}
    assert list(read(format_mmf(models)).logical) == [name]


def test_a_file_uses_the_macros_of_earlier_ones(read):
    macros, model = SHARED.split("~h")
    assert format_mmf(read(macros, "~h" + model)) == format_mmf(read(SHARED))
    assert read(format_floors([[0.5, 0]]), ONE).variance_floor(0).tolist() == [0.5, 0]


@pytest.mark.parametrize(
    "weights",
    [b'<TMIX> "g"\n 0.25*2 0.5', b':\20 "g"' + struct.pack(">fBf", 0.25 - 2, 2, 0.5)],
)
def test_tied_mixtures_are_shared_gaussians(read, weights):
    pool = "".join(f"~m g{i} <MEAN> 1 {i} <VARIANCE> 1 1\n" for i in (1, 2, 3))
    head = f"~o <VECSIZE> 1 <USER> {pool} ~s s <NUMMIXES> 3 ".encode()
    models = read(head + weights)
    assert models.pdf_gaussians[0].tolist() == [0, 1, 2]
    assert models.pdf_weights[0].tolist() == [0.25, 0.25, 0.5]


@pytest.mark.parametrize(
    ("old", "new", "number", "line", "token"),
    [
        ("-2.5", "nan", 7050, 6, "nan"),
        ("-2.5", "-2,5", 7050, 6, "-2,5"),
        ("-2.5", "1e39", 7031, 5, None),
        ("-2.5", "", 7050, 7, "<Variance>"),
        ("-2.5", "2 3", 7050, 6, "3"),
        (".5 4.", "-1 4", 7031, 7, None),
        ("<Variance> 2\n .5 4.", "<InvCovar> 2\n 1 2 1", 7031, 7, None),
        ("<Variance> 2\n .5 4.", "~v nothing", 7035, 7, "~v nothing"),
        ("<Variance> 2\n .5 4.", "<Variance> 1 1", 7030, 7, "<Variance>"),
        ("<Mean> 2", "<Mean> 30000", 7050, 5, "<Mean>"),
        ("<Mean> 2", "<Mean> 99999999999999999999", 7050, 5, "99999999999999999999"),
        ("<Mean>", "<Meen>", 7050, 5, "<Meen>"),
        ("<Mean>", "<Mixture> 1 0.5 <Mean>", 7031, 5, "<Mixture>"),
        ("<Mean>", "<Mixture> 2 1 <Mean>", 7050, 5, "2"),
        ("<Mean>", "<Mixture> 1 1 <Mean> 2 0 0 <Variance> 2 1 1 <Mixture> 1", 7050, 5, "<Mixture>"),
        ("<VecSize> 2", "<StreamInfo> 1 1 <MSDInfo> 1 1", 7030, 5, "<Mean>"),
        ("0.75", "0.5", 7031, 9, None),
        ("<NumStates> 3", "<NumStates> 4", 7050, 9, "<TransP>"),
        ("<VecSize> 2", "<VecSize> 3", 7030, 5, "<Mean>"),
        ("<VecSize> 2", "", 7032, 5, "<Mean>"),
        ("<VecSize> 2", "<VecSize> 2 <StreamInfo> 2 1 2", 7032, 1, "<VecSize>"),
        ("<user>", "<usr>", 7050, 1, "<usr>"),
        ("<user>", "", 7032, None, None),
        ('"a"', '"a', 7050, 2, "~h"),
        ("<EndHMM>\n", "", 7050, 13, None),
        ("~h", "~v varFloor1 <Variance> 1 1 ~h", 7023, None, None),
        ("~h", "~u x <Mean> 1 1 ~u x <Mean> 1 1 ~h", 7036, 2, "~u x"),
    ],
)
def test_faults_are_located(read, old, new, number, line, token):
    with pytest.raises(VisemicError) as caught:
        read(ONE.replace(old, new))
    error = caught.value
    assert (error.number, error.line) == (number, line)
    assert (error.token or "").startswith(token or "")
    assert str(error.file).endswith("file0.mmf")


@pytest.mark.parametrize(
    ("old", "new", "feature"),
    [
        ("<user>", "<DISCRETE>", "discrete"),
        ("<user>", "<user><GAMMAD>", "duration"),
        ("<TransP>", "<DURATION> 1 1 <TransP>", "duration"),
        ("~h", '~c "factor" ~h', "Cholesky"),
    ],
)
def test_other_kinds_of_model_are_refused_by_name(read, old, new, feature):
    with pytest.raises(UnsupportedError, match=feature):
        read(ONE.replace(old, new))


def test_dead_components_cannot_fill_the_memory(read):
    states = "".join(f"~s s{i} <NUMMIXES> 32767 ~m m\n" for i in range(1000))
    with pytest.raises(VisemicError, match="far more components"):
        read("~o <VECSIZE> 1 <USER> ~m m <MEAN> 1 0 <VARIANCE> 1 1\n" + states)


def test_utf16_is_named(read):
    with pytest.raises(VisemicError, match="UTF-16"):
        read(ONE.encode("utf-16"))


@given(st.sampled_from([SHARED, MULTI_SPACE]), st.booleans(), st.integers(0), st.binary(max_size=2))
def test_a_damaged_file_is_refused_or_is_consistent(tmp_path_factory, source, binary, at, junk):
    path = tmp_path_factory.getbasetemp() / "damaged.mmf"
    path.write_text(source)
    data = format_mmf(read_mmf(path), binary=binary)
    at %= len(data)
    path.write_bytes(data[:at] + junk + data[at + len(junk) :] * bool(junk))
    try:
        models = read_mmf(path)
    except VisemicError as error:
        assert error.file is not None
    else:
        assert np.isfinite(models.means.values).all()
        assert (
            not models.streams
            or np.isfinite(models.gconsts(range(len(models.gaussian_means)))).all()
        )


@pytest.mark.parametrize("table", ["means", "variances"])
def test_nan_is_never_written(read, table):
    models = read(ONE)
    getattr(models, table).values[0] = np.nan
    with pytest.raises(VisemicError, match='~h "a"'):
        format_mmf(models)


def test_users_files(shared):
    folder = shared / "data/user-files"
    paths = [folder / f"mmf/prosodylab_eng.{part}" for part in ("macros", "hmmdefs")]
    models, text = read_mmf(*paths), paths[1].read_text()
    assert (models.kind, len(models.logical)) == ("MFCC_D_A_0", text.count("~h"))
    means = [part.split("<")[0].split() for part in text.split("<MEAN> 39")[1:]]
    assert (models.means.values == np.array(means, float).astype(np.float32).ravel()).all()
    prototype = read_mmf(folder / "proto/french_proto")
    assert prototype.transition_matrix(0)[3].tolist() == pytest.approx([0, 0, 0, 0.7, 0.3])


@pytest.mark.parametrize("text", [ONE, SHARED, MULTI_SPACE])
def test_binary_files_are_read_in_either_byte_order(read, text):
    models = read(text)
    natural = MmfWriter(models, Style(binary=True, natural_order=True)).whole()
    assert natural.startswith(b"~o\n") and struct.pack("=f", 0.5) in natural
    assert b":\x05" + struct.pack("=h", models.streams) in natural
    assert format_mmf(read(natural)) == format_mmf(read(format_mmf(models, binary=True)))


def test_variances_that_collapsed_without_a_floor_are_read_as_next_to_nothing(read):
    assert read(ONE.replace(".5 4.", "0 -1e-6")).variances[0].tolist() == pytest.approx(
        [1e-20] * 2, rel=1e-6, abs=0
    )


def test_a_prototype_with_msdinfo_is_saved_in_the_dialect_of_hts(read):
    plain = SHARED.replace("~w w\n<STREAM>", "<STREAM>")
    assert not read(plain).hts_dialect
    assert read(plain.replace("<VECSIZE>", "<MSDINFO> 2 0 0 <VECSIZE>")).hts_dialect

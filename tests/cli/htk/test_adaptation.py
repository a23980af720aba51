"""Transforms as the tools name, store and find them. tests/recorded/ has their numbers."""

import re
from pathlib import Path

import numpy as np
import pytest

from recordings import RECORDED
from visemic.formats.mmf import read_mmf
from visemic.formats.mmf_writer import Style
from visemic.formats.transform_writer import format_transform
from visemic.formats.transforms import Library

MODELS = "-H recorded/herest/hmmdefs"
DATA = "-I data/phones.mlf -J recorded/hhed-classes -h */u%?.fea"
ALL = "-S data/train.scp data/phones"
SEMI_TIED = "TRANSKIND = SEMIT\nSPLITTHRESH = 1e6\n"
HLDA = f"{SEMI_TIED}NUMNUISANCEDIM = 1\n"


@pytest.fixture
def tool(cli):
    Path("recorded").symlink_to(RECORDED.resolve())
    Path("data").symlink_to(RECORDED.resolve() / "data")

    def call(command, config="", fails=False):
        Path("cfg").write_text(f"SPLITTHRESH = 50\n{config}")
        name, *words = command.split()
        for folder in re.findall(r"-[KM] (\w+)", command):
            Path(folder).mkdir(exist_ok=True)
        result = cli(name, "-C", "cfg", *words)
        assert bool(result.status) == fails, result.err
        return result

    return call


def score(tool, flags, config=""):
    output = tool(f"HERest -T 1 {flags} {DATA} -M scored {ALL}", config).out
    return float(re.search(r"average log prob per frame = (\S+)", output)[1])


@pytest.mark.parametrize(
    "style", [Style(), Style(True), Style(True, hts=True, natural_order=True)], ids=str
)
@pytest.mark.parametrize(
    "name", ["herest-mllr/0.a", "herest-mllr/1.c", "herest-semi-tied/SEMITIED"]
)
def test_a_transform_survives_every_style(tmp_path, name, style):
    folder, name = name.split("/")
    folders = [str(RECORDED / folder), str(RECORDED / "hhed-classes")]
    original = Library({}, folders).find("a", name)
    (tmp_path / name).write_bytes(format_transform(original, style))
    again = Library({}, folders).find("a", name, [str(tmp_path)])
    assert format_transform(again, Style()) == format_transform(original, Style())


def test_a_binary_transform_is_in_the_dialect_of_its_models(tool):
    Path("empty.hed").touch()
    tool(f"HHEd -p {MODELS} -M hts empty.hed data/phones", "SAVEBINARY = T")
    tool(f"HERest -H hts/hmmdefs -u a -K new x {DATA} {ALL}", "SAVEBINARY = T")
    transform = Library({}, ["new", "recorded/hhed-classes"]).find("a", "0.x")
    assert Path("new/0.x").read_bytes() == format_transform(transform, Style(True, hts=True))
    assert Path("new/0.x").read_bytes() != format_transform(transform, Style(True))


def test_shared_parts_and_other_spellings(tool):
    Path("parts").write_text(
        '\ufeff~x m <xform> 2 2 2 0\r\n0 2 ~y "b" <Bias> 4 1 2 3 4\r\n'
        "~f f <VecSize> 4 <Offset> ~y b\r\n"
        "<BlockInfo> 2 2 2 <Block> 1 ~x m <Block> 2 ~x m\r\n"
        "~g g <XformKind> MLLRMEAN <NumXforms> 1 <LinXform> 1 ~f f\r\n"
        "~a t <AdaptKind> BASE <BaseClasses> <MMFIDMask> * <Parameters> MIXBASE <NumClasses> 1\r\n"
        "<Class> 1 {(a,b,c,d).state[2-4].mix[1], sil.state[2-4].mix[1]}\r\n"
        "<XformSet> ~g g <XformWgtSet> <ClassXform> 1 1"
    )
    Path("apply.hed").write_text("AX t\n")
    tool(f"HHEd {MODELS} -H parts -M new apply.hed data/phones")
    old, new = (read_mmf(f"{folder}/hmmdefs").means.values for folder in ("recorded/herest", "new"))
    np.testing.assert_allclose(new.reshape(-1, 4), 2 * old.reshape(-1, 4) + [1, 2, 3, 4], atol=1e-5)
    assert Library({}, ["new"]).find("a", "parts").kind == "MLLRMEAN"


def test_speakers_may_be_mixed_or_sharded_or_share_a_file(tool):
    files = Path("data/train.scp").read_text().split()
    Path("mixed.scp").write_text("\n".join(sorted(files, key=lambda name: name[-5])))
    train, kind = f"HERest {MODELS} {DATA} -u a", "TRANSKIND = CMLLR\n"
    tool(f"{train} -K plain x {ALL}", kind)
    tool(f"{train} -K mixed x -S mixed.scp data/phones", kind)
    tool(f"{train} -K shard x -p 2 data/phones {' '.join(files[10:])}", kind)
    tool(f"{train} -K one x -z all {ALL}", f"{kind}KEEPXFORMDISTINCT = F\nSAVEBINARY = T")
    assert len({Path(f"{folder}/1.x").read_text() for folder in ("plain", "mixed", "shard")}) == 1
    adapted = score(tool, f"{MODELS} -a -J plain x")
    assert adapted > score(tool, MODELS)
    assert score(tool, f"{MODELS} -a -J . x -H one/all") == pytest.approx(adapted)
    assert Path("scored/all").read_bytes().split() == Path("one/all").read_bytes().split()


def test_a_limit_on_each_speakers_files_and_too_little_data(tool):
    tool(f"HERest {MODELS} {DATA} -u a -l 3 -K some x {ALL}")
    tool(
        f"HERest {MODELS} {DATA} -K three x -u a data/phones data/u00.fea data/u01.fea data/u02.fea"
    )
    assert Path("some/0.x").read_text() == Path("three/0.x").read_text()
    result = tool(f"HERest {MODELS} {DATA} -u a -K none x {ALL}", "SPLITTHRESH = 1e6")
    assert "change nothing: none/0.x, none/1.x" in result.err
    assert score(tool, f"{MODELS} -a -J none x") == score(tool, MODELS)


@pytest.mark.parametrize("config", ["MLLRDIAGCOV = T", "TRANSKIND = CMLLR\nSAVEFULLC = T"])
def test_a_speakers_saved_models_score_like_the_transform(tool, config):
    tool(
        f"HERest {MODELS} {DATA} -h *.%%% -u a -K new x -M new {ALL}",
        f"{config}\nSAVESPKRMODELS = T",
    )
    through = score(tool, f"{MODELS} -a -J new x", "INXFORMMASK = *.%%%")
    assert score(tool, "-H new/hmmdefs.fea.x") == pytest.approx(through, rel=1e-5)


def test_each_mmf_of_a_speaker_is_saved_beside_the_transform(tool):
    text = Path("recorded/herest/hmmdefs").read_text()
    Path("first").write_text(text[: text.index('~h "c"')])
    Path("second").write_text(text[text.index('~h "c"') :])
    flags = f"-H first -H second {DATA} -h *.%%% -u a -K new x -M other"
    tool(f"HERest {flags} {ALL}", "SAVESPKRMODELS = T")
    assert sorted(p.name for p in Path("new").iterdir()) == ["fea.x", "first.fea.x", "second.fea.x"]
    assert list(read_mmf("new/first.fea.x").macros["h"]) == ["a", "b"]
    assert not list(Path("other").iterdir())
    Path("second").rename("first.mmf")
    clashing = f"HERest {flags.replace('second', 'first.mmf')} {ALL}"
    assert "under one name" in tool(clashing, "SAVESPKRMODELS = T", fails=True).err


def test_semi_tied_sums_merge_from_shards(tool):
    train = f"HERest {MODELS} {DATA} -u stw"
    tool(f"{train} -K whole -M whole {ALL}", SEMI_TIED)
    for shard in "01":
        files = " ".join(map(str, sorted(Path("data").glob(f"u{shard}?.fea"))))
        tool(f"{train} -p {int(shard) + 1} data/phones {files}", SEMI_TIED)
    tool(f"{train} -K merged -M merged -p 0 data/phones HER1.acc HER2.acc", SEMI_TIED)
    whole, merged = (score(tool, f"-H {f}/hmmdefs -J {f}") for f in ("whole", "merged"))
    assert merged == pytest.approx(whole) and whole > score(tool, MODELS)
    plain = tool(f"HERest {MODELS} -M x -p 0 data/phones HER1.acc HER2.acc", fails=True)
    assert "for other models" in plain.err


@pytest.mark.parametrize("binary", ["F", "T"])
def test_hlda_as_a_parent_and_as_an_input_transform(tool, binary):
    train, config = f"HERest {MODELS} {DATA} -u stw", f"{HLDA}SAVEBINARY = {binary}\n"
    tool(f"{train} -K parent -M parent {ALL}", config)
    tool(f"{train} -K bare -M bare {ALL}", f"{config}SEMITIED2INPUTXFORM = T\nSAVEINPUTXFORM = F")
    Path("attach.hed").write_text("XF bare/SEMITIED\n")
    tool("HHEd -H bare/hmmdefs -M named attach.hed data/phones", config)
    Path("project.hed").write_text("PR\n")
    Path("parent/global").symlink_to(RECORDED.resolve() / "hhed-classes/global")
    tool("HHEd -H parent/hmmdefs -M projected project.hed data/phones", config)
    assert read_mmf("bare/hmmdefs").input_transform is None
    assert read_mmf("parent/hmmdefs").nuisance_size == 1
    assert read_mmf("projected/hmmdefs").vector_size == 3
    assert score(tool, "-H projected/hmmdefs") == pytest.approx(score(tool, "-H named/hmmdefs"))


def test_an_input_transform_before_the_differences(tool):
    """Doubling the statics doubles their differences too."""
    text = Path("recorded/herest/hmmdefs").read_text().replace("<USER>", "<USER_D>")
    Path("hmmdefs").write_text(text)
    Path("set.hed").write_text("XF twice\n")
    for name in Path("data/train.scp").read_text().split():
        data = Path(name).read_bytes()
        statics = np.frombuffer(data[12:], ">f4").reshape(-1, 4)[:, :2]
        Path(name[5:]).write_bytes(data[:8] + b"\0\10\0\11" + statics.tobytes())
    outputs = []
    for flag, size in ("<PREQUAL>", 2), ("", 4):
        matrix = " ".join(map(str, 2 * np.eye(size).ravel()))
        blocks = f"<VECSIZE> {size} <BLOCKINFO> 1 {size} <BLOCK> 1 <XFORM> {size} {size} {matrix}"
        Path("twice").write_text(f"~j twice <MMFIDMASK> * <USER_D> {flag} <LINXFORM> {blocks}")
        tool("HHEd -H hmmdefs -M new set.hed data/phones")
        command = "HERest -T 1 -I data/phones.mlf -H {} -M scored data/phones u00.fea u01.fea"
        outputs.append(tool(command.format("new/hmmdefs"), "TARGETKIND = USER_D").out)
    assert outputs[0] == outputs[1] != tool(command.format("hmmdefs"), "TARGETKIND = USER_D").out


@pytest.mark.parametrize(
    ("flags", "config", "message"),
    [
        ("-a -J recorded x", "", "~a 0.x is not in recorded"),
        ("-u a -h x%", "", "the mask finds no speaker in data/u00.fea"),
        ("-u at", "", "transforms alone"),
        ("-u a", "ADAPTKIND = TREE", "Set REGTREE"),
        ("-u a", "TRANSKIND = SEMIT", "TRANSKIND does not suit -u"),
        ("-u a", "TRANSKIND = MLLRCOV\nUSEBIAS = T", "cannot have a bias"),
        ("-u a", "USEMAPLR = T", "USEMAPLR (priors on transforms) is not supported"),
        ("-u a", 'SPLITTHRESH = "Vector 2 1 1"', "there are 1 streams"),
        ("-u a -E recorded/herest-mllr a -K new a", "", "0.a would be its own parent"),
        ("-E recorded/herest-mllr a", "", "of kind MLLRMEAN is not supported"),
        ("-u pmt", "", "MAP for transitions"),
        ("-u s", f"{SEMI_TIED}NUMNUISANCEDIM = 4", "a dimension to keep"),
        ("-b", "", "need duration models"),
        ("", "ALIGNMODELMMF = other", "Set ALIGNHMMLIST"),
    ],
)
def test_mistakes(tool, flags, config, message):
    result = tool(f"HERest {MODELS} {DATA} {flags} -M new {ALL}", config, fails=True)
    assert message in result.err.replace("recorded/hhed-classes, ", "")
    assert not list(Path("new").iterdir())


@pytest.mark.parametrize(
    ("flags", "message"),
    [("-j 1", "-j needs -K"), ("-K new x", "the files for 0.x are not next to each other")],
)
def test_mistakes_in_adapting_while_decoding(tool, flags, message):
    files = "data/dict data/phones data/u00.fea data/u10.fea data/u01.fea"
    words = DATA.replace("phones.mlf", "words.mlf")
    assert message in tool(f"HVite {flags} {MODELS} {words} -i out {files}", fails=True).err


def test_a_transform_that_is_its_own_parent(tool):
    text = Path("recorded/herest-mllr/0.b").read_text()
    Path("0.a").write_text(text.replace('"rtree.base"', '"global"'))
    result = tool(f"HERest {MODELS} {DATA} -a -J . a -M new {ALL}", fails=True)
    assert "its own parent" in result.err

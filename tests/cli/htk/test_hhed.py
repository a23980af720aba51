import os
from pathlib import Path

import numpy as np
import pytest

from context_models import named_models, triphones, write_statistics
from synthetic_models import random_models
from visemic.formats.mmf import read_mmf
from visemic.formats.mmf_writer import format_mmf
from visemic.formats.trees import read_trees
from visemic.hmm.editing.parts import references
from visemic.hmm.model_set import NONE
from visemic.jobs.edit_models import edit_models
from visemic.jobs.models import Destination, ModelFiles

TREE = "LS stats\nQS La {a-*}\nQS Ra {*+a}\nQS None {q-*}\nTB 0 x_ {*.state[2]}\nST trees\n"


@pytest.fixture
def hhed(cli):
    models = named_models(triphones("ab", "x"))
    Path("mmf").write_bytes(format_mmf(models))
    Path("list").write_text("\n".join(models.logical))
    write_statistics(models)

    def run(script, *flags):
        Path("edit.hed").write_text(script)
        return cli("HHEd", *flags, "-H", "mmf", "edit.hed", "list")

    return run


def test_only_warnings_are_printed(hhed):
    result = hhed(TREE + "TI t {q.transP}", "-w", "out")
    assert result.out.splitlines() == [
        " WARNING [-2631]  edit.hed, line 4: these questions match no model: None in HHEd",
        " WARNING [-2631]  edit.hed, line 7: the item list matches nothing in HHEd",
    ]
    assert len(read_mmf("out").macros["s"]) == 4


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize(
    "script",
    [
        "CL more",
        "MM s {a.state[2]} MM v {b.state[3].mix[1].cov} CL more TI t {*-a.transP} MM u {*.transP}",
        "CL more AT 2 4 0.2 {a-a.transP} TR 0",
        "CL more TI s {(a-a,a-b).state[2]}",
        "CL more TI u {(a-a,a-b).state[2].mix[1].mean} RT 2 2 {a-a.transP}",
        "CL more MM s {*.state[2]}",
        "CL more CO tied",
        "CL more CL more MU 3 {a-a.state[2].mix}",
        "MM v {a.state[2].mix[1].cov} MM m {b.state[2].mix[1]} MU 3 {*.state[2-3].mix}",
        "MU 3 {*.state[2].mix} MU 5 {a.state[2-3].mix}",
        "MU 3 {*.state[2].mix} TI v {*.state[2].mix[3].cov}",
    ],
)
def test_the_tool_saves_what_separate_copies_would_give(cli, script, full):
    """The tool lets the last copies of a script share their numbers, and `edit_models` does not."""
    models = random_models(np.random.default_rng(0), [("strict", 2)] * 2, mixtures=2, full=full)
    Path("mmf").write_bytes(format_mmf(models))
    Path("list").write_text("a\nb")
    Path("more").write_text("a\nb\na-a\nb-a\na-b")
    Path("edit.hed").write_text(script)
    edited = edit_models("edit.hed", ModelFiles("list", ["mmf"]), Destination(file="separate"))
    cli("HHEd", "-H", "mmf", "-w", "shared", "edit.hed", "list")
    assert Path("shared").read_bytes() == Path("separate").read_bytes()
    for letter in "suvi":
        used = references(edited, letter)
        unnamed = np.setdiff1d(used, [NONE, *(m.row for m in edited.macros[letter].values())])
        assert np.isin(used, unnamed).sum() == len(unnamed)


@pytest.mark.parametrize("ending", ["CL absent", "MU", "ST no/such/folder"])
def test_a_failure_writes_nothing(hhed, ending):
    before = Path("mmf").read_bytes()
    result = hhed(f"{TREE}CO tied\n{ending}")
    assert result.status != 0
    assert "ERROR [+" in result.err
    assert sorted(os.listdir()) == ["edit.hed", "list", "mmf", "stats"]
    assert Path("mmf").read_bytes() == before


def test_a_command_reads_what_an_earlier_one_wrote(hhed):
    Path("tied").write_text("stale")
    assert hhed(f"{TREE}LT ./trees CO ./tied AU tied", "-w", "out").status == 0
    assert len(read_mmf("out").logical) == 4


def test_hts_flags_and_variables_choose_its_style(hhed):
    Path("config").write_text("APPLYMDL = T\nMDLFACTOR = 1000\n")
    hhed(TREE, "-p", "-C", "config", "-w", "out")
    assert Path("trees").read_text().split() == ["{*}[2]", '"x_1"']
    hhed(TREE, "-C", "config", "-a", "0.01", "-w", "out")
    assert len(read_trees("trees").trees[0].leaves) == 4


@pytest.mark.parametrize("flags", ["-r 0", "-r 2", "-a 2", "-o new"])
def test_a_flag_that_changes_nothing_says_so(hhed, flags):
    assert not hhed(TREE, "-r", "1", "-w", "plain").err
    assert flags[:2] in hhed(TREE, *flags.split(), "-p", "-w", "out").err
    assert Path("out").read_bytes() == Path("plain").read_bytes()


def test_converting_leaves_the_models_alone(hhed):
    before = Path("mmf").read_bytes()
    assert hhed(f"{TREE}CM .").status == 0
    assert Path("pdf.1").exists()
    assert Path("mmf").read_bytes() == before


def test_aliases_can_be_dropped(hhed):
    Path("list").write_text("other a-x+a\n")
    hhed("CO tied", "-z", "-w", "out")
    assert Path("tied").read_text() == "a-x+a\n"


def test_showing_tracing_and_the_summary(hhed, cli):
    out = hhed("TI T {a-x+a.transP} SH TR 1 CO tied", "-w", "out").out
    assert "Name: a-x+a ~t T\n" in out
    assert "4 logical, 4 physical" in out
    assert "TB GAIN PREFIX ITEMS" in cli("HHEd", "-Q").out


def test_statistics_of_other_models(hhed):
    Path("stats").write_text('1 "a-x+A" 1 5\n')
    assert "[+7251]  stats: these models are not loaded: a-x+A (nearest: a-x+a)" in hhed(TREE).err
    Path("stats").write_text('1 "a-x+a" 1 5 6\n')
    assert "[+7250]" in hhed(TREE).err


@pytest.mark.parametrize(
    ("listed", "is_noted"),
    [
        ("a-x+a checked\nb-y+a checked\n", True),
        ("a-x+a shared\nb-x+a shared\n", False),
        ("a-x+a\nb-y+a a-x+a\n", False),
    ],
)
def test_a_column_of_remarks_in_a_list(hhed, listed, is_noted):
    Path("new").write_text(listed)
    result = hhed("CL new", "-w", "out")
    assert (result.status, "second column" in result.err) == (0, is_noted)

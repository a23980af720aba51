"""The commands that change which models there are, and those that use finished trees."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from context_models import (
    edit,
    macro_of,
    mixture,
    named_models,
    state_of,
    triphones,
    write_statistics,
)
from visemic.errors import VisemicError
from visemic.formats.model_list import read_model_list
from visemic.formats.trees import read_trees
from visemic.hmm.editing.tree_clustering import TreeRules

QUESTIONS = "LS stats QS La {a-*} QS Ra {*+a} QS Cx {*-x+*}\n"
UNMERGED = TreeRules(merge=False)


def write_list(*lines):
    Path("list").write_text("\n".join(lines))


def test_clones_share_only_macros():
    write_list("b-a+b", "a-a+b", "b", "a+a b-a+b")
    models = edit(named_models("ab", states=2), "MM s {a.state[3]} CL list")
    assert list(models.macros["h"]) == ["b-a+b", "a-a+b", "b"]
    assert models.logical["a+a"] == models.logical["b-a+b"]
    assert state_of(models, "b-a+b", 3) == state_of(models, "a-a+b", 3)
    assert state_of(models, "b-a+b") != state_of(models, "a-a+b")
    assert_allclose(mixture(models, "b-a+b")[1], mixture(models, "a-a+b")[1])


def test_every_phone_that_cannot_be_cloned_is_named():
    write_list("a-AA+a", "a-q+a")
    with pytest.raises(VisemicError, match=r"AA \(nearest: aa\), q"):
        edit(named_models(["aa"]), "CL list")


def test_compacting_needs_shared_parts_not_equal_numbers():
    write_list("a-a", "b-a", "c-a", "d-a")
    script = (
        "CL list TI T {(a-a,b-a,c-a).transP} TI u {(a-a,b-a,d-a).state[2].mix[1].mean}"
        "TI v {*.state[2].mix[1].cov} CO tied"
    )
    edit(named_models("a"), script)
    assert read_model_list("tied") == {"a-a": "a-a", "b-a": "a-a", "c-a": "c-a", "d-a": "d-a"}


def test_duplicates_share_the_macros_not_named():
    models = edit(named_models(["a-b+c"]), "MM s {*.state[2]} MM t {*.transP} DP s 2 :m :f")
    assert list(models.logical) == ["a-b+c", "a-b:m+c", "a-b:f+c"]
    assert macro_of(models, "s", state_of(models, "a-b:f+c")) == "s1:f"
    assert len({*models.model_transitions[list(models.logical.values())]}) == 1


def test_triphones_from_biphones():
    write_list("a-x+b", "c-x+b")
    models = named_models(["a-x", "c-x", "x+b"], states=3)
    left, right = mixture(models, "c-x")[1], mixture(models, "x+b", 3)[1]
    edit(models, "TI both {(a-x,c-x)} MT list made")
    assert_allclose([mixture(models, "a-x+b", state)[1] for state in (2, 3)], [left, right])
    assert len(set(read_model_list("made").values())) == 1


def tied(commands, **options):
    models = named_models(triphones("ab", "xy"), **options)
    write_statistics(models)
    transitions = "TI Tx {*-x+*.transP} TI Ty {*-y+*.transP}"
    return edit(models, f"{QUESTIONS}{transitions} {commands} ST trees", trees=UNMERGED)


def test_unseen_contexts_follow_the_trees():
    models = tied("TB 0 x {*-x+*.state[2]} TB 0 y {*-y+*.state[2]}")
    like = state_of(models, "b-y+a")
    write_list("a-x+a", "q-y+a")
    edit(models, "LT trees AU list")
    assert list(models.logical) == ["a-x+a", "q-y+a"]
    assert state_of(models, "q-y+a") == like
    assert macro_of(models, "t", models.model_transitions[models.logical["q-y+a"]]) == "Ty"


@pytest.mark.parametrize("streams", [[""], [".stream[1]", ".stream[2-3]"]])
def test_shared_trees_build_a_phone_that_was_never_seen(streams):
    commands = [
        f"TB 0 t{s}{k}_ {{*.state[{s}]{end}}}" for s in (2, 3) for k, end in enumerate(streams)
    ]
    models = tied(" ".join(commands), states=2, widths=(1, 2, 1))
    write_list("a-y+b", "a-new+b")
    edit(models, "LT trees AU list CO tied")
    assert read_trees("trees").trees[0].base == ("*",)
    assert len(set(read_model_list("tied").values())) == 1


def test_a_phone_without_a_tree_is_named():
    models = tied("TB 0 x {*-x+*.state[2]}")
    write_list("a-z+a", "q-y+a", "q-x+a")
    with pytest.raises(VisemicError, match=r"a-z\+a \(state 2\), q-y\+a \(state 2\)\. ") as raised:
        edit(models, "LT trees AU list")
    assert raised.value.number == 2662


def test_trees_of_whole_models():
    models = tied("TB 0 x {*-x+*}")
    write_list("b-x+a", "q-x+a", "a-x+a")
    edit(models, "LT trees AU list CO tied")
    assert models.logical["q-x+a"] == models.logical["b-x+a"] != models.logical["a-x+a"]


def test_imposed_trees_lose_their_empty_leaves():
    tied("TB 0 x {*.state[2]}")
    names = ["a-x+a", "a-x+b", "a-x+c"]
    models = named_models(names, 1)
    frames = write_statistics(models)
    means = [mixture(models, name)[1][0] for name in names[1:]]
    edit(models, "LS stats LT trees IT pruned")
    (tree,) = read_trees("pruned").trees
    assert (tree.questions, sorted(tree.leaves)) == (["Ra"], sorted(models.macros["s"]))
    expected = np.average(means, axis=0, weights=[frames[name][0] for name in names[1:]])
    assert_allclose(mixture(models, "a-x+c")[1][0], expected, rtol=1e-5)


def test_files_for_hts_engine():
    models = tied(
        "TB 0 a_ {*.state[2].stream[1]} TB 1e9 b_ {*.state[2].stream[2-3]}", widths=(1, 2, 1)
    )
    edit(models, "LT trees CT . CM .")
    data = Path("pdf.2").read_bytes()
    pdfs = [mixture(models, "a-x+a", stream=stream) for stream in (2, 3)]
    assert data[:4] == b"\0\0\0\1"
    assert_allclose(
        np.frombuffer(data[4:], ">f4"), np.hstack([p[k][0] for k in (1, 2) for p in pdfs])
    )
    assert Path("trees.2").read_text().split()[-2:] == ["{*}[2]", '"b_1"']
    leaf = macro_of(models, "p", models.state_pdfs[state_of(models, "b-y+a"), 0])
    rows = np.fromfile("pdf.1", ">f4", offset=4).reshape(8, 2)
    assert_allclose(rows[int(leaf[2:]) - 1], np.ravel(mixture(models, "b-y+a")[1:]))
    edit(models, "LT trees CM .", old_engine=True)
    assert np.fromfile("pdf.2", ">i4", 4).tolist() == [0, 2, 3, 1]
    in_pairs = np.frombuffer(data[4:], ">f4").reshape(2, 3).T
    assert_allclose(np.fromfile("pdf.2", ">f4", offset=16), in_pairs.ravel())

import re
from pathlib import Path

import pytest

from visemic.errors import VisemicError
from visemic.formats.config import Config
from visemic.formats.files import Outputs
from visemic.hmm.model_set import Macro
from visemic.jobs.models import (
    Destination,
    ModelFiles,
    load_model,
    load_models,
    rename_model,
    save_model,
    save_models,
)

OPTIONS = "~o <VECSIZE> 1 <USER>\n"
FLOOR = "~v varFloor1 <VARIANCE> 1 0.1\n"


def model(name, mean=0):
    return (
        f"~h {name} <BEGINHMM> <NUMSTATES> 3 <STATE> 2 <MEAN> 1 {mean} <VARIANCE> 1 1\n"
        "<TRANSP> 3 0 1 0 0 .5 .5 0 0 0 <ENDHMM>\n"
    )


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("hmm", "out"):
        Path(folder).mkdir()
    contents = {
        "macros": OPTIONS + FLOOR + "~u spare <MEAN> 1 0",
        "defs": model("a", 1) + model("other") + model("b", 2),
        "list": "b\nx a\n",
        "hmm/a.def": OPTIONS + model("a"),
        "hmm/b.def": OPTIONS + model("b").replace("~h b", ""),
    }
    for name, text in contents.items():
        Path(name).write_text(text)


IN_MMFS = ModelFiles("list", ["macros", "defs"])
IN_FOLDER = ModelFiles("list", folder="hmm", extension="def")


def saved(models, save=save_models, **settings):
    """Return the macro headers, whether definitions or uses, of each file written."""
    with Outputs() as outputs:
        save(models, Destination("out", **settings), outputs)
    found = {path.name: re.findall("~.*", path.read_text()) for path in Path("out").iterdir()}
    return {name: " ".join(lines).replace('"', "") for name, lines in found.items()}


def mean_of(models, name):
    (state,) = models.model_states[models.logical[name]]
    (gaussian,) = models.pdf_gaussians[models.state_pdfs[state, 0]]
    return models.means[models.gaussian_means[gaussian]][0]


def test_the_list_chooses_and_ties_models():
    models = load_models(IN_MMFS)
    assert (list(models.macros["h"]), len(models.model_states)) == (["b", "a"], 2)
    assert {name: mean_of(models, name) for name in models.logical} == {"b": 2, "x": 1}
    with pytest.raises(VisemicError, match="not listed: other"):
        load_models(IN_MMFS._replace(allow_others=False))


def test_a_later_definition_wins():
    Path("later").write_text(model("b", 7))
    assert mean_of(load_models(ModelFiles("list", ["macros", "defs", "later"])), "b") == 7


def test_every_missing_model_is_named():
    Path("list").write_text("a\nOther\nzz\n")
    with pytest.raises(VisemicError, match=r"Other \(nearest: other\), zz"):
        load_models(IN_MMFS)


def test_macros_return_to_their_files():
    expected = {"macros": "~o ~u spare ~v varFloor1", "defs": "~o ~h a ~h b"}
    assert saved(load_models(IN_MMFS)) == expected


def test_new_macros_go_with_the_models():
    models = load_models(IN_MMFS)
    models.model_transitions[:] = 0
    models.macros["t"]["T"] = Macro(0)
    assert saved(models)["defs"] == "~o ~t T ~h a ~t T ~h b ~t T"


def test_a_macro_moves_up_to_the_first_file_that_uses_it():
    Path("late").write_text("~t T <TRANSP> 3 0 1 0 0 .1 .9 0 0 0")
    models = load_models(ModelFiles("list", ["macros", "defs", "late"]))
    models.model_transitions[0] = models.macros["t"]["T"].row
    found = saved(models)
    assert (found["defs"], found["late"]) == ("~o ~t T ~h a ~h b ~t T", "~o")


def test_one_file_for_everything():
    found = saved(load_models(IN_MMFS), file="elsewhere/all")
    assert found == {"all": "~o ~u spare ~v varFloor1 ~h a ~h b"}


def test_models_from_a_folder_are_saved_together():
    assert saved(load_models(IN_FOLDER), extension="new") == {"newMacros": "~o ~h a ~h b"}


def test_or_kept_distinct():
    found = saved(load_models(IN_FOLDER), extension="new", keep_distinct=True)
    assert found == {"a.new": "~o ~h a", "b.new": "~o ~h b"}


def test_a_name_cannot_lead_out_of_the_folder():
    models = load_models(IN_FOLDER)
    models.macros["h"]["../b"] = models.macros["h"].pop("b")
    with pytest.raises(VisemicError, match="cannot be a file's"):
        saved(models, keep_distinct=True)
    assert not any(Path("out").iterdir())


def test_two_mmfs_cannot_be_saved_under_one_name():
    Path("hmm/defs").write_text(OPTIONS)
    with pytest.raises(VisemicError, match="under one name"):
        saved(load_models(ModelFiles("list", ["hmm/defs", "defs"])))


def test_without_a_folder_the_files_read_are_replaced():
    models = load_models(IN_MMFS)
    models.means.values += 1
    with Outputs() as outputs:
        save_models(models, Destination().configured(Config.of(SAVEBINARY="T")), outputs)
    assert b"<MEAN>" not in Path("defs").read_bytes()
    assert mean_of(load_models(IN_MMFS), "b") == 3


def test_one_model_is_saved_under_its_new_name():
    models = load_model("hmm/b.def", ["macros"])
    rename_model(models, "sil")
    assert saved(models, save_model) == {"macros": "~o ~u spare ~v varFloor1", "sil": "~o ~h sil"}


def test_one_model_from_an_mmf_returns_to_it():
    assert saved(load_model("b", ["macros", "defs"]), save_model)["defs"] == "~o ~h b"


def test_a_models_own_file_must_define_it():
    Path("proto").write_text(OPTIONS + model("a"))
    with pytest.raises(VisemicError, match="defines a, not proto"):
        load_model("proto")

"""Loading and saving model sets as HTK's flags ask. Duration models are sets like any other."""

from __future__ import annotations

import os
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from visemic.errors import HtkError, UnsupportedError, listing, with_near_matches
from visemic.formats.config import Config
from visemic.formats.files import Outputs, renamed
from visemic.formats.mmf import MmfReader
from visemic.formats.mmf_writer import MmfWriter, Style
from visemic.formats.model_list import read_model_list
from visemic.hmm.model_set import Macro, ModelSet
from visemic.jobs.speakers import Speakers, TransformFiles
from visemic.report import SILENT, Reporter


class ModelFiles(NamedTuple):
    model_list: str | None
    """Without a list, every model in the MMFs is loaded."""
    mmfs: Sequence[str] = ()
    """-H"""
    folder: str | None = None
    """-d: where a model that is in no MMF has a file of its own."""
    extension: str | None = None
    """-x: the extension of such files."""
    allow_others: bool = True
    """ALLOWOTHERHMMS: whether the MMFs may hold models that are not listed. They are left out."""
    transforms: TransformFiles = TransformFiles()


class Destination(NamedTuple):
    """With neither folder nor file, the MMFs that were read are replaced."""

    folder: str | None = None
    """-M"""
    file: str | None = None
    """HHEd's -w: one file for everything. With a folder too, only its last part counts."""
    style: Style = Style()
    extension: str | None = None
    """-o: the extension of the files that `keep_distinct` makes."""
    keep_distinct: bool = False
    """KEEPDISTINCT: each model that came from no MMF gets a file of its own."""
    orphans: str = "newMacros"
    """ORPHANMACFILE: the file to write if no MMF was read."""
    repeat_options: bool = True
    """SAVEGLOBOPTS: whether a model's own file starts with ~o."""
    names_are_paths: bool = False
    """Whether a model's name may have a folder, as one from -o may and a listed one may not."""

    def configured(self, config: Config) -> Destination:
        """Add what the configuration variables say."""
        return self._replace(
            style=self.style._replace(
                binary=self.style.binary or config.flag("SAVEBINARY", False),
                hts=self.style.hts and not prefers_htk(config),
                octal=not config.flag("NONUMESCAPES", False),
                natural_order=config.flag("NATURALWRITEORDER", False),
                embeds_input_transform=config.flag("SAVEINPUTXFORM", True),
            ),
            keep_distinct=config.flag("KEEPDISTINCT", self.keep_distinct),
            orphans=config.text("ORPHANMACFILE", self.orphans),
            repeat_options=config.flag("SAVEGLOBOPTS", self.repeat_options),
        )


def prefers_htk(config: Config) -> bool:
    """Say whether to keep HTK's dialect and choices even when one of HTS's flags is given."""
    return config.flag("PREFERHTK", False)


def load_models(
    files: ModelFiles, reporter: Reporter = SILENT, *, to_edit: bool = False
) -> ModelSet:
    """Load the listed models. Every row of the model table is a listed physical model.

    >>> list(load_models(ModelFiles("phones", ["hmmdefs"])).logical)
    ['a', 'b', 'c']
    """
    physical = None if files.model_list is None else read_model_list(files.model_list, reporter)
    reader = _read_mmfs(files.mmfs, reporter, files.transforms.folders)
    if physical is None:
        physical = {name: name for name in reader.macros["h"]}
    if not physical:
        file = files.model_list or next(iter(files.mmfs), None)
        raise HtkError(7060, "there are no models", file=file, remedy="Check the path.")
    wanted = dict.fromkeys(physical.values())
    if not files.allow_others and (others := [n for n in reader.macros["h"] if n not in wanted]):
        cause = f"the MMFs hold models that are not listed: {listing(others)}"
        remedy = "List them, or remove ALLOWOTHERHMMS = F."
        raise HtkError(7030, cause, file=files.model_list, remedy=remedy)
    _read_own_files(reader, [name for name in wanted if name not in reader.macros["h"]], files)
    return _only(reader.finish(to_edit=to_edit), physical)


def load_speakers(files: ModelFiles, reporter: Reporter = SILENT) -> Speakers:
    """Load the listed models, to be seen through each speaker's transforms."""
    return Speakers(load_models(files, reporter), files.transforms)


def load_model(path: str, mmfs: Sequence[str] = (), reporter: Reporter = SILENT) -> ModelSet:
    """Load one model, as HCompV, HInit and HRest do. It is row 0 of the set.

    Its name is the last part of `path`, less any extension. It comes from the MMFs if they
    define it, and otherwise from `path`.

    >>> list(load_model("b", ["hmmdefs"]).logical)
    ['b']
    """
    reader = _read_mmfs(mmfs, reporter)
    name = os.path.basename(path)
    if name not in reader.macros["h"]:
        name = os.path.splitext(name)[0]
    if name not in reader.macros["h"]:
        _read_own_file(reader, name, path)
    model = _only(reader.finish(), {name: name})
    if model.parent_transform:
        cause = "working on one model of a semi-tied set is not supported"
        raise UnsupportedError(1, cause, token=model.parent_transform, remedy="Use HERest.")
    return model


def rename_model(models: ModelSet, name: str) -> None:
    """Rename the one model of a set, as -o does.

    >>> rename_model(model := load_model("b", ["hmmdefs"]), "p")
    >>> list(model.logical)
    ['p']
    """
    (macro,) = models.macros["h"].values()
    models.macros["h"], models.logical = {name: macro}, {name: macro.row}


def _read_mmfs(paths: Sequence[str], reporter: Reporter, folders: Sequence[str] = ()) -> MmfReader:
    reader = MmfReader(reporter, folders)
    for path in dict.fromkeys(paths):
        reader.read(path)
    return reader


def _read_own_files(reader: MmfReader, names: list[str], files: ModelFiles) -> None:
    suffix = f".{files.extension}" if files.extension else ""
    paths = {name: renamed(name + suffix, files.folder or "") for name in names}
    if missing := [name for name, path in paths.items() if not os.path.isfile(path)]:
        described = listing(with_near_matches(missing, list(reader.macros["h"])))
        mmfs = f" ({listing(list(files.mmfs))})" if files.mmfs else ""
        example = paths[missing[0]]
        raise HtkError(
            7010,
            f"listed models are in no MMF{mmfs}, nor in a file like {example}: {described}",
            file=files.model_list,
            remedy="Load their definitions, or take them off the list.",
        )
    for name, path in paths.items():
        _read_own_file(reader, name, path)


def _read_own_file(reader: MmfReader, name: str, path: str) -> None:
    known = len(reader.macros["h"])
    reader.read(path, name)
    if name not in reader.macros["h"]:
        found = listing(list(reader.macros["h"])[known:]) or "no new model"
        remedy = "Make the file's name and its ~h agree, or remove the ~h line."
        raise HtkError(7050, f"the file defines {found}, not {name}", file=path, remedy=remedy)


def _only(models: ModelSet, physical: dict[str, str]) -> ModelSet:
    """Apply a model list. Names take its order, since that settles ties in HTK's name order."""
    defined = models.macros["h"]
    macros = {name: defined[name] for name in physical.values()}
    if len(macros) < len(models.model_transitions):
        rows = [macro.row for macro in macros.values()]
        models.model_states = models.model_states.take(rows)
        models.model_transitions = models.model_transitions[rows]
        macros = {name: Macro(row, macros[name].source) for row, name in enumerate(macros)}
    models.macros["h"] = macros
    models.logical = {name: macros[model].row for name, model in physical.items()}
    return models


def require_distinct(paths: list[str]) -> None:
    """Check the names under which MMFs are to be saved."""
    if len(set(paths)) < len(paths):
        cause = f"two of the MMFs would be saved under one name: {listing(paths)}"
        raise HtkError(7011, cause, remedy="Rename one of them.")


def save_models(models: ModelSet, destination: Destination, outputs: Outputs) -> None:
    """Write each macro to the file it came from, or everything to `destination.file`.

    >>> models = load_models(ModelFiles("phones", ["hmmdefs"]))
    >>> with Outputs() as outputs:
    ...     save_models(models, Destination(file="copy.mmf"), outputs)
    """
    sources = models.sources if destination.file is None else []
    paths = [renamed(path, destination.folder) for path in sources]
    others = [] if destination.file else [p for p in models.transform_texts if p not in sources]
    require_distinct(paths + [renamed(path, destination.folder) for path in others])
    outputs.protect(models.sources)
    writer = MmfWriter(models, destination.style, sources)
    if destination.file is not None:
        path = renamed(destination.file, destination.folder)
        outputs.write(path, writer.file())
        return
    apart = np.zeros(len(writer.names), bool)
    for macro in np.flatnonzero(writer.is_model).tolist() if destination.keep_distinct else []:
        name = writer.names[macro]
        if models.macros["h"][name].source is None:
            apart[macro] = True
            options = [writer.options] if destination.repeat_options else []
            outputs.write(_own_file(name, destination), chain(options, writer.definitions([macro])))
    for source in others if destination.folder else []:
        outputs.write(renamed(source, destination.folder), models.transform_texts[source])
    texts = [models.transform_texts.get(source, b"") for source in sources] or [b""]
    if not paths and not apart.all():
        paths = [renamed(destination.orphans, destination.folder)]
    for number, path in enumerate(paths):
        macros = np.flatnonzero((writer.files == number) & ~apart).tolist()
        outputs.write(path, chain([writer.options], writer.definitions(macros), [texts[number]]))


def save_model(models: ModelSet, destination: Destination, outputs: Outputs) -> None:
    """Save what `load_model` gave: in the MMF it came from, or else in a file named after it.

    >>> with Outputs() as outputs:
    ...     save_model(load_model("b", ["hmmdefs"]), Destination(file="b.mmf"), outputs)
    """
    destination = destination._replace(names_are_paths=True)
    if not models.sources:
        (name,) = models.macros["h"]
        destination = destination._replace(file=_own_file(name, destination))
    save_models(models, destination._replace(keep_distinct=True), outputs)


def _own_file(name: str, destination: Destination) -> str:
    last = os.path.basename(name) if destination.names_are_paths else name
    if last in ("", ".", "..") or "/" in last or "\0" in name:
        remedy = "Save the models in one MMF, without KEEPDISTINCT."
        raise HtkError(7011, "a model's name cannot be a file's", token=name, remedy=remedy)
    suffix = f".{destination.extension}" if destination.extension else ""
    return renamed(name + suffix, destination.folder)

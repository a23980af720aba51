"""HHEd: load a model set, run an edit script on it, and save it."""

from collections.abc import Callable
from itertools import groupby

from visemic.errors import StrPath
from visemic.formats.edit_script import Edit, EditScript, read_edit_script
from visemic.formats.files import Outputs
from visemic.hmm.editing import model_lists, streams, tying, variances
from visemic.hmm.editing.parts import drop_macros, idle_macros
from visemic.hmm.model_set import ModelSet
from visemic.jobs.editing import model_commands, tree_commands
from visemic.jobs.editing.session import EditSettings, Session
from visemic.jobs.models import Destination, ModelFiles, load_models, save_models
from visemic.report import SILENT, Reporter

__all__ = ["EditSettings", "edit_files", "edit_models", "run_script"]

_DEFAULTS = EditSettings()

_RUNS: dict[str, Callable[[Session, list[Edit]], None]] = {
    "MU": model_commands.mix_up,
    "QS": tree_commands.define_questions,
    "TB": tree_commands.build_trees,
    "TI": model_commands.tie,
}
"""Commands that share work with those next to them."""

_COMMANDS: dict[str, Callable[..., None]] = {
    "AT": model_commands.add_transition,
    "AU": tree_commands.add_unseen,
    "CL": model_commands.clone,
    "CM": tree_commands.convert_models,
    "CO": model_commands.compact,
    "CT": tree_commands.convert_trees,
    "DM": lambda session, letter, name: tying.delete_macro(session.models, letter, name),
    "DP": lambda session, letters, ends: model_lists.duplicate(session.models, letters, ends),
    "DV": lambda session: variances.make_diagonal(session.models),
    "FA": model_commands.floor_at_average,
    "FC": lambda session: variances.make_full(session.models),
    "FV": model_commands.load_floors,
    "IT": tree_commands.impose_trees,
    "JM": model_commands.join_models,
    "JO": model_commands.set_join,
    "LS": Session.load_statistics,
    "LT": tree_commands.load_trees,
    "MD": model_commands.mix_down,
    "MM": model_commands.make_macros,
    "MT": model_commands.make_triphones,
    "NC": model_commands.cluster_by_count,
    "PS": model_commands.size_by_power,
    "RN": model_commands.set_name,
    "RO": model_commands.set_outliers,
    "RT": model_commands.remove_transition,
    "SH": model_commands.show,
    "SK": model_commands.set_kind,
    "SS": model_commands.split_standard,
    "ST": tree_commands.save_trees,
    "SU": model_commands.split_as_given,
    "SW": lambda session, stream, width: streams.set_width(session.models, stream - 1, width),
    "TC": model_commands.cluster_by_distance,
    "TR": lambda session, level: session.reporter.set_tracing(level != 0),
    "UT": model_commands.untie,
}


def _transform_command(command: str) -> Callable[..., None]:
    from visemic.jobs.editing.transform_commands import COMMANDS  # few scripts need them

    return COMMANDS[command]


def edit_models(
    script: StrPath,
    files: ModelFiles,
    destination: Destination,
    settings: EditSettings = _DEFAULTS,
    reporter: Reporter = SILENT,
) -> ModelSet:
    """Run a script on the models and save them. Nothing is written unless all of it succeeds.

    A script with CM or CT saves the models only if `destination` names a place for them, and one
    with RC only if it names a file.

    >>> files = ModelFiles("phones", ["hmmdefs"])
    >>> models = edit_models("mixtures.hed", files, Destination(file="mixed.mmf"))
    """
    return _edit(script, files, destination, settings, reporter, only_to_save=False)


def edit_files(
    script: StrPath,
    files: ModelFiles,
    destination: Destination,
    settings: EditSettings = _DEFAULTS,
    reporter: Reporter = SILENT,
) -> None:
    """Write what `edit_models` writes, without returning the models.

    If the script ends by cloning or splitting, this takes much less memory and time.

    >>> edit_files("mixtures.hed", ModelFiles("phones", ["hmmdefs"]), Destination(file="mixed.mmf"))
    """
    _edit(script, files, destination, settings, reporter, only_to_save=True)


def _edit(
    script: StrPath,
    files: ModelFiles,
    destination: Destination,
    settings: EditSettings,
    reporter: Reporter,
    *,
    only_to_save: bool,
) -> ModelSet:
    edits = read_edit_script(script)
    models = load_models(files, reporter, to_edit=True)
    reporter.trace(f" {len(models.logical)}/{len(models.macros['h'])} Models Loaded")
    with Outputs(2611) as outputs:
        settings = settings._replace(folder=destination.folder)
        run_script(edits, models, outputs, settings, reporter, only_to_save=only_to_save)
        commands = {edit.command for edit in edits.edits}
        is_asked = destination.file or (destination.folder and "RC" not in commands)
        if is_asked or not commands & {"CM", "CT", "RC"}:
            save_models(models, destination, outputs)
    reporter.trace("Edit Complete")
    return models


def run_script(
    script: EditScript,
    models: ModelSet,
    outputs: Outputs,
    settings: EditSettings = _DEFAULTS,
    reporter: Reporter = SILENT,
    *,
    only_to_save: bool = False,
) -> None:
    """Edit models in memory. Commands such as ST and CO write to `outputs`.

    With `only_to_save`, copies may share their numbers: save the result, but do not change it.

    >>> from visemic.formats.mmf import read_mmf
    >>> with Outputs() as outputs:
    ...     run_script(read_edit_script("mixtures.hed"), read_mmf("hmmdefs"), outputs)
    """
    if settings.drop_aliases:
        models.logical = {name: macro.row for name, macro in models.macros["h"].items()}
    session = Session(script, models, settings, outputs, reporter)
    idle = idle_macros(models)
    last = next(filter(_needs_states, reversed(script.edits)), None) if only_to_save else None
    for command, run in groupby(script.edits, lambda edit: edit.command):
        edits = list(run)
        if command in _RUNS:
            session.only_saving_remains = edits[-1] is last
            _RUNS[command](session, edits)
            continue
        for edit in edits:
            session.only_saving_remains = edit is last
            reporter.trace(f"{command} (line {edit.line})")
            with session.running(edit.line):
                (_COMMANDS.get(command) or _transform_command(command))(session, *edit.arguments)
    # Macros that this script left idle stay: they may be leaves that a later AU needs.
    if idle:
        drop_macros(models, idle & idle_macros(models))


def _needs_states(edit: Edit) -> bool:
    """Tell whether a command may read or change more of the models than their transitions."""
    if edit.command in ("TI", "MM"):
        return bool(edit.arguments[-1][0].kind != "t")
    return edit.command not in ("AT", "RT", "TR")

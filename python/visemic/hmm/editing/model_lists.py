"""CL, CO, MT and DP: commands that change which models there are."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from visemic.arrays import Indices, Ragged, indices
from visemic.errors import HtkError, listing, with_near_matches
from visemic.hmm.editing.parts import PartCopier, add_macros, is_floor, references
from visemic.hmm.model_set import MACRO_TYPES, NONE, ModelSet, macros_of
from visemic.hmm.names import Context, base_phone, in_name_order


def first_names(listed: Mapping[str, str]) -> dict[str, str]:
    """Return, for each physical name of a model list, the first logical name that uses it."""
    first: dict[str, str] = {}
    for name, physical in listed.items():
        first.setdefault(physical, name)
    return first


def replace_list(
    models: ModelSet, listed: Mapping[str, str], physical: Iterable[str], rows: Iterable[int]
) -> None:
    """Make these the only models. `rows` has the row of each physical name."""
    models.macros["h"] = macros = dict(zip(physical, macros_of(rows), strict=True))
    models.logical = {name: macros[model].row for name, model in listed.items()}


def physical_names(models: ModelSet) -> dict[str, str]:
    """Return the model list, in name order."""
    names = {macro.row: name for name, macro in models.macros["h"].items()}
    return {name: names[models.logical[name]] for name in in_name_order(models.logical)}


def _rows_of(models: ModelSet, names: Sequence[str], purpose: str) -> Indices:
    if missing := [name for name in dict.fromkeys(names) if name not in models.logical]:
        described = listing(with_near_matches(missing, list(models.logical)))
        cause = f"there is no model {purpose} for: {described}"
        raise HtkError(2635, cause, remedy="Load those models, or correct the list.")
    return indices([models.logical[name] for name in names])


def clone(models: ModelSet, listed: Mapping[str, str], *, only_to_save: bool = False) -> None:
    """Copy each listed model from the one of the same name, or else from its centre phone.

    With `only_to_save`, the copies share their states, which must not be edited afterwards.
    """
    wanted = first_names(listed)
    sources = [name if name in models.logical else base_phone(name) for name in wanted.values()]
    copier = PartCopier(models, shared="s" if only_to_save else "")
    rows = copier.copies("h", _rows_of(models, sources, "to clone"))
    replace_list(models, listed, wanted, rows.tolist())


def _first_equal(rows: NDArray[np.int32]) -> Indices:
    """Return, for each row of a matrix, the first row that equals it."""
    whole = np.ascontiguousarray(rows).view(f"V{rows.shape[1] * rows.itemsize}").ravel()
    _, first, classes = np.unique(whole, return_index=True, return_inverse=True)
    return indices(first[classes])


def _padded(rows: Ragged[np.int32]) -> Indices:
    present = np.arange(rows.lengths.max()) < rows.lengths[:, None]
    matrix = np.full(present.shape, NONE, np.int32)
    matrix[present] = rows.values
    return matrix


def _state_classes(models: ModelSet) -> Indices:
    """Return, for each state, the first that shares its means and covariances, weighted alike."""
    parts = [references(models, letter) for letter in "uvi"]
    gaussians = np.hstack([_first_equal(np.column_stack(parts)), NONE]).astype(np.int32)
    starts = models.pdf_gaussians.starts
    components = _padded(Ragged(gaussians[models.pdf_gaussians.values], starts))
    shares = _padded(Ragged(models.pdf_weights.values.view(np.int32), starts))
    pdfs = _first_equal(np.hstack([components, shares]))
    weights = np.ones(models.state_pdfs.shape, np.float32)
    given = models.state_weights != NONE
    if given.any():
        weights[given] = models.stream_weights.matrix(models.state_weights[given])
    return _first_equal(np.hstack([pdfs[models.state_pdfs], weights.view(np.int32)]))


def compact(models: ModelSet) -> None:
    """Merge the models that share their transitions and all their means and covariances."""
    macros = models.macros["h"]
    rows = indices([macros[name].row for name in in_name_order(macros)])
    states = models.model_states.take(rows)
    keys = _padded(Ragged(_state_classes(models)[states.values], states.starts))
    first = _first_equal(np.column_stack([keys, models.model_transitions[rows]]))
    kept = dict(zip(rows.tolist(), rows[first].tolist(), strict=True))
    models.macros["h"] = {name: m for name, m in macros.items() if kept[m.row] == m.row}
    models.logical = {name: kept[row] for name, row in models.logical.items()}


def join_biphones(models: ModelSet, names: Sequence[str]) -> None:
    """Make each triphone l-c+r from c+r, with the first state of l-c. Other names are cloned."""
    contexts = [Context.of(name) for name in names]
    whole = [bool(context.left and context.right) for context in contexts]
    pairs = list(zip(contexts, whole, strict=True))
    lefts = _rows_of(models, [str(c._replace(right="") if w else c) for c, w in pairs], "to join")
    rights = _rows_of(models, [str(c._replace(left="") if w else c) for c, w in pairs], "to join")
    first = _first_equal(np.column_stack([lefts, rights]))
    made, copier = np.unique(first), PartCopier(models)
    states = models.model_states.take(rights[made])
    states.values[states.starts[:-1]] = models.model_states.values[
        models.model_states.starts[lefts[made]]
    ]
    rows = models.add_models(
        Ragged(copier.parts("s", states.values), states.starts),
        copier.parts("t", models.model_transitions[rights[made]]),
    )
    listed = {name: names[other] for name, other in zip(names, first, strict=True)}
    replace_list(models, listed, [names[k] for k in made], rows.tolist())


def duplicate(models: ModelSet, letters: str, suffixes: Sequence[str]) -> None:
    """Add a copy of the set for each suffix. Macros of the given types are copied, not shared."""
    logical = dict(models.logical)
    originals = {letter: dict(macros) for letter, macros in models.macros.items()}
    for suffix in suffixes:
        copier = PartCopier(models)
        for letter in filter(f"{letters}h".__contains__, MACRO_TYPES):
            macros = {n: m for n, m in originals[letter].items() if not is_floor(letter, n)}
            rows = indices([macro.row for macro in macros.values()])
            stand_ins = copier.stand_ins(letter)
            stand_ins[rows] = copier.copies(letter, rows)
            names = [_suffixed(n, suffix) if letter == "h" else n + suffix for n in macros]
            add_macros(models, letter, names, stand_ins[rows])
        copies = copier.stand_ins("h").tolist()
        models.logical = models.logical | {
            _suffixed(name, suffix): copies[row] for name, row in logical.items()
        }


def _suffixed(name: str, suffix: str) -> str:
    context = Context.of(name)
    return str(context._replace(centre=context.centre + suffix))

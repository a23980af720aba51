"""TI, UT, MM, DM and JM: making parts shared, and making them separate again."""

from collections.abc import Sequence

import numpy as np

from visemic.arrays import Doubles, Indices, Ragged, indices, runs_of
from visemic.errors import HtkError, listing, with_near_matches
from visemic.hmm.editing.items import KIND_NAMES, Items
from visemic.hmm.editing.mixtures import MIN_WEIGHT
from visemic.hmm.editing.parts import (
    POOLS,
    PartCopier,
    add_macros,
    distinct,
    drop_macros,
    idle_macros,
    named_rows,
    parts_of,
    pool,
    references,
    used_rows,
)
from visemic.hmm.model_set import MACRO_TYPES, NONE, ModelSet


def tie(models: ModelSet, names: Sequence[str], groups: Sequence[Items]) -> None:
    """Make each group of items, all of one kind, share a new macro.

    An older macro of the same name is replaced, if nothing else uses it.
    """
    kind = groups[0].kind
    if kind == "h":
        tie_models(models, names, [group.places for group in groups])
        return
    if kind == "w":
        _spell_out_weights(models, np.concatenate([group.places for group in groups]))
    for group in groups:
        check_alike(models, group)
    members = [group.rows(models) for group in groups]
    kept = typical_states(models, members) if kind == "s" else indices([m[0] for m in members])
    has_name = named_rows(models, kind)[kept]
    if has_name.any():
        kept[has_name] = PartCopier(models).copies(kind, kept[has_name])
    macros = models.macros[kind]
    older = {name: macros.pop(name) for name in names if name in macros}
    add_macros(models, kind, names, kept)
    for group, rows, row in zip(groups, members, kept, strict=True):
        if kind == "u":
            models.means[row][:] = models.means.matrix(distinct(rows)).mean(
                axis=0, dtype=np.float64
            )
        elif kind == "v":
            models.variances[row][:] = models.variances.matrix(rows).max(axis=0)
        references(models, kind)[group.places] = row
    for name, macro in older.items():
        if macro.row in used_rows(models, kind):
            cause = f"there is already a ~{kind} macro of this name, which other items use"
            raise HtkError(7036, cause, token=name, remedy="Choose another name.")


def tie_models(models: ModelSet, names: Sequence[str], groups: Sequence[Indices]) -> None:
    """Replace each group of physical models by its first, under a new name."""
    kept = {row: int(group[0]) for group in groups for row in group.tolist()}
    models.macros["h"] = {n: m for n, m in models.macros["h"].items() if m.row not in kept}
    add_macros(models, "h", names, [group[0] for group in groups])
    models.logical = {name: kept.get(row, row) for name, row in models.logical.items()}


def typical_states(models: ModelSet, groups: Sequence[Indices]) -> Indices:
    """Choose from each group the broadest state among those with the fewest dead components."""
    pdfs = models.state_pdfs[np.concatenate(groups), 0]
    gaussians = models.pdf_gaussians.take(pdfs)
    live = models.pdf_weights.take(pdfs).values > MIN_WEIGHT
    constants = np.zeros(len(live))
    constants[live] = _gconsts(models, gaussians.values[live])
    breadths = np.add.reduceat(constants, gaussians.starts[:-1])
    dead = np.add.reduceat(~live, gaussians.starts[:-1], dtype=np.int32)
    layout = Ragged.from_rows(groups, np.int32)
    labels = runs_of(layout.lengths)
    return layout.values[np.lexsort((-breadths, dead, labels))[layout.starts[:-1]]]


def _gconsts(models: ModelSet, gaussians: Indices) -> Doubles:
    """Return the GCONSTs, if possible without the kernel's slow check of the whole set."""
    rows = models.gaussian_variances[gaussians]
    if (rows == NONE).any() or models.multi_space[0]:
        return models.gconsts(gaussians)
    return np.asarray(np.log(2 * np.pi * models.variances.matrix(rows).astype(float)).sum(axis=1))


def _spell_out_weights(models: ModelSet, states: Indices) -> None:
    bare = states[models.state_weights[states] == NONE]
    ones = Ragged.from_matrix(np.ones((len(bare), models.streams)), np.float32)
    models.state_weights[bare] = models.stream_weights.extend(ones)


def check_alike(models: ModelSet, items: Items) -> None:
    if (kind := items.kind) in "hsw":
        return
    rows = items.rows(models)
    if kind == "p" and np.ptp(items.places % models.streams):
        cause = "a ~p macro cannot serve several streams"
        raise HtkError(2630, cause, remedy="Tie each one apart, as in .stream[1].")
    if kind == "m":
        kind, rows = "u", models.gaussian_means[rows]
    if kind in POOLS and np.ptp(pool(models, kind).lengths_of(rows)):
        cause = f"the {KIND_NAMES[items.kind]} differ in size"
        raise HtkError(2630, cause, remedy="Tie only items of one size.")


def untie(models: ModelSet, items: Items) -> None:
    """Give each shared item a copy of its own, which shares nothing."""
    rows = items.rows(models)
    shared = items.take(np.hstack([named_rows(models, items.kind), False])[rows])
    old = shared.rows(models)
    copies = PartCopier(models, deep=True).copies(items.kind, old)
    references(models, items.kind)[shared.places] = copies
    freed = set(old.tolist()) - set(used_rows(models, items.kind).tolist())
    macros = models.macros[items.kind]
    drop_macros(models, [(items.kind, name) for name in macros if macros[name].row in freed])


def make_macros(models: ModelSet, prefix: str, items: Items) -> None:
    """Name each item that has no name."""
    if items.kind == "w":
        _spell_out_weights(models, items.places)
    rows = distinct(items.rows(models))
    rows = rows[~named_rows(models, items.kind)[rows]]
    add_macros(models, items.kind, [f"{prefix}{n + 1}" for n in range(len(rows))], rows)


def delete_macro(models: ModelSet, letter: str, name: str) -> None:
    """Delete a macro that nothing uses, or a physical model with all its names."""
    macros = models.macros[letter]
    if name not in macros:
        cause = f"there is no ~{letter} macro {listing(with_near_matches([name], list(macros)))}"
        raise HtkError(2635, cause, remedy="Check its type and name.")
    row = macros[name].row
    if letter == "h" and len(macros) == 1:
        raise HtkError(2632, "this is the only model", token=name, remedy="Keep at least one.")
    if letter == "h":
        models.logical = {alias: model for alias, model in models.logical.items() if model != row}
    elif row in used_rows(models, letter):
        raise HtkError(2632, "the macro is in use", token=name, remedy="Untie it first (UT).")
    del macros[name]


def counterparts(models: ModelSet, items: Items, source: ModelSet) -> Indices:
    """Return the states or pdfs that stand in the items' places in another set's models."""
    names = {macro.row: name for name, macro in models.macros["h"].items()}
    wanted = [names[owner] for owner in items.owners.tolist()]
    remedy = "Join models that have the same names, states and streams."
    if missing := [name for name in dict.fromkeys(wanted) if name not in source.logical]:
        raise HtkError(2635, f"the other file lacks {listing(missing)}", remedy=remedy)
    own = models.model_states.take(items.owners)
    theirs = source.model_states.take([source.logical[name] for name in wanted])
    if not np.array_equal(own.starts, theirs.starts) or not np.array_equal(
        [models.stream_widths, models.multi_space], [source.stream_widths, source.multi_space]
    ):
        raise HtkError(2630, "the other file's models have another shape", remedy=remedy)
    if items.kind == "s":
        positions = items.places - models.model_states.starts[items.owners]
        return theirs.values[theirs.starts[:-1] + positions]
    their_state = np.zeros(len(models.state_weights), np.int32)
    their_state[own.values] = theirs.values
    states, streams = np.divmod(items.places, models.streams)
    return source.state_pdfs[their_state[states], streams]


def replace_parts(models: ModelSet, items: Items, source: ModelSet, rows: Indices) -> None:
    """Put rows of another set in the items' places. The macros among them keep their names."""
    copier = PartCopier(models, deep=True, source=source)
    needed = dict(parts_of(source, items.kind, rows))
    arrivals: dict[str, dict[str, int]] = {}
    for letter in filter(needed.__contains__, MACRO_TYPES):
        wanted = set(needed[letter].tolist())
        macros = {n: m.row for n, m in source.macros[letter].items() if m.row in wanted}
        originals = indices(list(macros.values()))
        copier.stand_ins(letter)[originals] = copies = copier.copies(letter, originals)
        arrivals[letter] = dict(zip(macros, copies.tolist(), strict=True))
    replacements = copier.parts(items.kind, rows)
    references(models, items.kind)[items.places] = replacements
    drop_macros(models, idle_macros(models))
    for letter, macros in arrivals.items():
        add_macros(models, letter, macros, list(macros.values()))

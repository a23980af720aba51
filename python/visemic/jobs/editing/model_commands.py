"""The commands that edit models without trees."""

from itertools import islice

import numpy as np

from visemic.arrays import indices, starts_of
from visemic.errors import HtkError, VisemicError
from visemic.formats.edit_script import Edit
from visemic.formats.mmf import read_mmf
from visemic.formats.model_list import format_model_list
from visemic.hmm.editing import merging, mixtures, model_lists, streams, tying, variances
from visemic.hmm.editing.data_clustering import Linkage, group_states
from visemic.hmm.editing.items import ItemList, Items, split_by
from visemic.hmm.editing.parts import distinct, used_rows
from visemic.hmm.editing.transitions import set_transition
from visemic.hmm.names import in_name_order, with_ties_reversed
from visemic.jobs.editing.session import Session
from visemic.signal.kinds import Kind
from visemic.signal.streams import standard_streams


def add_transition(
    session: Session, source: int, target: int, probability: float, item_list: ItemList
) -> None:
    if items := session.items(item_list):
        matrices = distinct(items.rows(session.models))
        set_transition(session.models, matrices, source, target, probability)


def remove_transition(session: Session, source: int, target: int, item_list: ItemList) -> None:
    add_transition(session, source, target, 0.0, item_list)


def tie(session: Session, edits: list[Edit]) -> None:
    """TI, for a run of them. They are done together while they are of one kind and apart."""
    models = session.models
    pending: dict[str, Items] = {}
    taken: set[int] = set()

    def flush() -> None:
        if pending:
            tying.tie(models, list(pending), list(pending.values()))
        pending.clear()
        taken.clear()

    for _, (name, item_list), line in edits:
        kind = item_list[0].kind
        if name in pending or any(items.kind != kind for items in islice(pending.values(), 1)):
            flush()
        with session.running(line):
            session.reporter.trace(f"TI (line {line})")
            if not (items := session.items(item_list)):
                continue
            if kind == "p" and session.join:
                mixtures.join_mixtures(models, name, distinct(items.rows(models)), *session.join)
                continue
            if not taken.isdisjoint(items.rows(models).tolist()):
                flush()
            tying.check_alike(models, items)
            pending[name] = items
            taken.update(items.rows(models).tolist())
            if kind not in "st" or name in models.macros[kind]:
                flush()
            if kind == "p":  # only HTS has ~p macros
                session.follow_hts()
    flush()


def untie(session: Session, item_list: ItemList) -> None:
    if items := session.items(item_list):
        tying.untie(session.models, items)


def make_macros(session: Session, prefix: str, item_list: ItemList) -> None:
    if items := session.items(item_list):
        tying.make_macros(session.models, prefix, items)


def set_join(session: Session, size: int, floor: float) -> None:
    if size * floor * mixtures.MIN_WEIGHT >= 1:
        cause = f"{size} weights of at least {floor * mixtures.MIN_WEIGHT:g} cannot sum to 1"
        raise HtkError(2634, cause, remedy="Lower the floor.")
    session.join = (size, floor * mixtures.MIN_WEIGHT)


def mix_up(session: Session, edits: list[Edit]) -> None:
    """MU, for a run of them. They are done together, until one returns to an earlier one's pdf."""
    models = session.models
    narrow = mixtures.narrow_gconst(models)
    targets = np.zeros(len(models.pdf_gaussians), np.int32)

    def split() -> None:
        if len(pdfs := indices(np.flatnonzero(targets))):
            mixtures.mix_up(
                models, pdfs, targets[pdfs], narrow, only_to_save=session.only_saving_remains
            )
            targets[pdfs] = 0

    for _, (is_increment, count, item_list), line in edits:
        with session.running(line):
            if items := session.items(item_list):
                pdfs = items.rows(models)
                if targets[pdfs].any():
                    split()
                targets[pdfs] = count + (mixtures.live_counts(models, pdfs) if is_increment else 0)
    with session.running(edits[-1].line):
        split()


def mix_down(session: Session, count: int, item_list: ItemList) -> None:
    if items := session.items(item_list):
        merging.mix_down(session.models, distinct(items.rows(session.models)), count)


def size_by_power(session: Session, average: float, power: float, steps: int) -> None:
    models = session.models
    if models.streams != 1:
        raise HtkError(2640, "PS needs models with one stream", remedy="Use MU and MD.")
    states = used_rows(models, "s")
    pdfs, shares = models.state_pdfs[states, 0], session.occupancies[states] ** power
    ideal = np.maximum(1, average * shares / (shares.mean() or 1))
    counts = mixtures.live_counts(models, pdfs)
    targets = np.floor(ideal + 0.5)
    stepped = np.floor(counts * (ideal / counts) ** (1 / steps) + 0.5)
    if (up := stepped > counts).any():
        mixtures.mix_up(models, pdfs[up], stepped[up], mixtures.narrow_gconst(models))
    if (down := targets < counts).any():
        merging.mix_down(models, pdfs[down], targets[down])


def set_outliers(session: Session, threshold: float, path: str | None) -> None:
    if path is not None:
        session.load_statistics(path)
    session.least_occupancy = threshold


def cluster_by_count(session: Session, count: int, prefix: str, item_list: ItemList) -> None:
    _cluster(session, prefix, item_list, Linkage(groups=count))


def cluster_by_distance(session: Session, limit: float, prefix: str, item_list: ItemList) -> None:
    _cluster(session, prefix, item_list, Linkage(threshold=limit))


def _cluster(session: Session, prefix: str, item_list: ItemList, rules: Linkage) -> None:
    if not (items := session.items(item_list)):
        return
    models, least = session.models, session.least_occupancy
    states = items.rows(models)
    counts = session.occupancies[states] if least else np.zeros(len(states))
    labels = group_states(models, states, counts, rules._replace(least_occupancy=least))
    groups = [items.take(group) for group in split_by(labels)]
    tying.tie(models, [f"{prefix}{number + 1}" for number in range(len(groups))], groups)
    session.reporter.trace(f" {prefix} {len(states)}->{len(groups)}")


def clone(session: Session, path: str) -> None:
    listed = with_ties_reversed(session.read_list(path))
    model_lists.clone(session.models, listed, only_to_save=session.only_saving_remains)


def compact(session: Session, path: str) -> None:
    models, before = session.models, dict(session.models.logical)
    model_lists.compact(models)
    # HTK enters a merged name anew, which puts it ahead of any others of its hash.
    for name in in_name_order(name for name, row in before.items() if models.logical[name] != row):
        models.logical[name] = models.logical.pop(name)
    _write_list(session, path)


def make_triphones(session: Session, path: str, new_path: str | None) -> None:
    model_lists.join_biphones(session.models, in_name_order(session.read_list(path)))
    if new_path is not None:
        _write_list(session, new_path)


def _write_list(session: Session, path: str) -> None:
    models = session.models
    session.write(path, format_model_list(model_lists.physical_names(models)))
    session.reporter.trace(f" {len(models.logical)} logical, {len(models.macros['h'])} physical")


def split_standard(session: Session, count: int) -> None:
    models = session.models
    try:
        columns = standard_streams(Kind.parse(models.kind), models.vector_size, count)
    except VisemicError as error:
        raise HtkError(2641, error.cause, remedy="Give the widths with SU.") from None
    streams.split_stream(models, columns)


def split_as_given(session: Session, widths: list[int]) -> None:
    models, starts = session.models, starts_of(widths)
    if starts[-1] != models.vector_size:
        cause = f"the widths add up to {starts[-1]}, not {models.vector_size}"
        raise HtkError(2641, cause, remedy="Correct the widths.")
    streams.split_stream(models, list(map(range, starts, starts[1:])))


def set_kind(session: Session, kind: Kind) -> None:
    session.models.kind = str(kind)


def set_name(session: Session, name: str) -> None:
    session.models.set_id = name


def load_floors(session: Session, path: str) -> None:
    source = read_mmf(session.readable(path))
    for stream in range(session.models.streams):
        if (floor := source.variance_floor(stream)) is None:
            remedy = "Use the vFloors file that HCompV -f wrote for these models."
            raise HtkError(7023, f"varFloor{stream + 1} is missing", file=path, remedy=remedy)
        variances.set_floor(session.models, stream, floor)
    _apply_floors(session)


def floor_at_average(session: Session, scale: float) -> None:
    for stream in range(session.models.streams):
        average = variances.average_variance(session.models, stream, session.occupancies)
        variances.set_floor(session.models, stream, scale * average)
    _apply_floors(session)


def _apply_floors(session: Session) -> None:
    if session.settings.trees.apply_floors:
        variances.apply_floors(session.models)


def join_models(session: Session, path: str, item_list: ItemList) -> None:
    if items := session.items(item_list):
        source = read_mmf(session.readable(path))
        rows = tying.counterparts(session.models, items, source)
        tying.replace_parts(session.models, items, source, rows)


def show(session: Session) -> None:
    models = session.models
    names = {key: {m.row: n for n, m in table.items()} for key, table in models.macros.items()}
    lines = []
    for number, name in enumerate(in_name_order(models.macros["h"]), 1):
        model = models.macros["h"][name].row
        states = models.model_states[model]
        parts = {
            "t": models.model_transitions[[model]],
            "s": states,
            "p": models.state_pdfs[states].ravel(),
        }
        shared = [f" ~{k} {names[k][row]}" for k in parts for row in parts[k] if row in names[k]]
        lines.append(f"{number}.Name: {name}{''.join(shared)}")
    session.reporter.show("\n".join(lines))

"""The commands that define, grow, store and use decision trees."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from visemic.errors import HtkError, VisemicError, listing
from visemic.formats.edit_script import Edit
from visemic.formats.engine import by_first_stream, format_engine_pdfs, format_engine_trees
from visemic.formats.trees import format_trees, heading, read_trees
from visemic.hmm.editing import imposing, unseen
from visemic.hmm.editing import tree_clustering as clustering
from visemic.hmm.editing.items import ItemList, split_by
from visemic.hmm.editing.parts import first_places
from visemic.hmm.editing.tree_clustering import Subject, TreeInput, TreeRules
from visemic.hmm.names import base_phone, with_ties_reversed
from visemic.hmm.trees import Forest, Question, Tree, TreeWalker
from visemic.jobs.editing.session import Session


def define_questions(session: Session, edits: list[Edit]) -> None:
    """QS, for a run of them. One that matches no model is left out."""
    questions: list[Question] = [edit.arguments[0] for edit in edits]
    answers = session.index.answers([question.patterns for question in questions])
    unmatched = []
    for question, matches in zip(questions, answers, strict=True):
        if matches.any():
            with session.running(question.line):
                _add_question(session.forest, question)
        else:
            unmatched.append(question)
    if not unmatched:
        return
    text = f"these questions match no model: {listing([each.name for each in unmatched], 20)}"
    if session.models.hts_dialect:  # HTS's question sets are made for any language's labels
        session.reporter.trace(f" QS: {text}")
        return
    with session.running(unmatched[0].line):
        session.warn(2631, text)


def _add_question(forest: Forest, question: Question) -> None:
    earlier = forest.questions.setdefault(question.name, question)
    if set(earlier.patterns) != set(question.patterns):
        cause = "a question of this name is already defined, with other patterns"
        raise HtkError(2661, cause, token=question.name, remedy="Rename one of them.")


def _rules(session: Session) -> TreeRules:
    rules = session.tree_rules
    return rules._replace(least_occupancy=max(rules.least_occupancy, session.least_occupancy))


class _Request(NamedTuple):
    line: int
    prefix: str
    base: str | tuple[str, ...]
    task: TreeInput


def build_trees(session: Session, edits: list[Edit]) -> None:
    """TB, for a run of them: the trees grow side by side."""
    models = session.models
    questions = list(session.forest.questions.values())
    if session.tree_rules.reorder_questions:
        questions.reverse()
    names, patterns = [q.name for q in questions], [q.patterns for q in questions]
    while edits:
        answers = session.index.answers_by_model(patterns)
        requests, edits = _independent(session, edits)
        grown = clustering.grow(models, [request.task for request in requests], answers, len(names))
        for (line, prefix, base, task), clusters in zip(requests, grown, strict=True):
            tree = clustering.as_tree(models, task.subject, clusters, prefix, names)
            with session.running(line):
                clustering.tie_leaves(models, task, clusters, tree, _rules(session))
            session.forest.trees.append(tree._replace(base=base))
            session.reporter.trace(f" TB: {prefix} {len(task.models)}->{len(tree.leaves)}")


def _independent(session: Session, edits: list[Edit]) -> tuple[list[_Request], list[Edit]]:
    """Prepare commands until one needs the result of another. Return them, and the rest."""
    models, requests = session.models, list[_Request]()
    taken, phones = np.zeros(len(models.pdf_gaussians), bool), _centre_phones(session)
    for number, (_, (threshold, prefix, item_list), line) in enumerate(edits):
        with session.running(line):
            if not (items := session.items(item_list)):
                continue
            subject = Subject.of(models, items)
            task = clustering.prepare(
                models, subject, session.occupancies, threshold, _rules(session)
            )
        if taken[task.pdfs].any():
            return requests, edits[number:]
        taken[task.pdfs] = True
        base = _base(session, item_list, [phones[model] for model in subject.owners.tolist()])
        requests.append(_Request(line, prefix, base, task))
    return requests, []


def _centre_phones(session: Session) -> dict[int, str]:
    return {row: base_phone(name) for name, row in session.models.logical.items()}


def _base(session: Session, item_list: ItemList, phones: list[str]) -> str | tuple[str, ...]:
    settings = session.settings
    if not settings.use_patterns and (settings.single_tree or len(set(phones)) == 1):
        return phones[0]
    return tuple(dict.fromkeys(pattern for items in item_list for pattern in items.patterns))


def save_trees(session: Session, path: str) -> None:
    session.write(path, format_trees(session.forest, hts=session.models.hts_dialect))


def load_trees(session: Session, path: str) -> None:
    questions, trees = read_trees(session.readable(path))
    every = tuple(range(1, session.models.streams + 1))
    for question in questions.values():
        try:
            _add_question(session.forest, question)
        except VisemicError as error:
            raise error.located(path, question.line) from None
    for tree in trees:
        if not set(tree.streams) <= set(every):
            cause = f"tree {heading(tree)} is for a stream that the models lack"
            raise HtkError(2661, cause, file=path, remedy="Load the models that go with it.")
        session.forest.trees.append(tree._replace(streams=()) if tree.streams == every else tree)


def _serving(session: Session) -> Forest:
    questions, trees = session.forest
    if session.settings.single_tree:
        trees = [
            tree._replace(base=("*",)) if isinstance(tree.base, str) else tree for tree in trees
        ]
    return Forest(questions, trees)


def add_unseen(session: Session, path: str) -> None:
    listed = with_ties_reversed(session.read_list(path))
    sources = unseen.Sources(session.models, _serving(session))
    unseen.add_unseen(session.models, sources, listed, aliases=session.writes_list)


def impose_trees(session: Session, path: str) -> None:
    index, forest = session.index, _serving(session)
    walker = TreeWalker(forest, index, [base_phone(name) for name in index.names])
    imposed = [
        tree._replace(base=original.base)
        for original, serving in zip(session.forest.trees, _required(forest).trees, strict=True)
        for tree in _imposed(session, walker, serving)
    ]
    session.forest = Forest(forest.questions, imposed)
    save_trees(session, path)


def _imposed(session: Session, walker: TreeWalker, tree: Tree) -> Iterator[Tree]:
    """Tie by one tree and yield it pruned, unless it serves no model."""
    models, rules, physical = session.models, _rules(session), session.index.physical
    names = walker.served(tree)
    names = names[first_places(physical[names])]
    names = names[models.model_states.lengths[physical[names]] + 2 > (tree.state or 0)]
    if len(names):
        subject = Subject.of_tree(models, tree, physical[names])
        task = clustering.prepare(models, subject, session.occupancies, 0, rules)
        tree, leaves = imposing.pruned(tree, walker.leaves(tree, names))
        clusters = imposing.pooled(models, task, split_by(leaves), leaves)
        clustering.tie_leaves(models, task, clusters, tree, rules)
        yield tree


def _required(forest: Forest) -> Forest:
    if not forest.trees:
        raise HtkError(2662, "there are no trees", remedy="Load them (LT) or build them (TB).")
    return forest


def _engine_files(session: Session, folder: str, stem: str) -> Iterable[tuple[str, list[Tree]]]:
    groups = by_first_stream(_required(session.forest))
    return [(os.path.join(folder, f"{stem}.{stream}"), group) for stream, group in groups.items()]


def convert_trees(session: Session, folder: str) -> None:
    for path, trees in _engine_files(session, folder, "trees"):
        session.write(path, format_engine_trees(session.forest, trees))


def convert_models(session: Session, folder: str) -> None:
    natural, old = session.settings.natural_order, session.settings.old_engine
    for path, trees in _engine_files(session, folder, "pdf"):
        pdfs = format_engine_pdfs(session.models, trees, natural_order=natural, old_layout=old)
        session.write(path, pdfs)

"""Help with question sets and trees: checking, starting, and seeing what the trees did."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles, Indices, indices
from visemic.errors import StrPath, VisemicError, in_file, listing
from visemic.formats.edit_script import read_edit_script
from visemic.formats.model_list import read_model_list
from visemic.formats.patterns import matches
from visemic.formats.questions import read_classes
from visemic.formats.statistics import Statistics, read_statistics
from visemic.formats.trees import heading, read_trees
from visemic.formats.visemes import read_visemes
from visemic.hmm.matching import NameIndex
from visemic.hmm.names import Context, base_phone
from visemic.hmm.questions import Problem, review, starter_questions
from visemic.hmm.trees import Forest, Question, Tree, TreeView, TreeWalker
from visemic.report import SILENT, Reporter


class Review(NamedTuple):
    questions: int
    models: int
    findings: list[Problem]


def review_questions(path: StrPath, model_list: StrPath, reporter: Reporter = SILENT) -> Review:
    """Check the QS commands of a question set, or of a whole edit script."""
    edits = read_edit_script(path, skip_continuous=True).edits
    questions = [edit.arguments[0] for edit in edits if edit.command == "QS"]
    if not questions:
        remedy = 'Write lines like QS "L_Lip" {p-*,b-*,m-*}, or make a set with `classes`.'
        raise VisemicError("there are no questions", file=path, remedy=remedy)
    if not (names := list(read_model_list(model_list, reporter))):
        raise VisemicError("there are no models", file=model_list, remedy="Check the path.")
    findings = review(questions, names)
    if lines := [edit.line for edit in edits if edit.command == "CQS"]:
        text = f"HHEd refuses CQS, which is for neural networks (lines with it: {len(lines)})"
        findings.append(Problem(lines[0], text))
    findings.sort(key=lambda finding: finding.line or np.inf)
    return Review(len(questions), len(names), findings)


def questions_from_classes(
    classes: StrPath | None = None, visemes: StrPath | None = None, *, centre: bool = False
) -> list[Question]:
    """Make a starter set about phones or, given a viseme table, about models named after visemes.

    There each class of phones becomes their visemes, and each viseme with its stand-ins is a class.
    """
    groups = read_classes(classes) if classes else {}
    if visemes:
        table = read_visemes(visemes)
        with in_file(classes or visemes):
            groups = {name: sorted(set(table.visemes(phones))) for name, phones in groups.items()}
        groups |= {f"Like_{viseme}": [viseme, *near] for viseme, near in table.stand_ins.items()}
    return starter_questions(groups, centre=centre)


def view_trees(
    paths: Sequence[StrPath],
    *,
    select: Sequence[str] = (),
    context: str | None = None,
    statistics: StrPath | None = None,
    reporter: Reporter = SILENT,
) -> list[TreeView]:
    """Return the trees whose headings match `select` and that serve the name `context`."""
    path, forests = paths[0], [read_trees(path) for path in paths]
    questions = {name: question for one in forests for name, question in one.questions.items()}
    forest = Forest(questions, [tree for one in forests for tree in one.trees])
    everything = [heading(tree) for tree in forest.trees]
    views = [
        TreeView(title, tree, [forest.questions[name] for name in tree.questions])
        for title, tree in zip(everything, forest.trees, strict=True)
        if not select or any(matches(pattern, title) for pattern in select)
    ]
    if context is not None:
        walker = _walker(forest, [context])
        views = [
            view._replace(path=walker.path(view.tree, 0))
            for view in views
            if len(walker.served(view.tree))
        ]
    if not views:
        cause = "there is no tree" + f" like {listing([*select])}" * bool(select)
        remedy = f"The trees are: {listing(everything)}." if everything else "Write some with ST."
        raise VisemicError(cause + f" for {context}" * bool(context), file=path, remedy=remedy)
    if context is not None:
        _check_context(context, forest, path, reporter)
    if statistics is None:
        return views
    with in_file(statistics):
        return _with_occupancies(views, forest, read_statistics(statistics), reporter)


def _check_context(context: str, forest: Forest, path: StrPath, reporter: Reporter) -> None:
    """Check the name: one that the trees know nothing of would reach a leaf by answering no."""
    patterns = [pattern for question in forest.questions.values() for pattern in question.patterns]
    bases = {tree.base for tree in forest.trees}
    if base_phone(context) not in bases and not any(matches(p, context) for p in patterns):
        remedy = "Give a model's name, such as left-centre+right, in the questions' own phones."
        raise VisemicError("no question is true of this", file=path, token=context, remedy=remedy)
    named = bases.union(*(re.split(r"[-+*]", pattern) for pattern in patterns))
    if unknown := [part for part in Context.of(context) if part.isalnum() and part not in named]:
        reporter.notice(f"no question names {listing(unknown)}; check its spelling")


def _walker(forest: Forest, names: Sequence[str]) -> TreeWalker:
    return TreeWalker(forest, NameIndex(names), [base_phone(name) for name in names])


def _with_occupancies(
    views: list[TreeView], forest: Forest, statistics: Statistics, reporter: Reporter
) -> list[TreeView]:
    walker, counts = _walker(forest, statistics.names), statistics.occupancies
    sums = np.add.reduceat(counts.values, counts.starts[:-1]) if len(counts) else np.zeros(0)
    result, distinct, models = [], 0, 0
    for view in views:
        tree, names = view.tree, walker.served(view.tree)
        names = names[counts.lengths[names] + 2 > (tree.state or 0)]
        frames = counts.values[counts.starts[names] + tree.state - 2] if tree.state else sums[names]
        ends = walker.leaves(_with_separate_leaves(tree), names)
        totals = [np.bincount(ends, w, max(tree.branches.size, 1)) for w in (frames, None)]
        result.append(view._replace(totals=_totals(tree, np.column_stack(totals))))
        distinct += len(set(zip(ends.tolist(), frames.tolist(), strict=True))) - len(set(ends))
        models += len(ends) - len(set(ends))
    remedy = "Use the statistics that the trees were built from."
    reached = {view.title: view.totals[:, 1] for view in result if view.totals is not None}
    if not any(models[-1] for models in reached.values()):
        raise VisemicError("these trees serve none of the models", remedy=remedy)
    if bare := [title for title, models in reached.items() if not models[:-1].all()]:
        raise VisemicError(f"no model reaches some leaves of {listing(bare)}", remedy=remedy)
    if models > 10 and not distinct:
        reporter.notice("the statistics seem to be of tied models, so frames count many times")
    return result


def _with_separate_leaves(tree: Tree) -> Tree:
    """Make branch k, counted along the rows, lead to leaf k: merged leaves are drawn apart."""
    own: Indices = indices(np.arange(1, tree.branches.size + 1).reshape(-1, 2))
    return tree._replace(branches=np.where(tree.branches > 0, own, tree.branches))


def _totals(tree: Tree, at_leaves: Doubles) -> Doubles:
    totals, branches = at_leaves.astype(np.float64), tree.branches.ravel().tolist()
    for node in reversed(tree.top_down()):
        for branch in 2 * node, 2 * node + 1:
            if (child := -branches[branch]) > 0:
                totals[branch] = totals[2 * child] + totals[2 * child + 1]
    return np.vstack([totals[: len(branches)], totals[:2].sum(axis=0)])

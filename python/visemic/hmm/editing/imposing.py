"""IT: tying models by trees that were grown on others."""

import numpy as np

from visemic.arrays import Indices, indices
from visemic.hmm.editing.tree_clustering import Clusters, TreeInput, grow
from visemic.hmm.model_set import ModelSet
from visemic.hmm.trees import Tree


def pruned(tree: Tree, reached: Indices) -> tuple[Tree, Indices]:
    """Cut out the leaves that were not reached. Return the tree and the leaves' new indices."""
    kept, leaves = np.unique(reached, return_inverse=True)
    stand_ins = {int(old) + 1: new + 1 for new, old in enumerate(kept)}
    branches, order = tree.branches.tolist(), tree.top_down()
    for node in reversed(order):
        branches[node] = [stand_ins[branch] for branch in branches[node] if branch in stand_ins]
        if branches[node]:
            stand_ins[-node] = -node if len(branches[node]) == 2 else branches[node][0]
    # The shallowest survivor is the new root.
    nodes = [node for node in order if len(branches[node]) == 2]
    nodes[1:] = sorted(nodes[1:])
    numbers = {-old: -new for new, old in enumerate(nodes)}
    result = tree._replace(
        questions=[tree.questions[node] for node in nodes],
        branches=indices([[numbers.get(b, b) for b in branches[n]] for n in nodes]).reshape(-1, 2),
        leaves=[tree.leaves[leaf] for leaf in kept],
    )
    return result, indices(leaves)


def pooled(models: ModelSet, task: TreeInput, groups: list[Indices], leaves: Indices) -> Clusters:
    """Pool each leaf's models, by growing on them a tree that has no questions to ask."""
    tasks = [
        task._replace(
            models=task.models[group],
            pdfs=task.pdfs[group],
            occupancies=task.occupancies[group],
            totals=task.totals[group],
        )
        for group in groups
    ]
    stumps = grow(models, tasks, np.zeros((0, 0), np.uint64), 0)
    return Clusters(stumps[0].splits, leaves, np.vstack([stump.gaussians for stump in stumps]))

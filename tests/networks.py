"""The sentences that a network allows, as an oracle for its readers and builders."""


def sentences(network, longest=4):
    """Map each sentence of at most `longest` words to its best log probability."""
    arcs = list(zip(network.sources, network.targets, network.log_probabilities, strict=True))
    best, pending = {}, [(network.start, (), 0.0)]
    while pending:
        node, words, score = pending.pop()
        words += (network.words[node],) if network.words[node] else ()
        if len(words) <= longest and score > best.get((node, words), -1e30):
            best[node, words] = score
            pending += [(b, words, score + step) for a, b, step in arcs if a == node]
    end = network.end
    return {" ".join(words): score for (node, words), score in best.items() if node == end}

"""Tells the blocks that ordinary execution passes through from the rest."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TypeVar

from .model import Line

Label = TypeVar("Label")


def hot_blocks(
    roots: Iterable[Label], successors: Mapping[Label, Iterable[Label]], cold: Collection[Label]
) -> set[Label]:
    """Those that can be reached without passing through a cold one."""
    pending = list(roots)
    hot = set(pending)
    for label in pending:
        for successor in successors.get(label, ()):
            if successor not in hot and successor not in cold:
                hot.add(successor)
                pending.append(successor)
    return hot


def settled(
    blocks: Mapping[Label, Sequence[Line]], successors: Mapping[Label, Iterable[Label]]
) -> list[Line]:
    """LLVM moves instructions between blocks, so a block takes the side of most of its own."""
    cold = {
        label
        for label, lines in blocks.items()
        if 2 * sum(line.is_cold for line in lines) > sum(bool(line.place) for line in lines)
    }
    targets = {each for labels in successors.values() for each in labels}
    first, *others = blocks
    # A jump table leads to those that nothing else does.
    roots = [first, *(each for each in others if each not in targets and each not in cold)]
    hot = hot_blocks(roots, successors, cold)
    return [
        line._replace(is_cold=label not in hot) for label, lines in blocks.items() for line in lines
    ]

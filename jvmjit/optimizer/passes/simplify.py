"""Folds constants and branches, and removes phis, nodes and guards that repeat a dominating one.

Pure nodes depend on their arguments alone, so an equal one that dominates has the same value. A
guard whose condition a dominating guard or branch has decided cannot fail.
"""

from typing import Any

from jvmjit.frontend.descriptors import VOID

from ..compilation import Compilation
from ..ir import Block, Effect, Node
from ..rewrites import rewrite


def _remove_redundant_phis(blocks: list[Block]) -> None:
    has_changed = True
    while has_changed:
        has_changed = False
        for block in blocks:
            for phi in block.phis:
                phi.resolve_inputs()
                others = set(phi.args) - {phi}
                if len(others) > 1:
                    others = {arg.resolved() for arg in others if _base(arg) is not phi}
                if len(others) == 1:
                    phi.replacement, has_changed = others.pop(), True
            block.phis = [phi for phi in block.phis if not phi.replacement]


def _base(node: Node) -> Node:
    while (node := node.resolved()).op == "refine":
        node = node.args[0]
    return node


def _pin_of(block: Block) -> Node:
    if block.nodes[0].op != "pin":
        block.nodes.insert(0, Node("pin", VOID))
        block.nodes[0].block = block
    return block.nodes[0]


class _Simplifier:
    def __init__(self, c: Compilation) -> None:
        self._c = c
        self._seen: dict[Any, list[Node]] = {}  # pure nodes by key; proofs by condition and truth
        self.has_cut_edges = False

    def _dominating(self, key: Any, block: Block) -> Node | None:
        for node in reversed(self._seen.get(key, ())):
            if node.block and node.block.dominates(block):
                return node
        return None

    def _truth(self, condition: Node, block: Block) -> tuple[bool | None, Node]:
        if condition.op == "constant":
            return bool(condition.value), condition
        for truth in True, False:
            if proof := self._dominating((condition, truth), block):
                return truth, proof
        return None, condition

    def _keep_only(self, block: Block, kept: Block | None) -> None:
        self.has_cut_edges |= bool(block.successors)
        for successor in block.successors:
            if successor is not kept:
                successor.remove_predecessor(block)
        block.successors = [kept] if kept else []
        block.add(Node("jump" if kept else "unreachable", VOID))

    def _end(self, block: Block, end: Node) -> None:
        truth = self._truth(end.args[0], block)[0] if end.op == "branch" else None
        if truth is not None:
            self._keep_only(block, block.successors[not truth])
        elif end.op == "switch" and end.args[0].op == "constant":
            self._keep_only(block, block.successors[dict(end.info).get(end.args[0].value, 0)])
        else:
            block.add(end)
            if end.op == "branch":
                for truth, successor in zip((True, False), block.successors, strict=True):
                    self._seen.setdefault((end.args[0], truth), []).append(_pin_of(successor))

    def visit(self, block: Block) -> None:
        *nodes, end = block.nodes
        block.nodes = []
        loads: dict[Any, Node] = {}
        for node in nodes:
            node.resolve_inputs()
            if node.effect is Effect.PURE:
                node.replacement = rewrite(self._c, node) or self._dominating(node.key(), block)
                if node.replacement:
                    continue
                self._seen.setdefault(node.key(), []).append(node)
            elif node.effect is Effect.READ:
                if loads.setdefault(node.key(), node) is not node:
                    node.replacement = loads[node.key()]
                    continue
            elif node.effect in (Effect.WRITE, Effect.BARRIER):
                loads.clear()
            elif node.op == "guard":
                truth, proof = self._truth(node.args[0], block)
                if truth == node.info.expected:
                    node.replacement = proof
                    continue
                if truth is not None:
                    node.args[0] = self._c.graph.integer(truth)
                    block.add(node)
                    self._keep_only(block, None)
                    return
                self._seen.setdefault((node.args[0], node.info.expected), []).append(node)
            block.add(node)
        end.resolve_inputs()
        self._end(block, end)


def simplify(c: Compilation) -> None:
    graph = c.graph
    while True:
        graph.order()
        _remove_redundant_phis(graph.blocks)
        simplifier = _Simplifier(c)
        for block in graph.blocks:
            simplifier.visit(block)
        if not simplifier.has_cut_edges:
            break
    _remove_redundant_phis(graph.blocks)
    graph.apply_replacements()

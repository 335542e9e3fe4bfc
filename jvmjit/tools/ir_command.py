"""`jvmjit-tool ir`."""

import argparse

from .inspection import command

SUMMARY = "show a method's SSA or LLVM IR, and why the optimiser made it so"


def run(arguments: argparse.Namespace) -> int:
    return command.run(arguments, arguments.stage)


def configure(parser: argparse.ArgumentParser) -> None:
    output = command.configure(parser, "a whole module, which LLVM and --jit-replace take")
    output.add_argument(
        "--stage",
        choices=("ssa", "llvm", "llvm-opt"),
        default="llvm-opt",
        help="jvmjit's SSA, or LLVM IR before or after LLVM's passes (default: llvm-opt)",
    )
    view = output.add_mutually_exclusive_group()
    view.add_argument(
        "--diff",
        action="store_true",
        help="a diff after each pass that changed something, up to the stage",
    )
    view.add_argument(
        "--why",
        action="store_true",
        help="the decisions on loops, checks, allocations and calls, with their reasons",
    )

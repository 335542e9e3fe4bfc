"""`jvmjit-tool asm`."""

import argparse

from .inspection import command

SUMMARY = "show a method's machine code"


def run(arguments: argparse.Namespace) -> int:
    return command.run(arguments, "asm")


def configure(parser: argparse.ArgumentParser) -> None:
    command.configure(parser, "LLVM's own assembly, which an assembler takes")

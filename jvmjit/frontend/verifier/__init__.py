"""Bytecode verification (JVMS 4.9 and 4.10) of class files that passed `check_format`.

The verifier never loads a class. What it cannot decide from the superclasses it returns as
constraints, for the runtime to check in order. So its result depends only on bytes and can be kept.
"""

from collections.abc import Sequence
from contextlib import suppress

from ..classfile import ClassFile, Method
from ..errors import ClassFormatError, VerifyError
from .context import ClassContext
from .hierarchy import Superclass, TypeConstraint
from .inference import TypeInferrer
from .simulator import Simulator
from .type_checking import TypeChecker
from .types import Frame, MisplacedOffset, describe

__all__ = ["Frame", "Superclass", "TypeConstraint", "describe", "frames_of", "verify"]

_FIRST_VERSION_WITH_STACK_MAPS = 50


def verify(classfile: ClassFile, superclasses: Sequence[Superclass]) -> list[TypeConstraint]:
    """`superclasses` go from the direct one up to Object.

    Raises VerifyError or, like HotSpot, ClassFormatError for a malformed stack map or a table
    that points into the middle of an instruction.
    """
    return _verify(classfile, superclasses, classfile.methods, None)


def frames_of(method: Method) -> dict[int, Frame]:
    """The types before each instruction, by offset. Inference leaves out dead code."""
    trace: dict[int, Frame] = {}
    _verify(method.owner, (), [method], trace)
    return trace


def _verify(
    classfile: ClassFile,
    superclasses: Sequence[Superclass],
    methods: Sequence[Method],
    trace: dict[int, Frame] | None,
) -> list[TypeConstraint]:
    def run(simulator: type[Simulator]) -> list[TypeConstraint]:
        context = ClassContext(classfile, superclasses)
        for method in methods:
            if method.code:
                simulator(context, method, method.code, trace).verify()
        return list(context.constraints.values())

    version = classfile.major_version
    if version == _FIRST_VERSION_WITH_STACK_MAPS:  # the only one that may fall back (JVMS 4.10)
        with suppress(VerifyError, MisplacedOffset):
            return run(TypeChecker)
        if trace:
            trace.clear()
    try:
        return run(TypeChecker if version > _FIRST_VERSION_WITH_STACK_MAPS else TypeInferrer)
    except MisplacedOffset as error:
        raise ClassFormatError(str(error)) from None

"""What the methods of one class share while they are verified."""

from collections.abc import Sequence

from ..classfile import ClassFile
from .effects import PoolEffects
from .hierarchy import Hierarchy, Question, Superclass, TypeConstraint
from .types import Type, class_type


class ClassContext:
    def __init__(self, classfile: ClassFile, superclasses: Sequence[Superclass]) -> None:
        self.classfile = classfile
        self.this_type = class_type(classfile.name)
        self.super_name = classfile.super_name
        self.hierarchy = Hierarchy(classfile, superclasses)
        self.effects = PoolEffects(classfile, self.hierarchy)
        self.constraints: dict[Question, TypeConstraint] = {}
        # (found, expected) pairs that are assignable, given that the constraints hold
        self.assignable: set[tuple[Type, Type]] = set()

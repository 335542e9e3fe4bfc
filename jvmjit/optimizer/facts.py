"""Names the records that code uses, and collects what it assumes about them.

Facts come in groups. The first must hold for the code to be installed. The others came true after
the method was already hot, so a later run may get there before they do: the code that needs them
is behind a `ready` guard.
"""

from dataclasses import dataclass, field

from jvmjit._runtime import lib
from jvmjit.records.steps import Step, Steps
from jvmjit.records.views import ClassView, FieldView, MethodView

View = ClassView | FieldView | MethodView


@dataclass(eq=False)
class Group:
    time: int  # how long after the method was hot the last of its facts came true
    frequency: float
    steps: set[Step] = field(default_factory=set)


class Facts:
    def __init__(self, own_class: ClassView) -> None:
        self.steps = Steps()
        self.first_group = Group(0, 1)
        self._names: dict[View, Step] = {own_class: self.steps.own_class}

    def name(self, view: View) -> Step:
        if view not in self._names:
            if isinstance(view, ClassView):
                self._names[view] = self.steps.class_by_key(*view.key)
            elif isinstance(view, FieldView):
                self._names[view] = self.steps.add(
                    lib.STEP_FIELD, self.name(view.holder), number=view.index
                )
            else:
                self._names[view] = self.steps.add(
                    lib.STEP_METHOD, self.name(view.holder), number=view.declared.index
                )
        return self._names[view]

    def data(self, method: MethodView) -> Step:
        return self.steps.add(
            lib.STEP_DATA, self.name(method), len(method.flow.blocks), method.layout.size
        )

    def equal(self, a: Step, b: Step) -> Step:
        return self.steps.add(lib.STEP_CHECK_EQUAL, a, b)

    def is_subtype(self, a: ClassView, b: ClassView) -> bool:
        """The answer follows from the keys, unless loaders can give `b` a twin with its key."""
        answer = a.is_subtype_of(b)
        if a is not b and (not b.is_boot or b.record.is_hidden):
            self.first_group.steps.add(
                self.steps.add(lib.STEP_CHECK_SUBTYPE, self.name(a), self.name(b), answer)
            )
        return answer

    def all_of(self, group: Group) -> Step:
        result = self.steps.code
        for step in sorted(group.steps):
            result = self.steps.add(lib.STEP_CHECK_BOTH, result, step)
        return result

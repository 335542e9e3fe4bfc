"""A kernel is an internal LLVM function of pointers and 64-bit integers, which returns one."""

from collections.abc import Callable
from functools import cached_property
from inspect import signature

from .code import I64, Code, Pointer, Value

Body = Callable[..., Value | None]

INLINE = "alwaysinline"
APART = "noinline"
COMPACT = "noinline optsize"  # LLVM would unroll and vectorise the loops for the last few elements


class Kernel:
    """The body takes a Code, and a Pointer or a Value for each parameter, as it is annotated."""

    def __init__(self, name: str, attributes: str, body: Body) -> None:
        self.symbol, self._attributes, self._body = "kernel." + name, attributes, body

    @cached_property
    def definitions(self) -> frozenset[str]:
        """Its own, and those of the kernels that it calls."""
        code = Code()
        parameters = [
            Pointer(code, f"%{name}")
            if each.annotation is Pointer
            else Value(code, I64, f"%{name}")
            for name, each in list(signature(self._body).parameters.items())[1:]
        ]
        result = self._body(code, *parameters)
        code.leave(0 if result is None else result)
        head = (
            f"define internal i64 @{self.symbol}({', '.join(map(str, parameters))})"
            f" nounwind willreturn noredzone {self._attributes} {{"
        )
        return frozenset({"\n".join([head, *code.lines, "unreachable", "}"]), *code.definitions})

    def __call__(self, code: Code, *arguments: Value | Pointer) -> Value:
        code.definitions |= self.definitions
        return code.call(I64, self.symbol, *arguments)


KERNELS: dict[str, Kernel] = {}


def kernel(attributes: str, name: str = "") -> Callable[[Body], Kernel]:
    def register(body: Body) -> Kernel:
        key = name or body.__name__
        KERNELS[key] = Kernel(key, attributes, body)
        return KERNELS[key]

    return register

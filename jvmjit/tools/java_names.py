"""Classes and types as Java source writes them."""

from jvmjit.frontend.descriptors import PRIMITIVE_NAMES

_KEYWORDS = PRIMITIVE_NAMES | {"V": "void"}


def dotted(name: str) -> str:
    return name.replace("/", ".")


def unqualified(dotted_name: str) -> str:
    return dotted_name.rpartition(".")[2]


def java_type(descriptor: str) -> str:
    element = descriptor.lstrip("[")
    name = dotted(element[1:-1]) if element[:1] == "L" else _KEYWORDS.get(element, element)
    return name + "[]" * (len(descriptor) - len(element))

"""Reading the StackMapTable attribute (JVMS 4.7.4) into whole frames."""

from collections.abc import Container

from ..classfile import Code
from ..descriptors import DOUBLE, FLOAT, INT, LONG
from ..errors import ClassFormatError, VerifyError
from ..opcodes import BY_NAME
from .effects import PoolEffects
from .types import (
    CONSTRUCTED,
    NULL,
    SECOND_HALF,
    TOP,
    UNINITIALIZED,
    UNINITIALIZED_THIS,
    Frame,
    MisplacedOffset,
    Rejection,
    Type,
    class_type,
    words_of,
)

_WORDS_OF_ITEM = [
    words_of(each) for each in (TOP, INT, FLOAT, DOUBLE, LONG, NULL, UNINITIALIZED_THIS)
]
_OBJECT_ITEM, _UNINITIALIZED_ITEM = 7, 8
_NEW = BY_NAME["new"].code

# The first frame type of each form. Chop frames lie below _SAME_EXTENDED and append frames above.
_ONE_ITEM, _RESERVED, _ONE_ITEM_EXTENDED, _SAME_EXTENDED, _FULL = 64, 128, 247, 251, 255


def _malformed(problem: str) -> ClassFormatError:
    return ClassFormatError(f"StackMapTable format error: {problem}")


def pad_locals(declared: list[Type], max_locals: int) -> list[Type]:
    """The locals of a frame that starts with these."""
    padded = declared + [TOP] * (max_locals - len(declared) + 1)
    if UNINITIALIZED_THIS not in declared:
        padded[-1] = CONSTRUCTED
    return padded


class StackMapReader:
    def __init__(
        self, data: bytes, code: Code, effects: PoolEffects, boundaries: Container[int]
    ) -> None:
        self._unread = iter(data)
        self._next_byte = self._unread.__next__  # several times faster than a Reader
        self._code = code
        self._effects = effects
        self._boundaries = boundaries
        self.declared_counts: dict[int, int] = {}  # of each frame's locals, without the padding

    def frames(self, arguments: list[Type]) -> dict[int, Frame]:
        try:
            frames = self._read_frames(arguments)
        except StopIteration:
            raise _malformed("access beyond the end of attribute") from None
        if frames and bytes(self._unread):  # HotSpot does not look past a count of zero
            raise _malformed("wrong attribute size")
        return frames

    def _u2(self) -> int:
        return self._next_byte() << 8 | self._next_byte()

    def _starts_instruction(self, bci: int) -> bool:
        return bci in self._boundaries and bci < len(self._code.bytecode)

    def _read_frames(self, declared: list[Type]) -> dict[int, Frame]:
        code = self._code
        frames = {}
        padded = pad_locals(declared, code.max_locals)
        bci = -1
        for _ in range(self._u2()):
            form = self._next_byte()
            if _RESERVED <= form < _ONE_ITEM_EXTENDED:
                raise _malformed("reserved frame type")
            bci += 1 + (form % _ONE_ITEM if form < _RESERVED else self._u2())
            stack: list[Type] = []
            if _ONE_ITEM <= form <= _ONE_ITEM_EXTENDED:
                stack = self._read_types(1)
            elif form > _ONE_ITEM_EXTENDED and form != _SAME_EXTENDED:
                if form == _FULL:
                    declared = self._read_types(self._u2())
                    stack = self._read_types(self._u2())
                elif form > _SAME_EXTENDED:
                    declared = declared + self._read_types(form - _SAME_EXTENDED)
                else:
                    declared = _chop(declared, _SAME_EXTENDED - form)
                padded = pad_locals(declared, code.max_locals)
            if len(declared) > code.max_locals or len(stack) > code.max_stack:
                raise _malformed("bad type array size")
            if not self._starts_instruction(bci):
                raise VerifyError("StackMapTable error: bad offset")
            frames[bci] = Frame(padded, stack)
            self.declared_counts[bci] = len(declared)
        return frames

    def _read_types(self, count: int) -> list[Type]:
        words = []
        for _ in range(count):
            item = self._next_byte()
            if item < _OBJECT_ITEM:
                words += _WORDS_OF_ITEM[item]
            elif item == _OBJECT_ITEM:
                try:
                    words.append(class_type(self._effects.class_name(self._u2())))
                except Rejection:
                    raise _malformed("bad class index") from None
            elif item == _UNINITIALIZED_ITEM:
                bci = self._u2()
                if not self._starts_instruction(bci) or self._code.bytecode[bci] != _NEW:
                    raise MisplacedOffset("StackMapTable format error: bad uninitialized offset")
                words.append(f"{UNINITIALIZED}{bci}")
            else:
                raise _malformed("bad verification type")
        return words


def _chop(declared: list[Type], count: int) -> list[Type]:
    length = len(declared)
    for _ in range(count):
        if not length:
            raise _malformed("bad chop")
        length -= 2 if declared[length - 1] == SECOND_HALF else 1
    return declared[:length]

"""Lays out a class's fields: the instance's after the superclass's, and statics in the mirror."""

from dataclasses import dataclass

from jvmjit._runtime import lib
from jvmjit.frontend.classfile import ClassFile
from jvmjit.frontend.descriptors import BYTES_OF_LETTER, REFERENCE, storage_letter

# These extend Object, so the slot is at the same offset in each.
_WITH_HIDDEN_SLOT = frozenset(
    "java/lang/" + name for name in ("Class", "ClassLoader", "Module", "invoke/ResolvedMethodName")
)


@dataclass(frozen=True)
class FieldLayout:
    offsets: list[int]
    reference_offsets: list[int]  # of the instance's traced fields, inherited ones too
    end: int
    gaps: list[tuple[int, int]]  # offset and size; a subclass may fill them
    static_reference_count: int
    statics_end: int


class _Packer:
    def __init__(self, end: int, gaps: list[tuple[int, int]]) -> None:
        self.end, self.gaps = end, list(gaps)

    def place(self, size: int) -> int:
        for gap in self.gaps:
            offset, room = gap
            if room >= size:
                self.gaps.remove(gap)
                while room > size:
                    room //= 2
                    self.gaps.insert(0, (offset + room, room))
                return offset
        while self.end % size:
            step = self.end & -self.end
            self.gaps.append((self.end, step))
            self.end += step
        self.end += size
        return self.end - size


def lay_out_fields(
    classfile: ClassFile, inherited: FieldLayout | None, is_boot: bool
) -> FieldLayout:
    instance = _Packer(inherited.end, inherited.gaps) if inherited else _Packer(lib.HEADER_SIZE, [])
    statics = _Packer(lib.STATICS_OFFSET, [])
    if is_boot and classfile.name in _WITH_HIDDEN_SLOT:
        instance.place(8)
    untraced = "referent" if is_boot and classfile.name == "java/lang/ref/Reference" else None
    offsets = [0] * len(classfile.fields)
    references = list(inherited.reference_offsets) if inherited else []
    static_reference_count = 0
    letters = [storage_letter(field.descriptor) for field in classfile.fields]
    for field in sorted(
        classfile.fields,
        key=lambda f: (letters[f.index] != REFERENCE, -BYTES_OF_LETTER[letters[f.index]]),
    ):
        letter = letters[field.index]
        offsets[field.index] = (statics if field.is_static else instance).place(
            BYTES_OF_LETTER[letter]
        )
        if letter == REFERENCE and field.is_static:
            static_reference_count += 1
        elif letter == REFERENCE and field.name != untraced:
            references.append(offsets[field.index])
    return FieldLayout(
        offsets, references, instance.end, instance.gaps, static_reference_count, statics.end
    )

"""Loads and lays out classes (JVMS 5.3.5) without a VM, as if one loader defined them all."""

from jvmjit.frontend.classfile import Access, ClassFile
from jvmjit.frontend.descriptors import package_of
from jvmjit.frontend.errors import IncompatibleClassChangeError, LinkageError, NoClassDefFoundError
from jvmjit.vm.attributes import read_attribute
from jvmjit.vm.layout import Layout

from .class_path import ClassPath
from .containers import Entry
from .java_names import dotted
from .messages import ToolError, describe_fault

_DEEPEST_HIERARCHY = 200  # Python's stack holds this many


class MissingClass(Exception):
    """No fault of the class that needs it: the class path may just be incomplete."""

    def __init__(self, name: str) -> None:
        super().__init__(f"{dotted(name)} is not on the class path")
        self.name = name


class ClassCircularityError(LinkageError):
    pass


class IllegalAccessError(LinkageError):
    pass


class Loader:
    def __init__(self, class_path: ClassPath) -> None:
        self._class_path = class_path
        self._offered: dict[str, Entry] = {}
        self._loaded: dict[str, Layout] = {}
        self._deriving: list[str] = []

    def offer(self, name: str, entry: Entry) -> None:
        """Make a class known by the name that it declares, wherever its file is."""
        self._offered.setdefault(name, entry)
        self._class_path.add_root_of(entry.origin, name)

    def load(self, name: str) -> Layout:
        if name not in self._loaded:
            if name in self._deriving:
                raise ClassCircularityError(f"{dotted(name)} is its own supertype")
            self._loaded[name] = self.derive(self._read(name))
        return self._loaded[name]

    def _read(self, name: str) -> ClassFile:
        entry = self._class_path.find(name)
        if not (entry and entry.is_in_jdk):
            entry = self._offered.get(name, entry)
        if not entry:
            raise MissingClass(name)
        try:
            classfile = entry.checked()
        except LinkageError as error:
            raise NoClassDefFoundError(f"{entry.origin} ({describe_fault(error)})") from None
        if classfile.name != name:
            raise NoClassDefFoundError(f"{entry.origin} (wrong name: {classfile.name})")
        return classfile

    def derive(self, classfile: ClassFile) -> Layout:
        """Load the supertypes of a class that passed the format check, and lay it out."""
        if len(self._deriving) > _DEEPEST_HIERARCHY:
            raise ToolError(
                f"{dotted(self._deriving[0])} has more than {_DEEPEST_HIERARCHY} levels of"
                " supertypes, which is more than the tools can follow"
            )
        name, pool = classfile.name, classfile.pool
        self._deriving.append(name)
        try:
            superclass = self.load(classfile.super_name) if classfile.super_name else None
            interfaces = [self.load(pool.class_name(each)) for each in classfile.interface_indexes]
        finally:
            self._deriving.pop()
        if superclass:
            _check_parent(classfile, superclass.classfile, is_superclass=True)
        for interface in interfaces:
            _check_parent(classfile, interface.classfile, is_superclass=False)
        return Layout(classfile, superclass, interfaces, package_of(name), name.startswith("java/"))


def superclasses_of(layout: Layout) -> list[Layout]:
    """From the direct one up to Object, which is the order in which a layout lists them."""
    return [each for each in list(layout.supertypes)[1:] if not each.classfile.is_interface]


def _check_parent(child: ClassFile, parent: ClassFile, is_superclass: bool) -> None:
    """JVMS 5.3.5, steps 3 and 4, but for what depends on modules."""
    verb = "implement" if not is_superclass and not child.is_interface else "extend"
    refusal = f"{dotted(child.name)} cannot {verb} {dotted(parent.name)}, which is"
    if parent.is_interface == is_superclass:
        raise IncompatibleClassChangeError(
            f"{refusal} {'an interface' if is_superclass else 'not an interface'}"
        )
    if parent.access & Access.FINAL:
        raise IncompatibleClassChangeError(f"{refusal} final")
    same_package = package_of(child.name) == package_of(parent.name)
    if permitted := read_attribute(parent, parent, "PermittedSubclasses"):
        is_listed = child.name in map(parent.pool.class_name, permitted.u2_list())
        if not (is_listed and (same_package or child.access & Access.PUBLIC)):
            raise IncompatibleClassChangeError(f"{refusal} sealed")
    if not (same_package or parent.access & Access.PUBLIC):
        raise IllegalAccessError(f"{refusal} private to its package")

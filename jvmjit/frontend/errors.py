"""Faults in a class file. Each becomes the java.lang error of the same name."""


class LinkageError(Exception):
    """Base of the errors that the runtime rethrows in Java."""


class ClassFormatError(LinkageError):
    pass


class UnsupportedClassVersionError(ClassFormatError):
    pass


class VerifyError(LinkageError):
    pass


class IncompatibleClassChangeError(LinkageError):
    pass


class NoClassDefFoundError(LinkageError):
    pass

"""Makes calls in one VM, and remembers what it has learnt of its classes."""

import sys
from collections.abc import Hashable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

from jvmjit.tools.java_names import dotted

from .arguments import ArgumentWriter
from .classes import Instance, JavaClass
from .errors import JavaException, VmExited
from .overloads import Choice, choose, kind_of
from .process import VmProcess
from .wire import CALL, CLASS, DESCRIBE, HANDLE, Connection, Handle, Request, Thrown


class JavaObject(Instance):
    """A result that has no Python equivalent. It can be passed back, and `str` calls `toString`."""

    def __init__(self, session: "Session", handle: Handle) -> None:
        self._session, self._handle = session, handle

    @cached_property
    def _class(self) -> JavaClass:
        return self._session.class_at(self._handle.class_address)

    @property
    def class_name(self) -> str:
        return str(self._class)

    def call(self, method: str, /, *arguments: object) -> Any:
        """Call an instance method, given by its name and an optional descriptor."""
        try:
            return self._session.invoke(self, method, arguments)
        except Thrown as thrown:
            raise self._session.exception(thrown) from None

    def __str__(self) -> str:
        return str(self.call("toString()"))

    def __repr__(self) -> str:
        return f"<Java object of class {self.class_name}>"


class Session:
    """Its methods raise Thrown for a Java exception."""

    def __init__(self, process: VmProcess) -> None:
        self._process = process
        self._classes: dict[int, JavaClass] = {}
        self._class_addresses: dict[tuple[int, str], int] = {}
        self._splits: dict[str, tuple[JavaClass, str]] = {}
        self._method_addresses: dict[str, int] = {}
        self._choices: dict[tuple[Hashable, ...], Choice] = {}
        self._current_thread: Request | None = None
        # The first request waits for the boot. Its connection is dropped, as it has no `thread`.
        address = self.method_address("java.lang.Thread.currentThread")
        self._current_thread = Request().item(CALL, 0, address)
        del process.idle.connection
        # Now, since describing a class takes room in the heap.
        self.class_at(self.class_address(0, "java/lang/OutOfMemoryError"))

    def class_address(self, user: int, name: str) -> int:
        if (user, name) not in self._class_addresses:
            request = Request().item(CLASS, 0, user).string(name)
            self._class_addresses[user, name] = self._exchange(request)
        return self._class_addresses[user, name]

    def class_at(self, address: int) -> JavaClass:
        if address not in self._classes:
            description = self._exchange(Request().item(DESCRIBE, 0, address))
            self._classes.setdefault(address, JavaClass(address, description))
        return self._classes[address]

    def _holder_and_name(self, method: str) -> tuple[JavaClass, str]:
        if method not in self._splits:
            holder = method.partition("(")[0].rpartition(".")[0]
            if not holder:
                raise ValueError(f"'{method}' is not a method: write pkg.Class.name")
            address = self.class_address(0, holder.replace(".", "/"))
            self._splits[method] = self.class_at(address), method[len(holder) + 1 :]
        return self._splits[method]

    def method_address(self, method: str) -> int:
        if method not in self._method_addresses:
            holder, name = self._holder_and_name(method)
            [found] = holder.select(name, has_receiver=False)
            self._method_addresses[method] = found.address
        return self._method_addresses[method]

    def handle_address(self, value: JavaObject) -> int:
        if value._session is not self:
            raise ValueError(f"{value!r} belongs to another VM")
        return value._handle.address

    def invoke(self, receiver: JavaObject | None, method: str, arguments: Sequence[object]) -> Any:
        """Without a receiver, `method` starts with its class."""
        holder, name = (receiver._class, method) if receiver else self._holder_and_name(method)
        has_receiver, kinds = receiver is not None, tuple(map(kind_of, arguments))
        if not (choice := self._choices.get(key := (holder, name, has_receiver, kinds))):
            overloads = holder.select(name, has_receiver)
            choice = self._choices[key] = choose(f"{holder}.{name}", overloads, kinds)
        chosen, parameters, gathers = choice
        if gathers:
            arguments = [*arguments[: len(parameters) - 1], arguments[len(parameters) - 1 :]]
        request = Request().item(CALL, has_receiver + len(parameters), chosen.address)
        if receiver:
            request.item(HANDLE, 0, receiver._handle.address)
        writer = ArgumentWriter(request, self, holder.address)
        for value, descriptor in zip(arguments, parameters, strict=True):
            writer.write(value, descriptor)
        _flush_output()
        return self._exchange(request)

    def _connect(self) -> Connection:
        connection = self._process.connect()
        if self._current_thread:
            connection.thread = connection.exchange(self._current_thread, lambda handle: handle)
        return connection

    def _exchange(self, request: Request) -> Any:
        # Taken out while it is in use, so that a signal handler's call gets another.
        idle = self._process.idle.__dict__
        connection: Connection | None = idle.pop("connection", None)
        try:
            connection = connection or self._connect()
            result = connection.exchange(request, partial(JavaObject, self))
        except Thrown:
            idle["connection"] = connection
            raise
        except (EOFError, ConnectionError):
            raise self._process.explain_end() from None
        except BaseException:  # such as KeyboardInterrupt
            if connection and connection.thread:
                with suppress(VmExited, Thrown):
                    self.invoke(JavaObject(self, connection.thread), "interrupt", ())
            raise
        idle["connection"] = connection
        return result

    def exception(self, thrown: Thrown) -> JavaException:
        throwable, message, stack_trace = JavaObject(self, thrown.throwable), None, ""
        names = ["java/lang/Throwable"]
        with suppress(Thrown):  # the heap may be full, or `getMessage` faulty
            names = throwable._class.names
            message = self.invoke(throwable, "getMessage()", ())
            text = self.invoke(None, "java.io.StringWriter.<init>", ())
            printer = self.invoke(None, "java.io.PrintWriter.<init>", [text])
            self.invoke(throwable, "printStackTrace", [printer])
            stack_trace = self.invoke(text, "toString", ())
        return JavaException([dotted(name) for name in names], message, stack_trace)


def _flush_output() -> None:
    """So that what Python has printed comes before what Java prints."""
    try:
        if sys.__stdout__:
            sys.__stdout__.flush()
    except (OSError, ValueError):
        return  # it is closed, which is for the program's own next write to find

"""The VM's process, with a connection for each Python thread that calls it."""

import atexit
import os
import socket
import subprocess
import sys
import threading
import weakref
from collections import deque
from contextlib import suppress

from .errors import VmExited
from .wire import Connection

_SHUTDOWN_SECONDS = 10
_SOCKET_BUFFER = 1 << 20


class VmProcess:
    def __init__(self, command_line: list[str]) -> None:
        self.idle = threading.local()  # `connection`, which ends with its Python thread
        self._dropped_handles = deque[int]()
        self._end: str | None = None
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        module = "jvmjit.launcher.embedded"
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", module, str(theirs.fileno()), *command_line],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C is for Python
            )
        ours.settimeout(None)
        self._control = ours
        _running.add(self)

    @property
    def pid(self) -> int:
        return self._process.pid

    def connect(self) -> Connection:
        if self._control.fileno() < 0:
            raise EOFError
        ours, theirs = socket.socketpair()
        connection = Connection(ours, self._dropped_handles)
        with theirs:
            for end in ours, theirs:
                end.settimeout(None)  # whatever the program's default is
                end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SOCKET_BUFFER)
            # Not `socket.send_fds`, which drops its flags.
            rights = socket.SOL_SOCKET, socket.SCM_RIGHTS, theirs.fileno().to_bytes(4, "little")
            self._control.sendmsg([b"\0"], [rights], socket.MSG_NOSIGNAL)
        return connection

    def explain_end(self) -> VmExited:
        """For when a connection has failed."""
        if self._end is None:
            self._wait()
            status = self._process.returncode
            how = f"exited with status {status}" if status >= 0 else f"got signal {-status}"
            return VmExited(f"the Java VM {how}", status)
        return VmExited(f"the Java VM {self._end}")

    def _wait(self) -> None:
        self._control.close()
        try:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_SHUTDOWN_SECONDS)
        finally:
            self._process.kill()
            self._process.wait()

    def close(self) -> None:
        if self._end is None:
            self._end = "has been closed"
            self.idle = threading.local()
            self._wait()

    def disown(self) -> None:
        """In a forked Python, whose use of the sockets would get in its parent's way."""
        self._end = "belongs to the process that this one was forked from"
        self._process.returncode = 0
        self.idle = threading.local()
        self._control.close()

    def __del__(self) -> None:
        if hasattr(self, "_control"):
            self.close()


_running = weakref.WeakSet[VmProcess]()


def _close_all() -> None:
    for process in list(_running):
        process.close()


def _disown_all() -> None:
    for process in list(_running):
        process.disown()


# On import, so that exit handlers which the program registers run first, and can call Java.
atexit.register(_close_all)
os.register_at_fork(after_in_child=_disown_all)

"""What is compared: a VM, its options, and perhaps another class path."""

import os
import shlex
import shutil
from typing import NamedTuple

from jvmjit.launcher.host import cache_folder

from ..launching import JVMJIT, parse_command_line
from ..messages import ToolError
from .processes import Vm


class Configuration(NamedTuple):
    name: str
    vm: Vm
    options: list[str]
    class_path: str | None = None


def _words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise ToolError(f"cannot read the configuration {text}: {str(error).lower()}") from None


def _peer(command: str) -> Vm:
    if not (found := shutil.which(command)):
        raise ToolError(f"{command} is not a program that can be run")
    return Vm([found], dict(os.environ), cache=None)


def read_configuration(text: str, shared: str, java_home: str) -> Configuration:
    """The words of `shared` come first, so those of `text` win."""
    name = text.strip()
    peer: Vm | None = None
    class_path: str | None = None
    options = []
    for word in _words(shared) + _words(text):
        key, has_value, value = word.partition("=")
        if word.startswith("-"):
            options.append(word)
        elif key == "java":
            peer = _peer(value or f"{java_home}/bin/java")
        elif word == "jvmjit":
            peer = None
        elif not has_value:
            raise ToolError(f"{word} in a configuration is not java, KEY=VALUE or an option")
        elif key == "name":
            name = value
        elif key == "cp":
            class_path = value
        else:
            options.append(f"-Xmx{value}" if key == "heap" else f"--jit-{key}={value}")
    if peer:
        options = [each for each in options if not each.startswith("--jit-")]
        return Configuration(name or "java", peer, options, class_path)
    parse_command_line([*options, "-version"])  # before any time is spent
    environment = dict(os.environ)
    command = [*JVMJIT, f"--java-home={java_home}"]
    vm = Vm(command, environment, cache_folder(environment))
    return Configuration(name or "jvmjit", vm, options, class_path)

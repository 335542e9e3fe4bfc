"""The launcher's share of the command line: what to run, and where its options come from.

As in `java`, options that the launcher does not know go to the VM, here `vm_options`.
"""

import sys

from . import host
from .options import (
    LAUNCH_CLASS,
    LAUNCH_JAR,
    LAUNCH_MODULE,
    LAUNCH_VERSION_ONLY,
    MODE_COMPILE,
    TIER_BASELINE,
    TIER_OPTIMIZED,
    VERSION_TO_STDERR,
    VERSION_TO_STDOUT,
    Exit,
    Options,
    cannot_create_vm,
    unsupported,
)
from .vm_options import apply_vm_options

_LAUNCHER_VARIABLE = "JDK_JAVA_OPTIONS"

_LONG_NAMES = {
    "-cp": "--class-path",
    "-classpath": "--class-path",
    "-p": "--module-path",
    "-m": "--module",
}
# Options whose value may be the next word, with what to call it when it is missing.
_VALUE_NAMES = {
    "--class-path": "class path specification",
    "--module": "module name",
    "--source": "source version",
    "--java-home": "a JDK's folder",
    "--event-log": "a file to write",
    "--jit-tier": "baseline or optimized",
    "--module-path": "module path specification",
    "--upgrade-module-path": "module path specification",
    "--add-modules": "modules to be specified",
    "--limit-modules": "modules to be specified",
    "--add-exports": "modules to be specified",
    "--add-opens": "modules to be specified",
    "--add-reads": "modules to be specified",
    "--patch-module": "modules to be specified",
    "--enable-native-access": "modules to be specified",
}
_HELP_OPTIONS = "--help", "--help-extra", "-help", "-h", "-?", "-X"
_FULL_VERSION_OPTIONS = "-fullversion", "--full-version"
_VERSION_OPTIONS = "-version", "--version"
_ENDS_OPTIONS = "-jar", "--module", *_HELP_OPTIONS, *_VERSION_OPTIONS, *_FULL_VERSION_OPTIONS
_VM_SYNONYMS = {
    "-noverify": "-Xverify:none",
    "-verify": "-Xverify:all",
    "-verifyremote": "-Xverify:remote",
    "-verbosegc": "-verbose:gc",
    "-noclassgc": "-Xnoclassgc",
    "-Xdiag": "-Dsun.java.launcher.diag=true",
    "--show-module-resolution": "-Djdk.module.showModuleResolution=true",
}
_UNSUPPORTED = {
    "--dry-run": "dry runs",
    "--validate-modules": "validating modules",
    "--describe-module": "describing modules",
    "-d": "describing modules",
}
_TIERS = {"baseline": TIER_BASELINE, "optimized": TIER_OPTIMIZED}


class _Words:
    """The words of a command line. An `@file` is read only when the parser gets to it."""

    def __init__(self, from_variable: list[str], arguments: list[str]) -> None:
        self._given = (from_variable + arguments)[::-1]
        self._argument_count = len(arguments)
        self._from_file: list[str] = []
        self.expands_files = True

    @property
    def last_was_from_variable(self) -> bool:
        return len(self._given) >= self._argument_count

    def take(self) -> str | None:
        while not self._from_file:
            if not self._given:
                return None
            word = self._given.pop()
            if not (word.startswith("@") and len(word) > 1 and self.expands_files):
                return word
            if word.startswith("@@"):
                return word[1:]
            from .word_splitting import read_argument_file

            self._from_file = read_argument_file(word[1:])[::-1]
        return self._from_file.pop()

    def rest(self) -> list[str]:
        return (self._given + self._from_file)[::-1]


class _Parser:
    def __init__(self, arguments: list[str], environment: dict[str, str]) -> None:
        self.environment = environment
        self.words = _Words(self._variable(_LAUNCHER_VARIABLE), arguments)
        self.options = Options()
        self.options.cache_folder = host.cache_folder(environment)
        self.options.worker = [sys.executable, "-P", "-m", "jvmjit.codegen.worker"]
        self.vm_options: list[str] = []
        self.class_path = environment.get("CLASSPATH")
        self.java_home: str | None = None
        self.source_version: str | None = None
        self.top_tier: int | None = None
        self.only_prints_version = False

    def _variable(self, name: str) -> list[str]:
        """The options in an environment variable, after the notice that `java` gives."""
        if name not in self.environment:
            return []
        from .word_splitting import split_variable

        text, is_for_launcher = self.environment[name], name == _LAUNCHER_VARIABLE
        host.write(host.STDERR, f"{'NOTE: ' * is_for_launcher}Picked up {name}: {text}")
        words = split_variable(text)
        if words is not None:
            return words
        if is_for_launcher:
            raise Exit(f"Error: Unmatched quote in environment variable {name}")
        raise cannot_create_vm(f"Unmatched quote in {name}")

    def _apply_own_options(self, words: list[str]) -> list[str]:
        """Returns the other words."""
        return [word for word in words if not self._read_own_option(word)]

    def parse(self) -> Options:
        options = self.options
        self._read_command_line()
        first = self._apply_own_options(self._variable("JAVA_TOOL_OPTIONS") + self.vm_options)
        last = self._apply_own_options(self._variable("_JAVA_OPTIONS"))
        if options.profile and not options.event_log:
            raise Exit("Error: --profile requires --event-log=<file>, which gets the samples")
        options.java_home = host.find_java_home(self.java_home, self.environment)
        apply_vm_options(options, first + self._launcher_properties() + last, self.environment)
        if self.top_tier is not None:
            options.top_tier = self.top_tier
        elif options.execution_mode == MODE_COMPILE:
            options.top_tier = TIER_BASELINE

        main = options.main
        if main is None:
            if not (options.show_version or options.list_modules):
                from .usage import short_usage

                raise short_usage()
        elif options.launch_mode == LAUNCH_CLASS and (
            self.source_version or (main.endswith(".java") and host.exists(main))
        ):
            from .source_programs import compile_and_select

            compile_and_select(options, main, self.source_version, self.environment)
        if options.replacements:
            from .replacements import compile_replacements

            compile_replacements(options)
        return options

    def _read_command_line(self) -> None:
        options = self.options
        while options.main is None and not self.only_prints_version:
            word = self.words.take()
            if word is None:
                break
            if word.startswith("-"):
                self._read_option(word)
            elif self.words.last_was_from_variable:
                raise Exit(
                    f"Error: Cannot specify main class in environment variable {_LAUNCHER_VARIABLE}"
                )
            else:
                options.main = word
                options.launch_mode = options.launch_mode or LAUNCH_CLASS
        if self.source_version and options.launch_mode in (LAUNCH_JAR, LAUNCH_MODULE):
            other = "-jar" if options.launch_mode == LAUNCH_JAR else "--module"
            raise Exit(f"Error: option {other} is not allowed with --source")
        if self.only_prints_version or options.list_modules:
            options.main, options.launch_mode = None, LAUNCH_VERSION_ONLY
        elif options.launch_mode == LAUNCH_JAR:
            if options.main is None:
                raise Exit("Error: -jar requires jar file specification")
            host.check_jar(options.main)
            self.class_path = options.main
        if options.main is not None:
            options.arguments = self.words.rest()

    def _read_option(self, word: str) -> None:
        name, equals, value = word.partition("=") if word.startswith("--") else (word, "", "")
        long_name = _LONG_NAMES.get(name, name)
        if long_name in _ENDS_OPTIONS and self.words.last_was_from_variable:
            raise Exit(
                f"Error: Option {word} is not allowed in environment variable {_LAUNCHER_VARIABLE}"
            )
        if long_name in _VALUE_NAMES:
            given = value if equals else self.words.take()
            is_missing = given is None or (not equals and given.startswith("-"))
            if is_missing or (not given and long_name in ("--module", "--module-path", "--source")):
                raise Exit(f"Error: {name} requires {_VALUE_NAMES[long_name]}")
            self._read_valued_option(long_name, given or "")
        elif name in _UNSUPPORTED:
            raise unsupported(name, _UNSUPPORTED[name])
        else:
            self._read_plain_option(word)

    def _read_valued_option(self, name: str, value: str) -> None:
        if name == "--class-path":
            self.class_path = value
        elif name == "--module":
            self.options.main, self.options.launch_mode = value, LAUNCH_MODULE
            self.vm_options.append("-Djdk.module.main=" + value.partition("/")[0])
        elif name == "--source":
            self.source_version = value
        else:
            self.vm_options.append(f"{name}={value}")

    def _read_plain_option(self, word: str) -> None:
        options = self.options
        if word == "-jar":
            options.launch_mode = LAUNCH_JAR
        elif word in (*_VERSION_OPTIONS, "-showversion", "--show-version"):
            options.show_version = VERSION_TO_STDOUT if word[1] == "-" else VERSION_TO_STDERR
            self.only_prints_version = word in _VERSION_OPTIONS
        elif word in _HELP_OPTIONS:
            from .usage import full_help

            raise full_help(to_stdout=word[1] == "-")
        elif word in _FULL_VERSION_OPTIONS:
            from .usage import full_version

            self._apply_own_options(self.vm_options)
            home = host.find_java_home(self.java_home, self.environment)
            raise full_version(host.java_version_of(home), to_stdout=word[1] == "-")
        elif word == "--list-modules":
            options.list_modules = True
        elif word.partition(":")[0] == "-XshowSettings":
            options.show_settings = word
        elif word == "--disable-@files":
            self.words.expands_files = False
        elif word.startswith("-Djava.class.path="):
            self.class_path = word.partition("=")[2]
        elif word.startswith("-splash:"):
            raise unsupported(word, "splash screens")
        elif word.startswith(("-mx", "-ms", "-ss")) and word[3:4].isdecimal():
            self.vm_options.append("-X" + word[1:])
        elif word not in ("-server", "-client"):
            self.vm_options.append(_VM_SYNONYMS.get(word, word))

    def _read_own_option(self, word: str) -> bool:
        """Options that `java` lacks. They stay out of `vm_arguments`, which programs pass to it."""
        name, equals, value = word.partition("=")
        if word == "--stats":
            self.options.stats = True
        elif word == "--profile":
            self.options.profile = True
        elif name == "--event-log":
            if not value:
                raise Exit(f"Error: {name} requires {_VALUE_NAMES[name]}")
            self.options.event_log = value
        elif word == "--no-cache":
            self.options.cache_folder = None
        elif name == "--java-home":
            self.java_home = value
        elif name == "--jit-tier":
            if value not in _TIERS:
                raise Exit(f"Error: {name} requires {_VALUE_NAMES[name]}")
            self.top_tier = _TIERS[value]
        elif name.startswith("--jit-"):
            from .jit_options import apply_jit_option

            return apply_jit_option(self.options, name, value)
        elif name == "--gc-stress":
            if equals and not (value.isdecimal() and len(value) < 10 and int(value)):
                raise Exit(f"Error: {name} requires a number from 1 to 999999999")
            self.options.gc_stress = int(value or 1)
        else:
            return False
        return True

    def _launcher_properties(self) -> list[str]:
        options, class_path = self.options, self.class_path
        definitions = ["-Dsun.java.launcher=SUN_STANDARD"]
        if class_path is None and options.launch_mode == LAUNCH_CLASS:
            class_path = "."
        if class_path is not None:
            definitions.append("-Djava.class.path=" + host.expand_wildcards(class_path))
        if options.main is not None:
            definitions.append("-Dsun.java.command=" + " ".join([options.main, *options.arguments]))
        return definitions


def parse(arguments: list[str], environment: dict[str, str]) -> Options:
    """Raises Exit if there is nothing for the VM to do. Notices go to stderr as they arise."""
    return _Parser(arguments, environment).parse()

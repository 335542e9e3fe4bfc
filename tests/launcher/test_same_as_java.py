"""The launcher against `java` itself: the same settings, or the same complaint."""

import os
import shlex
import subprocess
import zipfile
from collections.abc import Callable
from pathlib import Path

import pytest

from jvmjit.launcher.command_line import parse
from jvmjit.launcher.hotspot_options import IGNORED_SWITCHES, IGNORED_VALUES
from jvmjit.launcher.options import Exit

# Prints what the VM gave the class library, before that hides some of it.
PROBE = """
package probe;
public class Probe {
    static void show(String kind, Object value) { System.out.print(kind + " " + value + "\\0"); }
    public static void main(String[] arguments) throws Exception {
        for (String argument : arguments) show("argument", argument);
        for (String option : jdk.internal.misc.VM.getRuntimeArguments()) show("option", option);
        for (var entry : jdk.internal.misc.VM.getSavedProperties().entrySet()) show("set", entry);
    }
}"""
EXPORT = "--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED,probe"
ABOUT_THE_VM = {f"java.vm.{name}" for name in ("name", "vendor", "version", "info")}
ABOUT_THE_VM |= {"sun.management.compiler", "java.vm.compressedOopsMode"}
FROM_THE_VM = "java.vm.", "jdk.", "sun.java.", "sun.boot.", "sun.nio.", "sun.misc.", "my."

ARGUMENT_FILE = r"""
# a comment
-Dmy.escapes="x\ty\\z\q" -Dmy.lost=a#b
-Dmy.continued='p \
     q' -Dmy.plain=a\b
-Dmy.unclosed="open
-Dmy.joined=a"b c"d -cp
probe probe.Probe @inner "" @@y
"""


@pytest.fixture(scope="module")
def folder(compile_java: Callable[..., Path]) -> Path:
    export = EXPORT.replace("ALL-UNNAMED,", "")
    classes = compile_java({"probe.Probe": PROBE, "module-info": "module probe {}"}, export)
    folder = classes.parent
    classes.rename(folder / "probe")
    (folder / "empty").mkdir()
    (folder / "lib").mkdir()
    for name in "a.jar", "b.JAR", "c.Jar", ".d.jar", "e.zip":
        with zipfile.ZipFile(folder / "lib" / name, "w") as jar:
            jar.writestr("META-INF/MANIFEST.MF", "Main-Class: probe.Probe\n")
            jar.write(folder / "probe/probe/Probe.class", "probe/Probe.class")
    (folder / "unix").write_text(ARGUMENT_FILE)
    (folder / "windows").write_text(ARGUMENT_FILE, newline="\r\n")
    (folder / "path").write_text("probe:empty")
    return folder


@pytest.fixture(autouse=True)
def _in_folder(folder: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(folder)


def split(command: str, jdk: Path) -> tuple[list[str], dict[str, str]]:
    """The arguments, and the environment that leading assignments make."""
    words, environment = shlex.split(command), {"JAVA_HOME": str(jdk)}
    while words[0].partition("=")[0].replace("_", "").isalpha() and "=" in words[0]:
        name, _, environment[name] = words.pop(0).partition("=")
    return words, environment


def run_java(jdk: Path, words: list[str], environment: dict[str, str]) -> tuple[int, str, str]:
    command = [str(jdk / "bin/java"), *words]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    return result.returncode, result.stdout, result.stderr


@pytest.mark.parametrize(
    "command",
    [
        "-cp probe probe.Probe one 'two words' -Dx=y @unix ''",
        "-classpath nothing --class-path=probe -Dmy.a -Dmy.b=1 -Dmy.b=2=3 -D probe/Probe",
        "-cp 'lib/*:empty/*:missing/*::probe' probe.Probe",
        "-cp nothing -Djava.class.path=probe -Djava.vm.specification.version=1 probe.Probe",
        "CLASSPATH='lib/*' LD_LIBRARY_PATH=/somewhere probe.Probe",
        "-cp nothing -jar -Dmy.late=1 lib/a.jar argument",
        "-p probe -m probe/probe.Probe -ea",
        "-p probe --patch-module probe=empty -m probe/probe.Probe",
        "--module-path=probe --upgrade-module-path empty --module=probe/probe.Probe",
        "-p probe --add-modules java.sql --add-modules=java.xml --limit-modules java.se"
        " --add-opens java.base/java.lang=probe --add-opens=java.base/java.io=probe"
        " --add-reads probe=java.sql --enable-native-access probe --illegal-native-access=deny"
        " --sun-misc-unsafe-memory-access=warn -m probe/probe.Probe",
        "-Xbootclasspath/a:empty -Xbootclasspath/a:lib/a.jar -XX:MaxDirectMemorySize=2m"
        " -Dsun.boot.library.path=more -server -Xdiag -cp probe probe.Probe",
        "@unix @windows",
        "@windows last",
        "-cp @path probe.Probe",
        "JAVA_TOOL_OPTIONS='-Dmy.a=\"1 2\" -Dmy.b=tool -Dmy.c=tool' _JAVA_OPTIONS=-Dmy.d=last"
        " JDK_JAVA_OPTIONS=\"-Dmy.b=jdk '-Dmy.c=x y' -cp @path\" -Dmy.d=given probe.Probe",
    ],
)
def test_settings(jdk: Path, command: str, capfd: pytest.CaptureFixture[str]) -> None:
    words, environment = split(command, jdk)
    words.insert(0, EXPORT if "-m " in command or "--module=" in command else EXPORT[:-6])
    status, stdout, stderr = run_java(jdk, words, environment)
    assert status == 0, stdout + stderr
    shown: dict[str, list[str]] = {"argument": [], "option": [], "set": []}
    for item in stdout.split("\0")[:-1]:
        kind, _, value = item.partition(" ")
        shown[kind].append(value)
    theirs = dict(entry.split("=", 1) for entry in shown["set"])

    options = parse(words, environment)
    assert options.arguments == shown["argument"]
    assert options.vm_arguments == shown["option"]
    names = {*options.properties, *(name for name in theirs if name.startswith(FROM_THE_VM))}
    compared = names - ABOUT_THE_VM
    ours = {name: options.properties.get(name) for name in compared}
    assert ours == {name: theirs.get(name) for name in compared}
    notices = [line for line in stderr.splitlines() if "Picked up" in line]
    assert capfd.readouterr().err.splitlines() == notices


@pytest.mark.parametrize(
    "command",
    [
        *(
            f"{option} Main"
            for option in """
            -foo --foo -Xfoo -eax -XX:+Foo -XX:Foo=1 -XX:+MaxHeapSize -XX:UseG1GC=1
            -XX:ActiveProcessorCount=x -XX:MaxHeapSize=x -Xmx -Xmxfoo -Xmx0 -Xmx1.5g -Xmx-1 -Xmx1m
            -Xmx99999999999t -Xmsx -Xms1k -Xssx -Xss2g -Xmnx -Xverify:x -Xbootclasspath/p:x
            -Djava.ext.dirs=x --sun-misc-unsafe-memory-access=x @missing""".split()  # noqa: SIM905
        ),
        "-Xms64m -Xmx32m Main",
        "-cp",
        "-cp -ea Main",
        "-p",
        "-m",
        "--add-opens",
        "--source",
        "-jar missing.jar",
        "-jar unix",
        "JDK_JAVA_OPTIONS=Main Main",
        "JDK_JAVA_OPTIONS=-jar Main",
        "JDK_JAVA_OPTIONS='\"a' Main",
        "JAVA_TOOL_OPTIONS='\"a' Main",
        "_JAVA_OPTIONS='-cp .' Main",
    ],
)
def test_errors(jdk: Path, command: str, capfd: pytest.CaptureFixture[str]) -> None:
    words, environment = split(command, jdk)
    with pytest.raises(Exit) as caught:
        parse(words, environment)
    stop, notices = caught.value, capfd.readouterr().err
    status, stdout, stderr = run_java(jdk, words, environment)
    assert (stop.status, stop.stdout) == (status, stdout.rstrip())
    assert notices + stop.stderr == stderr.rstrip()


def test_ignored_flags_are_hotspots(jdk: Path) -> None:
    unlock = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+UnlockExperimentalVMOptions"]
    _, table, _ = run_java(jdk, [*unlock, "-XX:+PrintFlagsFinal", "-version"], dict(os.environ))
    types = {row[1]: row[0] for row in map(str.split, table.splitlines()) if len(row) > 2}
    assert [name for name in IGNORED_SWITCHES.split() if types.get(name) != "bool"] == []
    assert [name for name in IGNORED_VALUES.split() if types.get(name, "bool") == "bool"] == []

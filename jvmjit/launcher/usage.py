"""The texts that the launcher prints about itself."""

from .jit_options import HELP as JIT_HELP
from .options import Exit

_USAGE = """\
Usage: jvmjit [options] <main class> [arguments...]
       jvmjit [options] -jar <file>.jar [arguments...]
       jvmjit [options] -m <module>[/<main class>] [arguments...]
       jvmjit [options] <file>.java [arguments...]
"""

_OPTIONS = f"""
jvmjit is a Java 25 virtual machine. It takes the options that java takes.

Finding classes:
  -cp, --class-path <path>    folders and jars, separated by ':'; dir/* is every jar in dir
  -p, --module-path <path>    folders of modules
  --add-modules, --limit-modules, --upgrade-module-path, --patch-module,
  --add-reads, --add-exports, --add-opens, --enable-native-access
                              change the module graph, as for java
  -Xbootclasspath/a:<path>    append to the boot loader's path
  --java-home <folder>        the JDK 25 whose class library to use
  --source <version>          run a source file of any name as that version of Java

Running:
  -D<name>=<value>            set a system property
  -ea, -da[:<class>|:<package>...], -esa, -dsa
                              turn assertions on or off
  --enable-preview            allow preview features
  -Xmx<size>, -Xms<size>      largest and first size of the heap, such as 512m
  -Xss<size>                  size of a thread's stack
  @<file>                     read more options from a file

Compiling:
  -Xint                       only interpret
  -Xcomp                      compile each method before its first use
  -Xbatch                     wait for each compilation
  --jit-tier=baseline|optimized
                              the highest tier to use
  --no-cache                  neither read nor write the cache (JVMJIT_CACHE_DIR moves it)

Looking inside:
  --stats                     at exit, report tiers, compilation, the cache and collections
  -verbose:class, -verbose:gc, -XX:+PrintCompilation
                              report each class loaded, collection, compilation or trap
  --event-log=<file>          write all of those there, as one JSON object a line
  --profile                   add samples of each thread's Java stack to that log
  -XX:+DumpPerfMapAtExit      name the compiled code for Linux perf
{JIT_HELP}\
  --gc-stress[=<n>]           collect garbage at every nth allocation
  -XshowSettings              print the settings, then continue
  --list-modules              list the observable modules and exit
  -version, --version         print the version on stderr or stdout, and exit
  -showversion, --show-version
                              print the version, then continue
  --help                      print this text and exit

HotSpot's common tuning options are accepted and ignored. Agents are not supported."""


def _print_and_succeed(text: str, to_stdout: bool) -> Exit:
    return Exit(stdout=text, status=0) if to_stdout else Exit(stderr=text, status=0)


def short_usage() -> Exit:
    return Exit(_USAGE + "\nRun `jvmjit --help` for the options.")


def full_help(to_stdout: bool) -> Exit:
    return _print_and_succeed(_USAGE + _OPTIONS, to_stdout)


def full_version(version: str, to_stdout: bool) -> Exit:
    text = f"openjdk {version}" if to_stdout else f'openjdk full version "{version}"'
    return _print_and_succeed(text, to_stdout)

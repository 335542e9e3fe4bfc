"""The Python that uses the API stays its own master."""

import os
import signal
import sys
from pathlib import Path

import pytest
from jvm import Jvm

START = "import sys\nfrom jvmjit import api\nvm = api.start(sys.argv[1])\n"


@pytest.fixture
def python(jvmjit: Jvm) -> Jvm:
    return Jvm([sys.executable, "-W", "error", "-c"], jvmjit.cache)


def test_importing_the_package_imports_nothing_else(python: Jvm) -> None:
    script = "import sys; before = {*sys.modules}; import jvmjit; print({*sys.modules} - before)"
    assert python.output(script) == "{'jvmjit'}\n"


def test_settings_stay_and_the_exit_is_clean(python: Jvm, subject: Path) -> None:
    script = """
import atexit, gc, locale, os, signal, sys
def settings():
    handlers = [signal.getsignal(number) for number in signal.valid_signals()]
    limits = sys.getrecursionlimit(), sys.getswitchinterval(), gc.get_threshold()
    return handlers, limits, locale.setlocale(locale.LC_ALL), dict(os.environ)
before = settings()
from jvmjit import api
atexit.register(lambda: vm.call("Subject.print", "exit handler"))
vm = api.start(sys.argv[1])
print("first")
vm.call("Subject.print", "second")
if not os.fork():
    try:
        vm.call("Subject.print", "from the fork")
    except api.VmExited as error:
        print(error, flush=True)
        os._exit(0)
os.wait()
vm.call("Subject.startThreads")
print(settings() == before)
sys.exit(7)
"""
    forked = "the Java VM belongs to the process that this one was forked from"
    outcome = python.run(script, subject)
    assert outcome == (7, f"first\nsecond\n{forked}\nTrue\nexit handler\nhook\n", "")


def test_ctrl_c_ends_a_call_and_system_exit_only_the_vm(python: Jvm, subject: Path) -> None:
    script = """
try:
    vm.call("Subject.spin")
except KeyboardInterrupt:
    vm.call("Subject.awaitInterruption")
    print("interrupted")
for _ in range(2):
    try:
        vm.call("java.lang.System.exit", 3)
    except api.VmExited as error:
        print(error.status)
"""
    with python.start(START + script, subject, process_group=0) as process:
        assert process.stdout and process.stdout.readline() == "spinning\n"
        os.killpg(process.pid, signal.SIGINT)
        assert process.communicate() == ("interrupted\n3\n3\n", "")
        assert process.returncode == 0


def test_the_vm_ends_with_a_python_that_is_killed(python: Jvm, subject: Path) -> None:
    script = "import os\nvm.call('Subject.startThreads')\nos.kill(os.getpid(), 9)"
    assert python.run(START + script, subject) == (-9, "hook\n", "")

"""Stacks are scanned conservatively, and half of a native pointer can look like a reference."""

import ctypes
import resource
import subprocess
from pathlib import Path

import pytest

HOARDER = """
class Hoarder {
    static Object hoard;

    public static void main(String[] args) throws Exception {
        System.out.println("ready");
        System.in.read();
        try {
            while (true) hoard = new Object[] {hoard, new long[30]};
        } catch (OutOfMemoryError e) {
            hoard = null;
        }
        System.out.println(new int[160][25_000].length);
    }
}
"""
CHURNER = """
class Churner {
    public static void main(String[] args) {
        long length = 0;
        for (int i = 0; i < 20_000; i++) length += new Exception("" + i).getMessage().length();
        System.out.println(length + " " + (Runtime.getRuntime().totalMemory() >> 20));
    }
}
"""
NO_RANDOM_ADDRESSES, MAIN_STACK_SIZE, FIRST_REFERENCE = 0x40000, 8704 << 10, 0x20000000


def placed(stack_limit: int):
    """Linux maps libraries and threads' stacks below the room that this limit asks for."""

    def prepare() -> None:
        ctypes.CDLL(None).personality(NO_RANDOM_ADDRESSES)
        resource.setrlimit(resource.RLIMIT_STACK, (stack_limit, resource.RLIM_INFINITY))

    return prepare


def test_a_stack_whose_addresses_resemble_references(jvmjit, compile_java, pytestconfig) -> None:
    may_place = subprocess.run(["setarch", "-R", "true"], capture_output=True).returncode == 0
    may_place &= resource.getrlimit(resource.RLIMIT_STACK)[1] == resource.RLIM_INFINITY
    if not may_place or pytestconfig.getoption("sanitize"):
        pytest.skip("cannot choose the addresses")
    arguments, limit = ("-Xmx32m", "-cp", compile_java({"Hoarder": HOARDER}), "Hoarder"), 200 << 20
    with jvmjit.start(*arguments, preexec_fn=placed(limit)) as process:
        assert process.stdout.readline() == "ready\n"
        lines = Path(f"/proc/{process.pid}/maps").read_text().splitlines()
        process.communicate("")
    ranges = [[int(end, 16) for end in line.split()[0].split("-")] for line in lines]
    top = max(end for start, end in ranges if end - start == MAIN_STACK_SIZE)
    for reference in range(FIRST_REFERENCE + 0x280000, FIRST_REFERENCE + 0x400000, 0x80000):
        moved = placed(limit + (top - reference) % 2**32)
        assert jvmjit.output(*arguments, preexec_fn=moved) == "ready\n160\n"


def test_references_in_stale_pointers_do_not_drive_the_heap_up(jvmjit, compile_java) -> None:
    output = jvmjit.output("--gc-stress=50", "-cp", compile_java({"Churner": CHURNER}), "Churner")
    length, megabytes = map(int, output.split())
    assert length == 88_890
    assert megabytes < 512  # room for a native library that really does look like the heap

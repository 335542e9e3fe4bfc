"""What a command line comes to: options for the VM, or an exit with a message."""

# These mirror the C runtime's enums, so that parsing needs no extension module.
LAUNCH_VERSION_ONLY, LAUNCH_CLASS, LAUNCH_JAR, LAUNCH_MODULE = range(4)
MODE_MIXED, MODE_INTERPRET, MODE_COMPILE = range(3)
VERSION_NONE, VERSION_TO_STDERR, VERSION_TO_STDOUT = range(3)
TIER_INTERPRETER, TIER_BASELINE, TIER_OPTIMIZED = range(3)


class Options:
    """The fields of `Options` in python_api.h. Text becomes the OS's bytes on its way to C."""

    def __init__(self) -> None:
        self.java_home = ""
        self.main: str | None = None
        self.arguments: list[str] = []
        self.vm_arguments: list[str] = []
        self.properties: dict[str, str] = {}
        self.assertions: list[str] = []
        self.boot_append: list[str] = []
        self.worker: list[str] = []
        self.replacements: list[str] = []
        self.snapshot_file: str | None = None
        self.cache_folder: str | None = None
        self.show_settings: str | None = None
        self.event_log: str | None = None
        self.max_heap = self.initial_heap = self.stack_size = 0
        self.processors = 0
        self.launch_mode = LAUNCH_VERSION_ONLY
        self.execution_mode = MODE_MIXED
        self.top_tier = TIER_OPTIMIZED
        self.show_version = VERSION_NONE
        self.gc_stress = 0
        self.system_assertions = self.enable_preview = self.skip_verification = False
        self.list_modules = self.verbose_class = self.verbose_gc = False
        self.perf_map = self.profile = False
        self.stats = self.log_compilation = self.awaits_code = self.reduce_signals = False
        self.disable_explicit_gc = self.exit_on_out_of_memory = self.plain_null_messages = False


class Exit(Exception):
    """Ends the command before the VM starts."""

    def __init__(self, stderr: str = "", stdout: str = "", status: int = 1) -> None:
        super().__init__(stderr or stdout)
        self.stderr, self.stdout, self.status = stderr, stdout, status

    @property
    def reason(self) -> str:
        """The one line that tells what is wrong, without what `java` says around it."""
        for line in f"{self.stdout}\n{self.stderr}".splitlines():
            if line.startswith("Usage"):
                break
            if line and not line.startswith("Error occurred during"):
                return line.removeprefix("Error: ")
        return "no program is named"


def cannot_create_vm(stderr: str = "", stdout: str = "") -> Exit:
    """How `java` ends when HotSpot rejects an option."""
    lines = (
        stderr,
        "Error: Could not create the Java Virtual Machine.",
        "Error: A fatal exception has occurred. Program will exit.",
    )
    return Exit("\n".join(filter(None, lines)), stdout)


def unsupported(option: str, feature: str) -> Exit:
    return cannot_create_vm(f"Unsupported option: {option} (jvmjit does not support {feature})")

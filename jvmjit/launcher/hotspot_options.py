"""HotSpot's own options. A few have a meaning here, most are ignored, and some are refused."""

import posix

from . import host
from .options import Exit, Options, cannot_create_vm, unsupported
from .vm_options import parse_size, set_size, warn

# flag: the field of Options, and the sign that sets it
_SWITCHES = {
    "DumpPerfMapAtExit": ("perf_map", "+"),
    "PrintCompilation": ("log_compilation", "+"),
    "BackgroundCompilation": ("awaits_code", "-"),
    "PrintGC": ("verbose_gc", "+"),
    "PrintGCDetails": ("verbose_gc", "+"),
    "ReduceSignalUsage": ("reduce_signals", "+"),
    "DisableExplicitGC": ("disable_explicit_gc", "+"),
    "ExitOnOutOfMemoryError": ("exit_on_out_of_memory", "+"),
    "CrashOnOutOfMemoryError": ("exit_on_out_of_memory", "+"),
    "ShowCodeDetailsInExceptionMessages": ("plain_null_messages", "-"),
    "BytecodeVerificationRemote": ("skip_verification", "-"),
}
_HEAP_SIZES = {"MaxHeapSize": "-Xmx", "InitialHeapSize": "-Xms"}
_PROPERTIES = {
    "MaxDirectMemorySize": "sun.nio.MaxDirectMemorySize",
    "AutoBoxCacheMax": "java.lang.Integer.IntegerCache.high",
}
_NUMBERS = "ThreadStackSize", "ActiveProcessorCount", "MaxRAM", "MaxRAMPercentage"

IGNORED_SWITCHES = """
    AlwaysActAsServerClassMachine AlwaysPreTouch AutoCreateSharedArchive
    BytecodeVerificationLocal ClassUnloading ClassUnloadingWithConcurrentMark CompactStrings
    CreateCoredumpOnCrash DebugNonSafepoints DisableAttachMechanism DisplayVMOutputToStderr
    DisplayVMOutputToStdout DoEscapeAnalysis EliminateAllocations EliminateLocks
    EnableDynamicAgentLoading ErrorFileToStderr ErrorFileToStdout ExplicitGCInvokesConcurrent
    HeapDumpOnOutOfMemoryError IgnoreUnrecognizedVMOptions Inline NeverActAsServerClassMachine
    OmitStackTraceInFastThrow OptimizeStringConcat ParallelRefProcEnabled PerfDisableSharedMem
    PreserveFramePointer PrintCommandLineFlags PrintFlagsFinal PrintInlining PrintVMOptions
    PrintWarnings ResizeTLAB RestrictContended SegmentedCodeCache ShrinkHeapInSteps
    TieredCompilation UnlockDiagnosticVMOptions UnlockExperimentalVMOptions UseAES
    UseAdaptiveSizePolicy UseCodeCacheFlushing UseCompactObjectHeaders UseCompressedClassPointers
    UseCompressedOops UseCondCardMark UseContainerSupport UseCountedLoopSafepoints
    UseDynamicNumberOfCompilerThreads UseDynamicNumberOfGCThreads UseEpsilonGC UseG1GC
    UseGCOverheadLimit UseLargePages UseNUMA UseOnStackReplacement UseParallelGC UsePerfData
    UseSerialGC UseShenandoahGC UseStringDeduplication UseSuperWord UseTLAB UseThreadPriorities
    UseTransparentHugePages UseZGC
"""
IGNORED_VALUES = """
    AOTCache AOTMode CICompilerCount CompileCommand CompileCommandFile CompileThreshold
    CompileThresholdScaling CompressedClassSpaceSize ConcGCThreads ErrorFile FreqInlineSize
    GCHeapFreeLimit GCPauseIntervalMillis GCTimeLimit GCTimeRatio GuaranteedSafepointInterval
    HeapDumpPath InitialCodeCacheSize InitialRAMPercentage InitialTenuringThreshold
    InitiatingHeapOccupancyPercent InlineSmallCode LargePageSizeInBytes LoopUnrollLimit
    MaxGCPauseMillis MaxHeapFreeRatio MaxInlineLevel MaxInlineSize MaxJavaStackTraceDepth
    MaxMetaspaceFreeRatio MaxMetaspaceSize MaxNewSize MaxTenuringThreshold MetaspaceSize
    MinHeapFreeRatio MinHeapSize MinMetaspaceFreeRatio MinRAMPercentage NativeMemoryTracking
    NewRatio NewSize ObjectAlignmentInBytes OnError ParallelGCThreads PretenureSizeThreshold
    ReservedCodeCacheSize SharedArchiveFile SoftMaxHeapSize SoftRefLRUPolicyMSPerMB StringTableSize
    SurvivorRatio TLABSize TargetSurvivorRatio ThreadPriorityPolicy TieredStopAtLevel
    TypeProfileWidth UseAVX UseSSE VMThreadStackSize CompilerThreadStackSize
    AdaptiveSizePolicyWeight
"""
_IGNORED_FLAG_FAMILIES = "G1", "Z", "Shenandoah", "Tier0", "Tier2", "Tier3", "Tier4"
_IGNORED_OPTIONS = (
    "-Xcheck:jni",
    "-Xdebug",
    "-Xlog",
    "-Xnoclassgc",
    "-Xshare:auto",
    "-Xshare:off",
    "-Xshare:on",
    "--finalization=enabled",
)
_IGNORED_PREFIXES = "-Xlog:", "-Xloggc:", "-verbose:"

_UNSUPPORTED_PREFIXES = {
    "-javaagent:": "agents",
    "-agentlib:": "agents",
    "-agentpath:": "agents",
    "-Xrun": "agents",
    "-XX:StartFlightRecording": "Flight Recorder",
    "-XX:FlightRecorderOptions": "Flight Recorder",
    "-XX:+FlightRecorder": "Flight Recorder",
    "-XX:+EnableJVMCI": "JVMCI",
    "-XX:+UseJVMCICompiler": "JVMCI",
    "-XX:OnOutOfMemoryError=": "running a command when memory runs out",
    "-XX:Flags=": "HotSpot's option files; use an @argfile",
    "-XX:VMOptionsFile=": "HotSpot's option files; use an @argfile",
    "-Xshare:dump": "writing HotSpot's archives",
    "-XX:ArchiveClassesAtExit=": "writing HotSpot's archives",
    "-XX:AOTCacheOutput=": "writing HotSpot's archives",
    "-XX:AOTConfiguration=": "writing HotSpot's archives",
    "--finalization=disabled": "turning finalization off",
}
_MEMORY_LIMIT_FILES = "/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"
_DEFAULT_HEAP_PERCENTAGE = 25.0
_LARGEST_HEAP_SHARE = 24 << 30  # within what 32-bit references reach, however large the machine


def _available_memory() -> int:
    limits = [(host.read(path) or b"").strip() for path in _MEMORY_LIMIT_FILES]
    physical = posix.sysconf("SC_PHYS_PAGES") * posix.sysconf("SC_PAGE_SIZE")
    return min([physical, *(int(limit) for limit in limits if limit.isdigit())])


def _improper(setting: str) -> Exit:
    return cannot_create_vm(f"Improperly specified VM option '{setting}'")


class HotSpotOptions:
    def __init__(self, options: Options, all_options: list[str]) -> None:
        self._options = options
        self._is_lenient = "-XX:+IgnoreUnrecognizedVMOptions" in all_options
        self._switches = {*_SWITCHES, *IGNORED_SWITCHES.split()}
        self._valued = {*_HEAP_SIZES, *_PROPERTIES, *_NUMBERS, *IGNORED_VALUES.split()}
        self._memory = 0
        self._heap_percentage = 0.0

    def apply(self, option: str) -> None:
        for prefix, feature in _UNSUPPORTED_PREFIXES.items():
            if option.startswith(prefix):
                raise unsupported(option, feature)
        if option.startswith("-XX:"):
            self._apply_flag(option[4:])
        elif option.startswith(("-Xbootclasspath:", "-Xbootclasspath/p:")):
            name = option.partition(":")[0]
            raise cannot_create_vm(stdout=f"{name} is no longer a supported option.")
        elif option.startswith("-Xverify:"):
            raise cannot_create_vm(f"Unrecognized verification option: {option}")
        elif option.startswith("--illegal-access="):
            warn(f"Ignoring option {option}; support was removed in 17.0")
        elif not (
            self._is_lenient or option in _IGNORED_OPTIONS or option.startswith(_IGNORED_PREFIXES)
        ):
            raise cannot_create_vm(f"Unrecognized option: {option}")

    def finish(self) -> None:
        """Size the heap as a share of memory, unless its size was given outright."""
        options = self._options
        if not options.max_heap and (self._memory or self._heap_percentage):
            percentage = self._heap_percentage or _DEFAULT_HEAP_PERCENTAGE
            share = int((self._memory or _available_memory()) * percentage / 100)
            options.max_heap = max(min(share, _LARGEST_HEAP_SHARE), options.initial_heap)

    def _apply_flag(self, flag: str) -> None:
        sign = flag[0] if flag.startswith(("+", "-")) else ""
        setting = flag[len(sign) :]
        name, equals, value = setting.partition("=")
        if name in self._switches:
            if not sign:
                raise cannot_create_vm(f"Missing +/- setting for VM option '{setting}'")
            if equals:
                raise _improper(setting)
            if name in _SWITCHES:
                field, setting_sign = _SWITCHES[name]
                setattr(self._options, field, sign == setting_sign)
        elif name in self._valued:
            if sign:
                raise cannot_create_vm(f"Unexpected +/- setting in VM option '{setting}'")
            if not equals:
                raise _improper(setting)
            self._apply_value(name, value, setting)
        elif not (self._is_lenient or name.startswith(_IGNORED_FLAG_FAMILIES)):
            raise cannot_create_vm(f"Unrecognized VM option '{setting}'")

    def _apply_value(self, name: str, value: str, setting: str) -> None:
        if name in _HEAP_SIZES:
            set_size(self._options, _HEAP_SIZES[name], value, "-XX:" + setting)
        elif name == "MaxRAMPercentage":
            if not value.replace(".", "", 1).isdecimal() or float(value) > 100:
                raise _improper(setting)
            self._heap_percentage = float(value)
        elif name in _PROPERTIES or name in _NUMBERS:
            number = 0 if setting == "ActiveProcessorCount=-1" else parse_size(value)
            if number is None or number >> (63 if name.startswith("Max") else 31):
                raise _improper(setting)
            if name in _PROPERTIES:
                self._options.properties[_PROPERTIES[name]] = str(number)
            elif name == "ThreadStackSize":
                set_size(self._options, "-Xss", f"{number}k", "-XX:" + setting)
            elif name == "ActiveProcessorCount":
                self._options.processors = number
            else:
                self._memory = number

"""The options that `java` hands to HotSpot, and the system properties that HotSpot makes."""

from . import host
from .options import (
    MODE_COMPILE,
    MODE_INTERPRET,
    MODE_MIXED,
    Exit,
    Options,
    cannot_create_vm,
    unsupported,
)

VM_VERSION = "0.1.0"

_KB, _MB, _GB = 1 << 10, 1 << 20, 1 << 30
_UNITS = {"k": _KB, "m": _MB, "g": _GB, "t": 1 << 40}
_SMALLEST_STACK, _LARGEST_STACK = 136 * _KB, _GB
_SYSTEM_LIBRARY_PATH = "/usr/java/packages/lib:/usr/lib64:/lib64:/lib:/usr/lib"
_VM_INFO = {
    MODE_MIXED: "mixed mode",
    MODE_INTERPRET: "interpreted mode",
    MODE_COMPILE: "compiled mode",
}

# option: the field of Options that it sets, and the value
_SWITCHES: dict[str, tuple[str, int]] = {
    "-Xint": ("execution_mode", MODE_INTERPRET),
    "-Xcomp": ("execution_mode", MODE_COMPILE),
    "-Xmixed": ("execution_mode", MODE_MIXED),
    "-Xbatch": ("awaits_code", True),
    "-esa": ("system_assertions", True),
    "-enablesystemassertions": ("system_assertions", True),
    "-dsa": ("system_assertions", False),
    "-disablesystemassertions": ("system_assertions", False),
    "-verbose": ("verbose_class", True),
    "-verbose:class": ("verbose_class", True),
    "-Xlog:class+load": ("verbose_class", True),
    "-verbose:gc": ("verbose_gc", True),
    "-Xlog:gc": ("verbose_gc", True),
    "-Xlog:gc*": ("verbose_gc", True),
    "-Xverify": ("skip_verification", False),
    "-Xverify:all": ("skip_verification", False),
    "-Xverify:remote": ("skip_verification", False),
    "-Xverify:none": ("skip_verification", True),
    "-Xrs": ("reduce_signals", True),
    "--enable-preview": ("enable_preview", True),
}
_ASSERTION_SIGNS = {"-ea": "+", "-enableassertions": "+", "-da": "-", "-disableassertions": "-"}
# option: the field, and its name in errors
_SIZES = {
    "-Xmx": ("max_heap", "maximum heap size"),
    "-Xms": ("initial_heap", "initial heap size"),
    "-Xss": ("stack_size", "thread stack size"),
    "-Xmn": ("", "initial young generation size"),
}
# A name that ends with a dot is numbered, once for each use of the option.
_PROPERTY_OF_OPTION = {
    "--module-path": "jdk.module.path",
    "--upgrade-module-path": "jdk.module.upgrade.path",
    "--limit-modules": "jdk.module.limitmods",
    "--illegal-native-access": "jdk.module.illegal.native.access",
    "--add-modules": "jdk.module.addmods.",
    "--add-exports": "jdk.module.addexports.",
    "--add-opens": "jdk.module.addopens.",
    "--add-reads": "jdk.module.addreads.",
    "--patch-module": "jdk.module.patch.",
    "--enable-native-access": "jdk.module.enable.native.access.",
    "--sun-misc-unsafe-memory-access": "sun.misc.unsafe.memory.access",
}
_RESERVED_PROPERTIES = tuple(
    name.rstrip(".") + "." for name in _PROPERTY_OF_OPTION.values() if name.startswith("jdk.")
)
_READ_ONLY_PROPERTIES = (
    "java.vm.specification.name",
    "java.vm.specification.vendor",
    "java.vm.specification.version",
    "java.vm.name",
    "java.vm.vendor",
    "java.vm.version",
    "java.vm.info",
    "jdk.debug",
    "jdk.boot.class.path.append",
    "sun.nio.MaxDirectMemorySize",
)
_MANAGEMENT_AGENT_PROPERTIES = (
    "com.sun.management.jmxremote",
    "com.sun.management.jmxremote.port",
    "com.sun.management.config.file",
)
_UNSAFE_ACCESS_MODES = "allow", "warn", "debug", "deny"
_UNREPORTED = "-Djava.class.path", "-Dsun.java.command", "-Dsun.java.launcher"


def parse_size(text: str) -> int | None:
    """A number of bytes such as `512m` or `0x1000`."""
    unit = _UNITS.get(text[-1:].lower())
    digits = (text[:-1] if unit else text).lower()
    if not (digits.isascii() and digits.isalnum()):
        return None
    try:
        size = int(digits, 16 if digits.startswith("0x") else 10) * (unit or 1)
    except ValueError:
        return None
    return size if size < 1 << 64 else None


def set_size(options: Options, name: str, text: str, option: str) -> None:
    """Act on a size for `name`, such as -Xmx, that was written as `option`."""
    field, description = _SIZES[name]
    size = parse_size(text)
    if size is None or (size == 0 and name == "-Xmx"):
        raise cannot_create_vm(f"Invalid {description}: {option}")
    if name == "-Xss" and size > _LARGEST_STACK:
        raise cannot_create_vm(
            f"Invalid {description}: {option}\n"
            "The specified size exceeds the maximum representable size."
        )
    if field:
        setattr(options, field, size)


def warn(message: str) -> None:
    host.write(host.STDERR, "jvmjit warning: " + message)


def _default_properties(java_home: str, environment: dict[str, str]) -> dict[str, str]:
    library_path = _SYSTEM_LIBRARY_PATH
    if "LD_LIBRARY_PATH" in environment:
        library_path = f"{environment['LD_LIBRARY_PATH']}:{library_path}"
    return {
        "java.vm.specification.name": "Java Virtual Machine Specification",
        "java.vm.specification.vendor": "Oracle Corporation",
        "java.vm.specification.version": str(host.JAVA_VERSION),
        "java.vm.name": "jvmjit",
        "java.vm.vendor": "The jvmjit project",
        "java.vm.version": VM_VERSION,
        "jdk.debug": "release",
        "sun.management.compiler": "jvmjit LLVM Tiered Compilers",
        "java.home": java_home,
        "sun.boot.library.path": java_home + "/lib",
        "java.library.path": library_path,
        "java.class.path": "",
    }


def _define_property(options: Options, option: str) -> None:
    name, _, value = option[2:].partition("=")
    if name in ("java.ext.dirs", "java.endorsed.dirs") and value:
        raise cannot_create_vm(stdout=f"{option} is not supported.  Use -classpath instead.")
    if name in _MANAGEMENT_AGENT_PROPERTIES:
        raise unsupported(option, "the JMX agent")
    if (name + ".").startswith(_RESERVED_PROPERTIES):
        warn(f"Ignoring {option}: the name is reserved for internal use.")
    elif name == "sun.boot.library.path":
        options.properties[name] += ":" + value
    elif name and name not in _READ_ONLY_PROPERTIES:
        options.properties[name] = value


def _set_property_of_option(properties: dict[str, str], name: str, value: str) -> None:
    if name == "--patch-module" and value.startswith(("java.", "jdk.")):
        raise unsupported(f"{name}={value}", "patching the JDK's modules")
    if name == "--sun-misc-unsafe-memory-access" and value not in _UNSAFE_ACCESS_MODES:
        raise cannot_create_vm(f"Value specified to {name} not recognized: '{value}'")
    key = _PROPERTY_OF_OPTION[name]
    if key.endswith("."):
        key += str(sum(other.startswith(key) for other in properties))
    properties[key] = value


def _apply_common_option(options: Options, option: str) -> bool:
    name, equals, value = option.partition("=")
    before_colon, _, after_colon = option.partition(":")
    if option.startswith("-D"):
        _define_property(options, option)
    elif option in _SWITCHES:
        setattr(options, *_SWITCHES[option])
    elif option[:4] in _SIZES:
        set_size(options, option[:4], option[4:], option)
    elif equals and name in _PROPERTY_OF_OPTION:
        _set_property_of_option(options.properties, name, value)
    elif before_colon in _ASSERTION_SIGNS:
        options.assertions.append(_ASSERTION_SIGNS[before_colon] + after_colon)
    elif option.startswith("-Xbootclasspath/a:"):
        options.boot_append += filter(None, after_colon.split(":"))
    else:
        return False
    return True


def _check_sizes(options: Options) -> None:
    if 0 < options.stack_size < _SMALLEST_STACK:
        raise cannot_create_vm(
            stdout="\nThe Java thread stack size specified is too small."
            f" Specify at least {_SMALLEST_STACK // _KB}k"
        )
    if 0 < options.max_heap < options.initial_heap:
        fault = "Initial heap size set to a larger value than the maximum heap size"
    elif 0 < options.max_heap < 2 * _MB:
        fault = "Too small maximum heap"
    elif 0 < options.initial_heap < _MB:
        fault = "Too small initial heap"
    else:
        return
    raise Exit(stdout="Error occurred during initialization of VM\n" + fault)


def apply_vm_options(options: Options, vm_options: list[str], environment: dict[str, str]) -> None:
    """Later options override earlier ones."""
    options.properties = _default_properties(options.java_home, environment)
    options.vm_arguments = [option for option in vm_options if not option.startswith(_UNREPORTED)]
    hotspot = None
    for option in vm_options:
        if not _apply_common_option(options, option):
            if hotspot is None:
                from .hotspot_options import HotSpotOptions

                hotspot = HotSpotOptions(options, vm_options)
            hotspot.apply(option)
    if hotspot:
        hotspot.finish()
    _check_sizes(options)
    for path in options.boot_append:
        from .archives import check_boot_entry

        check_boot_entry(path)
    options.properties["java.vm.info"] = _VM_INFO[options.execution_mode]
    options.properties["jdk.boot.class.path.append"] = ":".join(options.boot_append)

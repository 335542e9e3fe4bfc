"""Compiles methods that have not run, in a VM that has booted the JDK and starts no program."""

from jvmjit._runtime import ffi, lib
from jvmjit.codegen.knobs import parse_knobs
from jvmjit.codegen.target import cpu_features
from jvmjit.frontend.classfile import encode_text
from jvmjit.frontend.descriptors import package_of
from jvmjit.launcher.main import to_struct
from jvmjit.launcher.options import TIER_BASELINE
from jvmjit.optimizer.compilation import Compilation, Unsupported
from jvmjit.optimizer.constants import Constants
from jvmjit.optimizer.observations import Observations
from jvmjit.optimizer.pipeline import build_graph
from jvmjit.optimizer.settings import USUAL
from jvmjit.records.memory import address_of, record
from jvmjit.records.views import MethodView, method_view

from ..launching import parse_command_line
from ..messages import ToolError
from ..method_names import MethodName
from .building import Build
from .estimates import EstimatedProfile
from .model import Code, Inspection, Tier, Wishes
from .records import method_name, methods_of
from .sources import Sources

_CORE_PACKAGES = "java/lang", "java/math", "java/util", "jdk/internal/util"
_AFTER_EVERYTHING = 1 << 32  # by the journal's clock, so that no fact comes late


class Preview:
    def __init__(self, vm_options: list[str], source_path: list[str]) -> None:
        options = parse_command_line([*vm_options, "Unused"])
        options.top_tier = TIER_BASELINE  # booting is not worth optimising
        knobs = parse_knobs([word for word in options.worker if word.startswith("--")])
        self._settings = knobs.applied_to(USUAL)
        self._sources = Sources(source_path, options.properties["java.class.path"].split(":"))
        self._methods: list[MethodView] = []
        self._kept_alive: list[object] = []
        lib.preview_boot(to_struct(ffi, options, self._kept_alive))

    def compile(self, name: MethodName, tier: Tier) -> Code:
        error = ffi.new("const char **")
        address = lib.preview_class(encode_text(name.holder.replace(".", "/")), error)
        if not address:
            problem = ffi.string(error[0]).decode(errors="replace").partition("\n")[0]
            raise ToolError(f"cannot load {name.holder}: {problem}")
        declared = {method_name(each): each for each in methods_of(record("Class", address))}
        if name not in declared:
            raise ToolError(f"there is no method {name}")
        method = method_view(address_of(declared[name]))
        if not method.declared.code:
            raise ToolError(f"{name} is abstract or native, so there is nothing to compile")
        self._methods.append(method)
        return Code(len(self._methods) - 1, name, tier, "call", None, "now")

    def _compilation(self, method: MethodView) -> Compilation:
        constants = Constants(record("Journal", lib.ARENA_START).last_constants)
        seen = Observations(constants, _AFTER_EVERYTHING, EstimatedProfile)
        features = cpu_features(self._settings.cpu)
        return Compilation(method, lib.ENTRY_NORMAL, self._settings, seen, True, features)

    def _initialize_library(self, method: MethodView) -> None:
        """A run would fold the constants of these. The program's own initialisers must not run."""
        trial = self._compilation(method)
        build_graph(trial)
        trial.graph.order()
        fields = (node.info for node in trial.graph.nodes() if node.op == "load_field")
        for klass in dict.fromkeys(each.holder for each in fields if each.is_static):
            if klass.is_boot and package_of(klass.name).startswith(_CORE_PACKAGES):
                lib.preview_initialize(klass.address)

    def inspect(self, code: Code, wishes: Wishes) -> Inspection:
        method = self._methods[code.number]
        build = Build(code, method, self._sources, wishes)
        if code.tier == "baseline":
            build.baseline(lib.ENTRY_NORMAL)
            return build.inspection()
        try:
            self._initialize_library(method)
            build.optimized(self._compilation(method))
        except Unsupported as reason:
            raise ToolError(f"{code.method} stays in the baseline tier: {reason}") from None
        return build.inspection()

    def end(self) -> None:
        lib.preview_exit()

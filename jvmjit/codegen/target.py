"""The CPU that LLVM compiles for, and its optimisation pipeline."""

import re
from functools import cache
from typing import Any

import llvmlite.binding as llvm  # type: ignore[import-untyped]

from jvmjit.optimizer.settings import NATIVE, USUAL, Settings


def _features_off() -> str:
    return ",".join(f"-{name}" for name, is_on in llvm.get_host_cpu_features().items() if not is_on)


@cache
def target_machine(level: int, cpu: str = NATIVE) -> Any:
    """Another CPU loses the features that this one lacks, so that its code can still run."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    llvm.initialize_native_asmparser()
    return llvm.Target.from_default_triple().create_target_machine(
        cpu=llvm.get_host_cpu_name() if cpu == NATIVE else cpu,
        features=llvm.get_host_cpu_features().flatten() if cpu == NATIVE else _features_off(),
        opt=level,
        reloc="static",
        codemodel="small",
    )


def module_header() -> str:
    machine = target_machine(0)
    return f'target triple = "{machine.triple}"\ntarget datalayout = "{machine.target_data}"'


def optimize(module: Any, settings: Settings = USUAL) -> None:
    tuning = llvm.create_pipeline_tuning_options(speed_level=settings.llvm_level)
    tuning.loop_vectorization = tuning.slp_vectorization = settings.vector_width > 0
    builder = llvm.create_pass_builder(optimizing_machine(settings), tuning)
    passes = builder.getModulePassManager()
    passes.run(module, builder)
    # llvmlite 0.50 inherits the wrong destructor for it, and would leak it.
    llvm.newpassmanagers.NewPassManager._dispose(passes)
    passes.detach()


def optimizing_machine(settings: Settings) -> Any:
    """A trap needs a real tail call, which level 0 does not promise."""
    return target_machine(max(settings.llvm_level, 1), settings.cpu)


@cache
def cpu_features(cpu: str = NATIVE) -> frozenset[str]:
    """LLVM cannot list another CPU's, but it only inlines a function whose features it has."""
    of_host = frozenset(name for name, is_on in llvm.get_host_cpu_features().items() if is_on)
    if cpu == NATIVE:
        return of_host
    features_off = _features_off()
    probes = [
        f'define void @"{name}"() "target-features"="{features_off},+{name}" {{\n'
        " call void @effect()\n ret void\n}\n"
        f'define void @"user of {name}"() {{\n call void @"{name}"()\n ret void\n}}'
        for name in of_host
    ]
    text = "\n".join([module_header(), "declare void @effect()", *probes])
    with llvm.create_context() as context, llvm.parse_assembly(text, context) as module:
        optimize(module, Settings(cpu=cpu))
        return of_host.difference(re.findall(r'call void @"?([\w.-]+)', str(module)))

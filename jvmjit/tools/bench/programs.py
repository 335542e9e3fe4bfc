"""A whole program as the subject: each sample is one process from start to end."""

import shlex

from jvmjit.launcher.options import LAUNCH_JAR

from ..launching import parse_command_line
from ..messages import ToolError
from .configurations import Configuration
from .experiment import Sample
from .processes import run_process


class Program:
    unit_of_work = "run"
    output_name = "output"
    default_runs = 10

    def __init__(self, words: list[str], java_home: str, timeout: float) -> None:
        # This compiles a source file, so it needs the JDK and the options that runs will have.
        options = parse_command_line([f"--java-home={java_home}", *words], with_variables=True)
        if options.main is None:
            raise ToolError("no program is named after --")
        self.title = shlex.join(words)
        self._timeout = timeout
        self._is_jar = options.launch_mode == LAUNCH_JAR
        # A configuration's options go last, where they win.
        place = max(len(words) - len(options.arguments) - 1, 0)
        self._is_in_file = words[place].startswith("@")
        place -= place > 0 and words[place - 1] in ("-jar", "-m", "--module")
        self._options, self._program = words[:place], words[place:]

    def arguments(self, configuration: Configuration) -> list[str]:
        program, class_path = self._program, configuration.class_path
        if class_path is not None:
            if self._is_in_file:
                raise ToolError("cp= needs the main class or the jar outside the @file")
            if self._is_jar:
                program = ["-jar", class_path, *program[1 + (program[0] == "-jar") :]]
            else:
                program = ["-cp", class_path, *program]
        return [*self._options, *configuration.options, *program]

    def run(self, configuration: Configuration) -> Sample:
        process = run_process(configuration.vm, self.arguments(configuration), self._timeout)
        figures = {
            "time": process.seconds,
            "cpu": process.cpu_seconds,
            "memory": process.peak_bytes,
        }
        return Sample(figures, (process.stdout,), process.has_compiled)

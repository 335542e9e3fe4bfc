from jvmjit.launcher.jit_options import JIT_FEATURES
from jvmjit.optimizer.pipeline import PASSES
from jvmjit.optimizer.settings import PARSER_FEATURES


def test_the_command_line_can_turn_off_every_feature() -> None:
    optional = [each.name for each in PASSES if each.is_optional]
    assert set(JIT_FEATURES) == {*PARSER_FEATURES, *optional}

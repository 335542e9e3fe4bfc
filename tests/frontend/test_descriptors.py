from hypothesis import given, seed
from hypothesis import strategies as st

from jvmjit.frontend.descriptors import package_of, signature, storage_letter, width

CLASS_TYPES = st.text("aILV()/$", min_size=1, max_size=6).map("L{};".format)
FIELD_TYPES = st.builds(
    lambda depth, element: "[" * depth + element,
    st.integers(0, 2),
    st.sampled_from("ZBCSIJFD") | CLASS_TYPES,
)


@seed(1)
@given(st.lists(FIELD_TYPES, max_size=6), FIELD_TYPES | st.just("V"))
def test_a_descriptor_splits_into_what_it_was_made_of(parameters: list[str], result: str) -> None:
    parts = signature(f"({''.join(parameters)}){result}")
    assert (list(parts.parameters), parts.result) == (parameters, result)


def test_kinds() -> None:
    parts = signature("(ZJ[DLa/B;F)C")
    assert (parts.parameter_kinds, parts.result_kind) == ("IJLLF", "I")
    assert [width(kind) for kind in "IJFDL"] == [1, 2, 1, 2, 1]
    assert [storage_letter(each) for each in ("Z", "[Z", "LZ;")] == ["Z", "L", "L"]


def test_package_of() -> None:
    assert (package_of("a/b/C"), package_of("C")) == ("a/b", "")

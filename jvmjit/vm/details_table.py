"""The table of what only reflection and stack traces need to know of a class."""

from typing import Any

from jvmjit.frontend.classfile import Attributed, ClassFile, Method, Reader
from jvmjit.frontend.format_attributes import recognized_attribute
from jvmjit.records.tables import TableWriter

from .attributes import inner_classes, read_attribute

_RAW_ATTRIBUTES = {
    "annotations": "RuntimeVisibleAnnotations",
    "type_annotations": "RuntimeVisibleTypeAnnotations",
    "parameter_annotations": "RuntimeVisibleParameterAnnotations",
    "annotation_default": "AnnotationDefault",
}


def details_table(classfile: ClassFile) -> bytes:
    table = TableWriter("DetailsTable")

    def text_attribute(holder: Attributed, name: str) -> int:
        reader = read_attribute(classfile, holder, name)
        return table.text(classfile.pool.text(reader.u2())) if reader else 0

    def details(holder: Attributed) -> dict[str, Any]:
        fields: dict[str, Any] = {"signature": text_attribute(holder, "Signature")}
        for field, name in _RAW_ATTRIBUTES.items():
            if attribute := recognized_attribute(classfile, holder, name):
                fields[field] = table.raw(attribute.data)
        return fields

    def method_details(method: Method) -> dict[str, Any]:
        fields = details(method) | {"lines": table.items("LineInfo", method.line_numbers())}
        if reader := read_attribute(classfile, method, "Exceptions"):
            fields["exceptions"] = table.items("uint16_t", reader.u2_list())
        if reader := read_attribute(classfile, method, "MethodParameters"):
            fields["parameters"] = table.items(
                "ParameterInfo", [reader.u2s(2) for _ in range(reader.u1())]
            )
        return fields

    def component_details(reader: Reader) -> dict[str, Any]:
        name, descriptor = (table.text(classfile.pool.text(index)) for index in reader.u2s(2))
        return details(Attributed(reader.attributes())) | {"name": name, "descriptor": descriptor}

    record = read_attribute(classfile, classfile, "Record")
    components = [component_details(record) for _ in range(record.u2())] if record else []
    enclosing = read_attribute(classfile, classfile, "EnclosingMethod")
    enclosing_class, enclosing_method = enclosing.u2s(2) if enclosing else (0, 0)
    return table.finish(
        details=details(classfile),
        fields=table.items("Details", [details(field) for field in classfile.fields]),
        methods=table.items("Details", [method_details(method) for method in classfile.methods]),
        record_components=table.items("Details", components) if record else (0, 0),
        inner_classes=table.items("InnerClassInfo", inner_classes(classfile)),
        source_file=text_attribute(classfile, "SourceFile"),
        enclosing_class=enclosing_class,
        enclosing_method=enclosing_method,
    )

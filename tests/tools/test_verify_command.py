"""`jvmjit-tool verify`, and through it the tools' class path."""

from tool import converter, empty_class, tool, write_jar

from jvmjit.frontend.classwriter import ClassWriter


def test_each_faulty_class_gets_a_line(tmp_path):
    faulty = {
        "Cut": (empty_class("Cut")[:-3], "ClassFormatError"),
        "Primitive": (converter("Primitive", "I", "J"), "VerifyError"),
        "Unrelated": (converter("Unrelated", "LGood;", "Ljava/lang/Number;"), "VerifyError"),
        "Orphan": (converter("Orphan", "I", "J", parent="Absent"), "VerifyError"),
        "Text": (empty_class("Text", "java/lang/String"), "which is final"),
        "Task": (empty_class("Task", "java/lang/Runnable"), "which is an interface"),
        "Hidden": (empty_class("Hidden", "java/lang/AbstractStringBuilder"), "Error"),
        "Desc": (
            ClassWriter("Desc", interfaces=["java/lang/constant/ClassDesc"]).to_bytes(),
            "which is sealed",
        ),
        "Loop": (empty_class("Loop", "Loop"), "ClassCircularityError"),
    }
    files = {f"{name}.class": data for name, (data, _) in faulty.items()}
    files["Good.class"] = converter("Good", "Ljava/lang/Integer;", "Ljava/lang/Number;")
    files["Loose.class"] = converter("Loose", "LGood;", "Ljava/lang/Runnable;")
    lines = tool("verify", write_jar(tmp_path / "a.jar", files), status=1).stdout.splitlines()
    for name, (_, expected) in faulty.items():
        (line,) = [line for line in lines if f"!/{name}.class: " in line]
        assert expected in line
    assert lines[-1].startswith("11 classes checked, 9 faults")


def test_a_missing_dependency_is_no_fault_until_it_is_found(tmp_path):
    user = tmp_path / "User.class"
    user.write_bytes(converter("User", "Llib/Thing;", "Ljava/lang/Number;"))
    assert "missing: lib.Thing, needed by User\n" in tool("verify", user).stdout
    (tmp_path / "libs").mkdir()
    write_jar(tmp_path / "libs/lib.jar", {"lib/Thing.class": empty_class("lib/Thing")})
    assert "VerifyError" in tool("verify", user, "-cp", tmp_path / "libs/*", status=1).stdout


def test_a_lone_file_finds_its_neighbours(tmp_path):
    (tmp_path / "p").mkdir()
    (tmp_path / "p/Base.class").write_bytes(empty_class("p/Base"))
    (tmp_path / "p/Sub.class").write_bytes(empty_class("p/Sub", "p/Base"))
    assert tool("verify", tmp_path / "p/Sub.class").stdout == "1 class checked, 0 faults\n"
    assert tool("verify", tmp_path / "p").stdout == "2 classes checked, 0 faults\n"


def test_manifests_choose_releases_and_add_jars(tmp_path):
    versions = {
        "Base.class": b"old",
        "META-INF/versions/21/Base.class": empty_class("Base"),
        "META-INF/versions/9/Base.class": b"older than 21",
        "META-INF/versions/26/Base.class": b"too new",
    }
    write_jar(tmp_path / "my lib.jar", versions, "Multi-Release: true\r\n")
    files = {"Sub.class": empty_class("Sub", "Base"), "module-info.class": b""}
    app = write_jar(
        tmp_path / "app.jar", files, "Class-Path: app.jar gone.jar my%20l\r\n ib.jar\r\n"
    )
    assert tool("verify", app).stdout == "1 class checked, 0 faults\n"
    write_jar(tmp_path / "my lib.jar", versions)
    assert "NoClassDefFoundError" in tool("verify", app, status=1).stdout

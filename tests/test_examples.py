"""The demo jar is committed, so that it runs without a JDK. It must follow its source."""

import os
import re
import subprocess
import zipfile
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"


def describe(jdk: Path, jar: Path) -> tuple[list[str], bytes, str]:
    """Entries, manifest and code, without the pool indexes, which may differ between javacs."""
    with zipfile.ZipFile(jar) as archive:
        names, manifest = sorted(archive.namelist()), archive.read("META-INF/MANIFEST.MF")
    classes = [name.removesuffix(".class") for name in names if name.endswith(".class")]
    command = [str(jdk / "bin/javap"), "-v", "-p", "-cp", str(jar), *classes]
    listing = subprocess.check_output(command, text=True)
    listing = re.sub(r"(?ms)^Classfile .*?^(?=\S)|^Constant pool:.*?^\{", "", listing)
    return names, manifest, re.sub(r"#\d+| +", "", listing)


def test_the_demo_jar_matches_its_source(jdk: Path, tmp_path: Path) -> None:
    rebuilt = tmp_path / "demo.jar"
    environment = os.environ | {"JAVA_HOME": str(jdk)}
    subprocess.run(["sh", EXAMPLES / "build-demo.sh", rebuilt], env=environment, check=True)
    committed = describe(jdk, EXAMPLES / "demo.jar")
    assert "shadeAt" in committed[2]
    assert committed == describe(jdk, rebuilt), "run examples/build-demo.sh"

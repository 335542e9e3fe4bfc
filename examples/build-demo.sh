#!/bin/sh
# Builds demo.jar, or the jar named, with the JDK 25 in JAVA_HOME. One JDK always gives the same bytes.
set -eu
examples=$(dirname "$0")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"$JAVA_HOME/bin/javac" --release 25 -d "$work/classes" "$examples/Demo.java"
printf 'Created-By: jvmjit\nMain-Class: Demo\n' > "$work/manifest"
"$JAVA_HOME/bin/jar" --create --no-compress --date 2026-01-01T00:00:00Z \
    --file "${1:-$examples/demo.jar}" --manifest "$work/manifest" -C "$work/classes" .

"""The `jvmjit` command, which takes what `java` takes.

Every run pays for what is imported here. So `main`, `command_line`, `vm_options`, `options` and
`host` import only each other and modules built into CPython, and the rest is imported on use.
"""

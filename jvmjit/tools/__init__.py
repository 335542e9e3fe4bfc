"""The command `jvmjit-tool`."""

"""`python -m jvmjit` is the `jvmjit` command."""

from jvmjit.launcher.main import main

main()

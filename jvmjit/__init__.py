"""A Java virtual machine that compiles through LLVM. `jvmjit.api` is its Python interface.

Every run of a Java program imports this file, so it imports nothing.
"""

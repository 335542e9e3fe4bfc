"""A Java virtual machine that compiles through LLVM."""

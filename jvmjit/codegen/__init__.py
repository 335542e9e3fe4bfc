"""Lowering to LLVM IR, and the worker process that compiles it."""

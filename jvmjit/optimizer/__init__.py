"""The optimising tier: an SSA form and its passes. It knows Java, not LLVM."""

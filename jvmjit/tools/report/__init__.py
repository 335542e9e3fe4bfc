"""`jvmjit-tool report`: from a profiled run to one page."""

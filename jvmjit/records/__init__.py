"""The native tables and records of the runtime, as Python writes and reads them."""

"""Loading, linking and dynamic call sites: what the C runtime asks of Python."""

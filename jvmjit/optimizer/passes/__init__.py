"""One pass a file, each a function that changes a compilation's graph."""

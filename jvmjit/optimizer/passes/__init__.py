"""One pass a file, each a function from a compilation to nothing, which changes its graph."""

"""Class files, bytecode and verification. Pure: bytes in, data out."""

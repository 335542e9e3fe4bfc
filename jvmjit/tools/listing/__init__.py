"""Class files as lines of text, close to those of `javap -c -v -p`."""

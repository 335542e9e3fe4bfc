"""Times a program or a method under several configurations, for `jvmjit-tool bench`."""

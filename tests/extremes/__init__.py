"""Classes at the limits of the class file format (JVMS 4.11)."""

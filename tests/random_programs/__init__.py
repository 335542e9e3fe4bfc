"""Random Java programs, whose output must be HotSpot's in every mode."""

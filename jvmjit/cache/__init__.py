"""What is kept between runs. The runtime reads it; this package writes it."""

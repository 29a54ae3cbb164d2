"""What the benchmark can measure. Each module has a `measure(survey)` that prints its tables."""

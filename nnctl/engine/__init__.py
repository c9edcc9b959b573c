"""The maths. NumPy only, with no input or output."""

"""Train neural networks from YAML configs, and see every number of a step."""

__version__ = "0.1.0"

"""From a config and its data to a model: the epoch loop, metrics and search."""

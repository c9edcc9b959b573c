"""The typed schema, YAML with line numbers, and overrides."""

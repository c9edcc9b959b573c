"""The trace of a step, the names of its values, their derivations, and answer checking."""

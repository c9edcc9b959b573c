"""Files to tables to samples, and samples to encoded splits."""

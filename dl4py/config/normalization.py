"""DL4J's normalization."""

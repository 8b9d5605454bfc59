"""DL4J's convolutions."""

"""DL4J's pooling."""

"""DL4J's sequence outputs."""

"""DL4J's resizing."""

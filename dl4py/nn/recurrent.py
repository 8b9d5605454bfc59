"""DL4J's recurrent."""

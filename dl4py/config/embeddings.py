"""DL4J's embeddings."""

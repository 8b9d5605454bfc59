"""DL4J builder source in Java, Scala or Kotlin to a config. The source is never run.

`pages` finds the code, `grammars` lowers it to one `syntax` tree, `interpreter` records the calls
made on each builder, and `translation` turns those into a network block by the config's schema
and the tables in `vocabulary` and `layer_classes`.
"""

from dl4py.formats.builder.reading import BuilderSource, is_builder_source, read_builder
from dl4py.formats.builder.unapplied import Unapplied

__all__ = ["BuilderSource", "Unapplied", "is_builder_source", "read_builder"]

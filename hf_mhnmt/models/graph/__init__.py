"""GraphSeq2Seq."""

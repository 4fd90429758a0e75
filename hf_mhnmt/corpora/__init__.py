"""From corpus files to training batches: readers, context windows, drafts and vocabularies."""

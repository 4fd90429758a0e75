"""One form of address through a document, with a module for what each language shows of it."""

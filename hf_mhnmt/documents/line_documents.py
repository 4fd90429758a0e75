"""Text with one segment a line, in which a blank line ends a document."""

from itertools import groupby

from .encodings import split_lines


class LineDocuments:
    def __init__(self, text: str) -> None:
        self.lines = split_lines(text)
        runs = groupby(range(len(self.lines)), key=lambda index: bool(self.lines[index][0].strip()))
        self.line_indices = [list(indices) for has_text, indices in runs if has_text]

    def documents(self) -> list[list[str]]:
        return [[self.lines[index][0] for index in indices] for indices in self.line_indices]

    def line_number(self, document: int, segment: int) -> int:
        return self.line_indices[document][segment] + 1

    def replaced(self, documents: list[list[str]]) -> str:
        """The same lines and line ends, with these segments."""
        new = {
            index: segment
            for indices, document in zip(self.line_indices, documents, strict=True)
            for index, segment in zip(indices, document, strict=True)
        }
        return "".join(new.get(index, line) + ending for index, (line, ending) in enumerate(self.lines))

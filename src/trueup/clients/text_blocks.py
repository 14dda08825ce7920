"""Adding a block of lines to a text file so that taking it out gives back the same bytes."""


def with_line_ends(block: str, text: str) -> str:
    """The block, with the line ends that the text uses."""
    return block.replace("\n", "\r\n") if "\r\n" in text else block


def append_block(text: str, block: str) -> str:
    # A file that had no final newline still has none, which is how removal knows.
    layout = f"{block}\n" if not text else f"\n{block}\n" if text[-1] == "\n" else f"\n\n{block}"
    return text + with_line_ends(layout, text)


def prepend_block(text: str, block: str) -> str:
    return with_line_ends(f"{block}\n\n", text) + text


def remove_block(text: str, start: int, end: int) -> str:
    before, after = text[:start], text[end:]
    newline = with_line_ends("\n", text[start:end])
    if not before:
        return after.removeprefix(newline).removeprefix(newline)
    if not after:
        return before.removesuffix(newline).removesuffix(newline)
    if before.endswith("\n" + newline):
        before = before.removesuffix(newline)
    return before + after.removeprefix(newline)

"""The files that `check` writes: the gradebook, and a page of feedback for each student."""

from collections.abc import Sequence
from pathlib import Path

from nnctl.api.calls import note
from nnctl.api.results import render_document
from nnctl.classroom.file_names import file_stems
from nnctl.classroom.marking.scripts import Marking
from nnctl.documents.classroom.mark_sheet import FEEDBACK, feedback_page, gradebook
from nnctl.errors import UserError
from nnctl.render.text.csv import to_csv
from nnctl.store.safe_files import check_replaceable, is_signed, write_atomically
from nnctl.wording import phrase

_WORKBOOK_LABEL = "nnctl gradebook"


def check_gradebook(path: Path) -> None:
    """Before the marking, which may be long."""
    if path.suffix.lower() not in (".csv", ".xlsx"):
        hint = phrase("End its name in .csv or .xlsx.")
        raise UserError(phrase("a gradebook cannot have this format"), hint, path)
    check_replaceable(path, _is_gradebook)


def _is_gradebook(path: Path) -> bool:
    if path.suffix.lower() == ".xlsx":
        from nnctl.render.xlsx import has_label

        return has_label(path, _WORKBOOK_LABEL)
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        header = file.readline().rstrip()
    return header.startswith("student,") and header.endswith(",mistakes,feedback")


def write_gradebook(markings: Sequence[Marking], path: Path) -> None:
    check_gradebook(path)
    if path.suffix.lower() == ".xlsx":
        from nnctl.render.xlsx import to_xlsx

        content = to_xlsx(gradebook(markings), _WORKBOOK_LABEL)
    else:
        # Without the byte order mark, Excel garbles Chinese names.
        content = to_csv(gradebook(markings)).encode("utf-8-sig", errors="replace")
    write_atomically(path, content)
    note(phrase("Wrote {file}", file=path))


def write_feedback(markings: Sequence[Marking], title: str, digits: int, folder: Path) -> None:
    """Nothing is written unless every page is new, or replaces an earlier page of feedback."""
    from nnctl.render.html.page import signature

    students = [marking.script.student or "feedback" for marking in markings]
    stems = file_stems(students)
    paths = [folder / f"{stems[student]}.html" for student in students]
    for path in paths:
        check_replaceable(path, is_signed(signature(FEEDBACK).encode()))
    documents = [feedback_page(marking, title, digits) for marking in markings]
    pages = [render_document(document, "html") for document in documents]
    for path, page in zip(paths, pages, strict=True):
        write_atomically(path, page.encode(errors="replace"))
    note(phrase("Wrote the feedback to {folder}.", folder=folder))

"""Derives the drops of format 2's journal entries from the statuses in their reports. Revision 0003 stores them."""

import msgspec

_AWAKE_STATUSES = frozenset({"able", "disabled"})
_STATUS_EVENT_KINDS = frozenset({"status", "death"})


class _SummaryFields(msgspec.Struct):
    id: int
    status: str
    hidden: bool = False


class _EventFields(msgspec.Struct):
    kind: str = ""


class _SectionFields(msgspec.Struct):
    summary: _SummaryFields
    events: list[_EventFields] = []


class _ReportFields(msgspec.Struct):
    sections: list[_SectionFields] = []
    verb: str = ""
    corrects: int = 0


_decode_report = msgspec.json.Decoder(_ReportFields).decode


class DropCounter:
    """Reads the GM reports of one campaign, oldest first."""

    def __init__(self) -> None:
        self._is_awake_by_id: dict[int, bool] = {}

    def build_tally_json(self, report_json: str) -> str | None:
        """Return the `tally` column for the next report, or None if it changes no count."""
        try:
            report = _decode_report(report_json)
        except msgspec.DecodeError:  # a corrupt report must not prevent the upgrade
            return None
        tallies = {}
        for section in report.sections:
            summary = section.summary
            is_awake = summary.status in _AWAKE_STATUSES
            # A character first reported as down without an event was imported in that status.
            has_status_event = any(event.kind in _STATUS_EVENT_KINDS for event in section.events)
            change = self._is_awake_by_id.get(summary.id, is_awake or has_status_event) - is_awake
            self._is_awake_by_id[summary.id] = is_awake
            if not report.corrects:  # a reroll, or its undo or redo, can add or cancel a drop
                change = min(change, 0) if report.verb == "Undone" else max(change, 0)
            if change:
                tallies[summary.id] = (0, change, 0, 0 if summary.hidden else change)
        return msgspec.json.encode(tallies).decode() if tallies else None

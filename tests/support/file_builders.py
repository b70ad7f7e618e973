"""Sample files of every supported format, and factories for others."""

import datetime
import io
import json
import zipfile
from html import escape

ROSTER_CSV = "name,max hp,hp,con,fort\nBrann,23,,14,4\nZoë,17,9,8,-1\n"
TABLE_MARKDOWN = """# Mishaps

| d100 | Injury | Effect |
|---|---|---|
| 01–40 | Winded | Half speed for 1d4 rounds. |
| 41-90 | Sprained wrist | −2 with that hand. |
| 91 - 98 | Torn ear | Leaves a scar. |
| 99–00 | Cracked tooth | Whistles when speaking. |
"""
_MAIN_XMLNS = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
_RELATIONSHIPS_URI = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_PACKAGE_XMLNS = 'xmlns="http://schemas.openxmlformats.org/package/2006/relationships"'


def encode_json(document):
    return json.dumps(document).encode()


def build_dnd5e_class(name="Fighter", die="d10", hp_by_level=("max", "avg", 5)):
    advancement = [{"type": "HitPoints", "value": {str(level): hp for level, hp in enumerate(hp_by_level, 1)}}]
    system = {"levels": len(hp_by_level), "hd": {"denomination": die}, "advancement": advancement}
    return {"name": name, "type": "class", "system": system}


def build_dnd5e_actor(*items, con=14, kind="character", traits=None, effects=(), **hp):
    return {
        "name": "Ilse",
        "type": kind,
        "system": {
            "abilities": {"con": {"value": con}},
            "attributes": {"hp": {"value": 5, "max": None, "temp": None, **hp}},
            "traits": traits or {},
        },
        "items": list(items),
        "effects": list(effects),
        "_stats": {"systemId": "dnd5e"},
    }


def build_dnd5e_item(name, key, value, mode=2, **system):
    effect = {"name": name, "transfer": True, "changes": [{"key": f"system.{key}", "mode": mode, "value": value}]}
    return {"_id": name, "name": name, "type": "feat", "system": system, "effects": [effect]}


def build_pf1_class(level=4, hp=28, fort="high", **system):
    system = {"level": level, "hp": hp, "savingThrows": {"fort": {"value": fort}}, **system}
    return {"name": "Ranger", "type": "class", "system": system}


def build_pf1_item(name, target, formula, bonus_type="untyped", kind="feat", **system):
    change = {"target": target, "formula": formula, "type": bonus_type, "operator": "add"}
    return {"name": name, "type": kind, "system": {"changes": [change], **system}}


def build_pf1_actor(*items, con=14, ability="con", offset=0):
    attributes = {
        "hpAbility": ability,
        "hp": {"base": 0, "offset": offset},
        "savingThrows": {"fort": {"base": 0, "ability": ability}},
    }
    system = {"abilities": {"con": {"value": con}, "cha": {"value": 18}}, "attributes": attributes}
    return {"name": "Oru", "system": system, "items": list(items), "flags": {"exportSource": {"system": "pf1"}}}


def build_rolltable(*texts, formula=None, key="text"):
    results = [{key: text, "range": [number, number]} for number, text in enumerate(texts, 1)]
    return {"name": "Bruises", "formula": f"1d{len(texts)}" if formula is None else formula, "results": results}


def build_zip_archive(entries):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def build_workbook_entries(shared_string="", **sheets):
    """Return the entries of an xlsx archive. Each value of `sheets` is a list of rows, or the XML of its rows."""
    sheet_elements = "".join(
        f'<sheet name="{name}" sheetId="{sheet_number}" r:id="r{sheet_number}"/>'
        for sheet_number, name in enumerate(sheets, 1)
    )
    sheet_relationships = "".join(
        f'<Relationship Id="r{sheet_number}" Type="{_RELATIONSHIPS_URI}/worksheet" '
        f'Target="worksheets/sheet{sheet_number}.xml"/>'
        for sheet_number in range(1, len(sheets) + 1)
    )
    workbook_relationship = (
        f'<Relationship Id="r" Type="{_RELATIONSHIPS_URI}/officeDocument" Target="xl/workbook.xml"/>'
    )
    entries = {
        "_rels/.rels": f"<Relationships {_PACKAGE_XMLNS}>{workbook_relationship}</Relationships>",
        "xl/workbook.xml": (
            f'<workbook {_MAIN_XMLNS} xmlns:r="{_RELATIONSHIPS_URI}"><sheets>{sheet_elements}</sheets></workbook>'
        ),
        "xl/_rels/workbook.xml.rels": f"<Relationships {_PACKAGE_XMLNS}>{sheet_relationships}</Relationships>",
        "xl/styles.xml": (
            f'<styleSheet {_MAIN_XMLNS}><cellXfs><xf numFmtId="0"/><xf numFmtId="16"/></cellXfs></styleSheet>'
        ),
        "xl/sharedStrings.xml": f"<sst {_MAIN_XMLNS}><si><t>{shared_string}</t></si></sst>",
    }
    for sheet_number, rows in enumerate(sheets.values(), 1):
        xml = (
            rows
            if isinstance(rows, str)
            else "".join(f"<row>{''.join(map(_format_cell_xml, row))}</row>" for row in rows)
        )
        entries[f"xl/worksheets/sheet{sheet_number}.xml"] = (
            f"<worksheet {_MAIN_XMLNS}><sheetData>{xml}</sheetData></worksheet>"
        )
    return entries


def build_workbook(**sheets):
    return build_zip_archive(build_workbook_entries(**sheets))


def _format_cell_xml(value):
    if value is None:
        return "<c/>"
    if isinstance(value, bool):
        return f'<c t="b"><v>{int(value)}</v></c>'
    if isinstance(value, datetime.date):
        return f'<c s="1"><v>{(value - datetime.date(1899, 12, 30)).days}</v></c>'
    if isinstance(value, str):
        return f'<c t="inlineStr"><is><t>{escape(value)}</t></is></c>'
    return f"<c><v>{value}</v></c>"
